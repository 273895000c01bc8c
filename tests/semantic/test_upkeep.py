"""Kills, other writers, vacuums and backups."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dedup
from dedup.semantic import embedder, supply


def once(action):
    """As a progress callback: acts in the middle of a pass."""
    waiting = [action]
    return lambda done: waiting and waiting.pop()()


def test_a_pass_resumes_from_a_torn_write(store, at, outcome, monkeypatch):
    monkeypatch.setattr(supply, "_BATCH_ROWS", 2)
    store.ingest(at(a=0, b=90, c=10, d=100, e=200))
    with pytest.raises(ZeroDivisionError):
        store.semantic(lambda done: 1 / 0)
    for name, torn in ("vectors.f16", 15), ("keys.u32", 3):
        with next(store.path.glob(f"semantic/*/{name}")).open("ab") as file:
            file.write(b"\x7f" * torn)
    assert store.semantic().embedded == 3
    assert outcome(store) == {"c": "~a", "d": "~b"}


def test_a_damaged_ledger_only_costs_a_search(store, at, outcome):
    store.ingest(at(a=0, b=10))
    store.semantic()
    next(store.path.glob("semantic/*/ledger.arrays")).write_bytes(b"cut short")
    night = store.semantic()
    assert (night.embedded, night.searched, outcome(store)) == (0, 2, {"b": "~a"})


@pytest.mark.parametrize("action", ["link", "drop"])
def test_a_keeper_deleted_during_the_pass_is_not_used(store, at, outcome, action):
    store.config.set({"semantic.action": action})
    store.ingest(at(a=0, b=30, c=20))
    store.semantic(once(lambda: dedup.Store(store.path).delete(["b"])))
    assert outcome(store) == {}
    store.semantic()
    assert outcome(store) == {"c": "~a"}


def test_a_setting_withdrawn_during_the_pass_drops_nothing(store, at, outcome):
    store.config.set({"semantic.action": "drop"})
    store.ingest(at(a=0, b=5))
    store.semantic(once(dedup.Store(store.path).config.rollback))
    assert outcome(store) == {"b": "~a"}


def test_two_passes_take_turns(store, at):
    store.ingest(at(a=0, b=5))
    with ThreadPoolExecutor(2) as pool:
        nights = list(pool.map(lambda _: dedup.Store(store.path).semantic(), range(2)))
    assert sorted((night.embedded, night.linked) for night in nights) == [(0, 0), (2, 1)]


def test_a_vacuum_erases_vectors_even_without_the_extra(store, at, outcome, monkeypatch):
    rows = at(a=0, secret=77, b=10)
    trace = np.array(rows[1]["vector"], np.float16).tobytes()
    store.ingest(rows)
    store.semantic()
    store.delete(["secret"])

    def holders():
        return [path for path in store.path.glob("semantic/*/*") if trace in path.read_bytes()]

    assert holders()
    with monkeypatch.context() as patch:
        patch.setattr(embedder, "available", lambda: False)
        store.vacuum()
    assert not holders()
    store.ingest(at(c=21))
    assert store.semantic().embedded == 1
    assert outcome(store) == {"b": "~a", "c": "~b"}


def test_a_backup_has_the_vectors(store, at, outcome, tmp_path):
    store.ingest(at(a=0))
    store.semantic()
    store.backup(tmp_path / "copy")
    copy = dedup.Store(tmp_path / "copy")
    copy.ingest(at(b=10))
    assert (copy.semantic().embedded, outcome(copy)) == (1, {"b": "~a"})
