import numpy as np
import polars as pl
import pytest

from dedup.semantic import index
from dedup.semantic.embedder import unit


@pytest.fixture
def large(store, question, monkeypatch):
    """2,000 documents in the approximate index. Returns a function that adds a near copy of some."""
    monkeypatch.setattr(index, "EXACT_UP_TO", 100)
    random = np.random.default_rng(5)
    vectors = unit(random.normal(size=(2000, 100)))

    def ingest(ids, own):
        store.ingest(pl.DataFrame({"id": ids, "text": map(question, ids), "vector": own}))
        return store.semantic()

    ingest([f"d{n}" for n in range(len(vectors))], vectors)
    return lambda places: ingest(
        [f"near{n}" for n in places], vectors[places] + 0.35 * unit(random.normal(size=(len(places), 100)))
    )


def test_the_approximate_index_finds_the_matches_and_is_small(store, large, outcome):
    large(range(300))
    found = outcome(store)
    assert found.items() <= {f"near{n}": f"~d{n}" for n in range(300)}.items()
    assert len(found) >= 0.98 * 300
    sizes = {path.name: path.stat().st_size for path in store.path.glob("semantic/*/*")}
    assert sizes["index.arrays"] < sizes["vectors.f16"] / 2


def test_the_saved_index_grows_and_follows_deletes(store, large, outcome, monkeypatch):
    monkeypatch.delattr(index, "_trained")
    store.delete(["d1"])
    large([0, 1])
    assert outcome(store) == {"near0": "~d0"}


def test_a_vacuum_takes_the_index_and_the_next_night_rebuilds_it(store, large, outcome):
    store.delete(["d1"])
    store.vacuum()
    assert not list(store.path.glob("semantic/*/index.arrays"))
    assert large([0, 1]).embedded == 2
    assert outcome(store) == {"near0": "~d0"}
