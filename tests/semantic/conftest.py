import math
import random

import pytest

import dedup

SYLLABLES = [c + v for c in "bdfgklmprstvz" for v in "aeiou"]


def _question(id):
    """Nonsense with one word in common, so that the lexical layers see nothing and the guards have no objection."""
    own = random.Random(id)
    return "about " + " ".join("".join(own.choices(SYLLABLES, k=3)) for _ in range(8))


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
