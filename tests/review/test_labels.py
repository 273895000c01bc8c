import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dedup
from dedup.demo import feed as demo


def status(store, id):
    return store.explain(id).status


def truth(pair):
    return "duplicate" if pair.id_b.startswith("c") else "different"


@pytest.mark.parametrize("ids", [("r0-0", "c0-0"), ("c0-0", "r0-0")])
def test_different_restores_a_document_and_undo_drops_it_again(store, ids):
    change = store.stats()["change"]
    store.labels.set(*ids, "different")
    assert store.changes(change)["id"].to_list() == ["c0-0"]
    assert store.labels.undo() == 1
    assert store.explain("c0-0").duplicate_of == "r0-0"
    assert (len(store.labels.table()), store.labels.undo(), store.verify().faults) == (0, 0, [])


def test_a_new_label_replaces_the_old_and_undo_brings_that_back(store):
    store.labels.set("r0-0", "c0-0", "different")
    store.labels.set("c0-0", "r0-0", "unsure")
    assert (status(store, "c0-0"), store.labels.table()["label"].to_list()) == ("duplicate", ["unsure"])
    store.labels.undo()
    assert status(store, "c0-0") == "kept"


def test_an_author_undoes_only_their_own_label(store):
    store.labels.set("r0-0", "c0-0", "different", "one")
    store.labels.set("r0-1", "c0-1", "different", "other")
    store.labels.undo("one")
    assert (status(store, "c0-0"), status(store, "c0-1")) == ("duplicate", "kept")


def test_labels_on_kept_documents_change_no_verdict(store):
    before = store.documents()
    for label in "duplicate", "different", "unsure":
        store.labels.set("r0-0", "u0-0", label)
    assert_frame_equal(store.documents(), before)


def test_a_label_holds_through_a_replay(store):
    store.labels.set("r0-0", "c0-0", "different")
    store.config.set({"hash.seed": 5}, since="all")
    assert (status(store, "c0-0"), len(store.labels.table())) == ("kept", 1)
    store.labels.undo()
    assert status(store, "c0-0") == "duplicate"


def test_a_store_without_texts_restores_but_cannot_be_sampled(tmp_path, feed):
    store = dedup.Store(tmp_path / "new", settings={"store.texts": False})
    store.ingest(feed.day(0, updates=0))
    store.labels.set("r0-0", "c0-0", "different")
    assert status(store, "c0-0") == "kept"
    store.labels.undo()
    assert status(store, "c0-0") == "duplicate"
    with pytest.raises(dedup.DedupError, match="fingerprints only"):
        store.labels.sample()


def test_labels_go_with_their_texts_and_leave_none_behind(store, feed):
    store.labels.sample()
    for n in range(3):
        store.labels.set(f"r0-{n}", f"u0-{n}", "different")
    store.ingest(pl.DataFrame({"id": ["u0-0"], "text": [feed.report("new")]}), feed.date(7), update=True)
    store.delete(["u0-1"])
    store.vacuum()
    assert store.labels.table()["id_b"].to_list() == ["u0-2"]
    assert not {"u0-0", "u0-1"} & {pair.id_b for pair in store.labels.queue(1000)}
    assert feed.report("0-1")[:30].encode() not in store.storage.catalog.path.read_bytes()


def test_a_sample_spans_the_scores_and_its_first_pairs_do_too(tmp_path):
    store = dedup.Store(tmp_path / "new")
    store.ingest(demo.generate(5))
    assert store.labels.sample(100) == 100
    pairs = store.labels.queue(1000)
    assert len({frozenset((pair.id_a, pair.id_b)) for pair in pairs}) == 100
    assert {int(pair.score / 0.34) for pair in pairs[:12]} == {0, 1, 2}
    assert any("changed" in pair.reason for pair in pairs[:12])


def test_weights_bring_a_partly_labelled_sample_back_to_the_stores_mix(store):
    store.labels.sample(40)
    for pair in store.labels.queue(5):
        store.labels.set(pair.id_a, pair.id_b, truth(pair))
    assert (store.labels.progress(), store.labels.sample(1), store.labels.progress()) == ((5, 40), 1, (5, 6))
    lax = store.labels.tune().signals["coverage"].curve[-1]
    assert (lax.tp, lax.fp) == pytest.approx((70, 105))


def test_a_queue_labelled_in_a_spreadsheet_comes_back(store, feed, command, tmp_path):
    store.ingest(pl.DataFrame({"id": ["=1+1", "007"], "text": [feed.report("new")] * 2}), feed.date(7))
    file = tmp_path / "labels.csv"
    command("labels", "sample")
    command("labels", "export", file, "--queue")
    sheet = pl.read_csv(file, infer_schema=False)
    assert (len(sheet), "'=1+1" in sheet["id_a"]) == (176, True)
    sheet.with_columns(label=pl.when(id_b="007").then(pl.lit(" Different"))).write_csv(file)
    assert "Stored 1 label." in command("labels", "import", file).err
    assert (status(store, "007"), len(command("labels", "queue", "--json").json)) == ("kept", 20)
    command("labels", "undo")
    assert status(store, "007") == "duplicate"


@pytest.mark.parametrize(
    ("row", "message"),
    [("r0-1,nobody,0", "'nobody' is not in"), ("r0-1,r0-1,0", "itself"), ("r0-1,c0-1,maybe", "Pair 2 has the label")],
)
def test_one_bad_row_stores_no_label(store, command, tmp_path, row, message):
    (tmp_path / "labels.csv").write_text(f"id_a,id_b,label\nr0-0,c0-0,different\n{row}\n")
    ran = command("labels", "import", tmp_path / "labels.csv")
    assert (ran.code, len(store.labels.table()), status(store, "c0-0")) == (2, 0, "duplicate")
    assert message in ran.err
