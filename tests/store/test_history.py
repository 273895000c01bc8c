"""Random histories of a store, against a dict of what it should hold."""

import random
from datetime import date, timedelta

import pytest

import dedup
from dedup import verify
from dedup.config import Config
from dedup.text.texts import Texts

STEPS = 22


def assert_sound(store, expected, config):
    documents = store.documents()
    assert sorted(documents.select("id", "text", "step").rows()) == sorted((id, *row) for id, row in expected.items())
    kept = dict(documents.filter(status="kept").select("id", "text").rows())
    copies = documents.filter(status="duplicate")
    assert set(copies["duplicate_of"]) <= set(kept)
    assert set(documents["related_to"].drop_nulls()) <= set(expected)
    pairs = copies["text"].to_list(), [kept[id] for id in copies["duplicate_of"]]
    assert (verify.compare(*map(Texts.from_strings, pairs), config)["outcome"] == verify.DUPLICATE).all()
    assert len(set(kept.values())) == len(kept)
    return documents


def follow(copy, changes):
    """What a downstream index does with the change feed."""
    for action, id, text, step in changes.select("action", "id", "text", "step").rows():
        if action == "remove":
            del copy[id]
        else:
            assert id not in copy
            copy[id] = text, step


class History:
    def __init__(self, writer):
        self.chance, self.texts, self.expected = writer.random, writer.feed(30), {}

    def step(self, stores, step):
        chance = self.chance
        if step and chance.random() < 0.3:
            ids = [str(chance.randrange(20)) for _ in range(4)]
            for store in stores:
                store.delete(ids)
            for id in ids:
                self.expected.pop(id, None)
            return
        rows = []
        for id in map(str, chance.choices(range(20), k=8)):
            same = id in self.expected and chance.random() < 0.3
            self.expected[id] = self.expected[id][0] if same else chance.choice(self.texts), step
            rows.append({"id": id, "text": self.expected[id][0], "step": step})
        for store in stores:
            store.ingest(rows, date(2024, 1, 1) + timedelta(step), update=True)


@pytest.mark.parametrize("seed", range(3))
def test_every_document_is_there_once_and_every_duplicate_has_a_keeper(store, writer_of, seed):
    history, chance, downstream, since = History(writer_of(seed)), random.Random(seed), {}, 0
    for step in range(STEPS):
        history.step([store], step)
        if chance.random() < 0.2:
            store.vacuum(archive_after=chance.choice([None, 0]))
        if chance.random() < 0.15:
            store.config.set({"hash.seed": step}, since=chance.choice([None, "all", "2024-01-05"]))
        if chance.random() < 0.3:
            store = dedup.Store(store.path)
        documents = assert_sound(store, history.expected, Config())
        if chance.random() < 0.5:
            follow(downstream, store.changes(since))
            since = store.stats()["change"]
            assert downstream == {id: history.expected[id] for id in documents.filter(status="kept")["id"]}
    assert store.verify() == dedup.results.Health([], [])


@pytest.mark.parametrize(
    ("seed", "mistake"), [(0, {"verify.guards": False}), (1, {"hash.seed": 9, "exact.enabled": False})]
)
def test_after_a_rollback_the_store_equals_one_that_never_had_the_change(store, tmp_path, writer_of, seed, mistake):
    history, untouched = History(writer_of(seed)), dedup.Store(tmp_path / "other", settings={"monitor.enabled": False})
    for step in range(12):
        if step == 5:
            store.config.set(mistake)
        history.step([store, untouched], step)
    mistaken, downstream = store.documents(), {}
    follow(downstream, store.changes(0))
    assert not mistaken.equals(untouched.documents())

    since = store.stats()["change"]
    store.config.rollback()
    assert store.documents().equals(untouched.documents())
    assert store.stats()["partitions"] == untouched.stats()["partitions"]
    follow(downstream, store.changes(since))
    assert set(downstream) == set(untouched.documents(kept=True)["id"])

    store.config.rollback()
    assert store.documents().equals(mistaken)
    store.config.rollback(1)
    for step in range(12, 15):
        history.step([store, untouched], step)
    assert store.documents().equals(untouched.documents())
    assert store.verify() == dedup.results.Health([], [])
