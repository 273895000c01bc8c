import math
import random

import numpy as np
import pytest

import dedup
from dedup.store import events

SYLLABLES = [c + v for c in "bdfgklmprstvz" for v in "aeiou"]


def _question(id):
    """Nonsense of its own for each id, so that the lexical layers see nothing and the guards have no objection."""
    own = random.Random(id)
    return " ".join("".join(own.choices(SYLLABLES, k=3)) for _ in range(8))


@pytest.fixture(scope="session")
def question():
    return _question


@pytest.fixture(scope="session")
def at():
    """Documents at angles in degrees. 18° apart is cosine 0.951, 25° is 0.906 and 26° is 0.899."""

    def rows(**angles):
        vectors = {id: [math.cos(math.radians(a)), math.sin(math.radians(a)), 0.0] for id, a in angles.items()}
        return [{"id": id, "text": _question(id), "vector": vector} for id, vector in vectors.items()]

    return rows


@pytest.fixture
def store(tmp_path):
    return dedup.Store(tmp_path / "store", settings={"monitor.enabled": False, "semantic.column": "vector"})


@pytest.fixture(scope="session")
def outcome():
    """Each document that has a match: `~keeper` for a link, and `=keeper` for a drop."""

    def of(store):
        rows = store.documents().select("id", "duplicate_of", "related_to").rows()
        return {id: f"={keeper}" if keeper else f"~{link}" for id, keeper, link in rows if keeper or link}

    return of


@pytest.fixture(scope="session")
def label():
    """Call two documents different, or with no ids withdraw every label."""

    def different(store, *ids):
        pairs = store.query(
            "SELECT origin FROM documents WHERE list_contains(?::VARCHAR[], id)", [list(ids)]
        ).to_numpy()
        with store.storage.drafting() as draft:
            draft.state.different = pairs.astype(np.int64).reshape(-1, 2)
            events.restore(draft)
            rows = [f"INSERT INTO different VALUES ({a}, {b})" for a, b in draft.state.different]
            store.storage.commit(draft, "label", lambda db: db.execute(";".join(["TRUNCATE different", *rows])))

    return different
