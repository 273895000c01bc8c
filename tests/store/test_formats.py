"""Every released format must keep opening, whole. Run this file to write the fixture of a new format."""

import json
import shutil
import tempfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import dedup
from dedup.demo.feed import generate
from dedup.results import Health
from dedup.store.catalog import FORMAT

FIXTURES = Path(__file__).parent.parent / "data"


def contents(store):
    """All that a user can get out of a store, as plain values."""
    found = {
        "documents": store.documents().to_dicts(),
        "changes": store.changes(2).select("action", "id").rows(),
        "partitions": store.stats()["partitions"],
        "versions": [(each.version, each.note, each.config.verify.guards) for each in store.config.history()],
        "labels": store.labels.table().select("id_a", "id_b", "label").rows(),
    }
    return json.loads(json.dumps(found, default=str))


def test_this_format_has_a_fixture():
    assert (FIXTURES / f"store-format-{FORMAT}.tar.xz").exists()


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_store_of_a_released_format_opens_and_goes_on(number, tmp_path):
    shutil.unpack_archive(FIXTURES / f"store-format-{number}.tar.xz", tmp_path, filter="data")
    store = dedup.Store(tmp_path / "store", create=False)
    assert contents(store) == json.loads((tmp_path / "contents.json").read_text())
    assert store.verify() == Health([], [])

    # Its fingerprints still mean what they did: each layer finds what it holds.
    kept = store.documents(kept=True)
    assert {store.check(text)[::3] for text in kept["text"]} == {("duplicate", "exact")}
    near = [store.check(f"RT {text}") for text in kept["text"]]
    assert {verdict.status for verdict in near} == {"duplicate"}
    assert {"simhash", "minhash"} <= {verdict.layer for verdict in near}
    long = kept.filter(pl.col("text").str.len_bytes() > 800)["text"]
    assert {store.check(text[: len(text) // 2]).layer for text in long} == {"chunks"}

    assert store.ingest(kept.select("id", "text"), "2024-02-01").new == 0
    texts = store.documents()["text"]
    assert store.config.set({"verify.guards": False}, since="all").effect.dropped > 0
    store.config.rollback()
    assert store.documents()["text"].equals(texts)
    assert set(store.documents(kept=True)["id"]) >= set(kept["id"])


def write_fixture(folder):
    """A synthetic store with a little of everything: each event, a rollback, a label, and cold and erased entries."""
    feed, store = generate(3, 30, 1, date(2024, 1, 1)), dedup.Store(folder / "store")
    store.ingest(feed[:30])
    store.delete(feed["id"][:2])
    store.vacuum(archive_after=0)
    store.config.set({"verify.guards": False}, note="A mistake", author="fixture")
    store.ingest(feed[30:])
    store.config.rollback(author="fixture")
    copy = store.documents().filter(status="duplicate").row(0, named=True)
    store.labels.set(copy["id"], copy["duplicate_of"], "different", author="fixture")
    comment = "the parcel came a day early and the box was in good shape when it did"
    store.ingest([{"id": feed["id"][40], "text": comment}, {"id": feed["id"][41], "text": feed["text"][41], "seen": 1}])
    (folder / "contents.json").write_text(json.dumps(contents(store)))
    shutil.make_archive(str(FIXTURES / f"store-format-{FORMAT}"), "xztar", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_fixture(Path(scratch))
