"""Stores that keep fingerprints only."""

import pytest

import dedup
from dedup import DedupError


@pytest.fixture
def store(tmp_path):
    return dedup.Store(tmp_path / "store", settings={"store.texts": False})


def test_the_distance_decides_and_no_text_is_stored(store, write, rows, keepers):
    text = " ".join(write.article() for _ in range(20))
    store.ingest(rows(a=text, other=write.article()))
    store.ingest(rows(exact=text.upper(), near=write.reprint(text)))
    assert keepers(store) == {"a": None, "other": None, "exact": "a", "near": "a"}
    assert store.explain("near").reason.startswith("fingerprints differ in")
    assert store.check(write.reprint(text)).duplicate_of == "a"
    assert "text" not in store.documents().columns
    stored = b"".join(path.read_bytes() for path in store.path.rglob("*") if path.is_file())
    assert text[:13].encode() not in stored


def test_orphans_are_judged_by_their_fingerprints(store, write, rows, keepers):
    text = " ".join(write.article() for _ in range(20))
    store.ingest(rows(a=text, b=write.reprint(text), c=text))
    store.delete(["a"])
    store.vacuum()
    assert keepers(store) == {"b": None, "c": "b"}
    assert store.check(text).duplicate_of == "b"


def test_the_index_is_rebuilt_without_texts(store, write, rows):
    store.ingest(rows(a=(text := write.article())))
    next(store.path.glob("index/*")).unlink()
    assert store.verify().repairs
    assert store.check(text).duplicate_of == "a"


def test_restarting_ids_are_noticed_without_texts(store, write):
    store.ingest([{"id": n, "text": write.article()} for n in range(20)])
    with pytest.raises(DedupError, match="restart in each file"):
        store.ingest([{"id": n, "text": write.article()} for n in range(20)])


def test_what_needs_the_text_is_refused(store, write, rows):
    store.ingest(rows(a=write.article()))
    store.config.set({"simhash.max_distance": 2})
    store.ingest(rows(b=write.article()))
    for call in store.config.rollback, lambda: store.config.set({"hash.seed": 1}):
        with pytest.raises(DedupError, match="fingerprints only"):
            call()
    with pytest.raises(DedupError, match="when a store is made"):
        store.config.set({"store.texts": True})
