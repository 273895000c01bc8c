"""Each row of the table of events in docs/store.md."""

from datetime import date

import duckdb
import polars as pl
import pytest

import dedup
from dedup import DedupError

MON, TUE, WED, THU = (f"2024-01-0{n}" for n in range(1, 5))


def test_a_retry_changes_nothing(store, write, rows):
    text = write.article()
    store.ingest(rows(a=text, b=text), MON)
    before = store.documents()
    again = store.ingest(rows(a=text, b=text), MON)
    assert (again.unchanged, again.new, again.updated) == (2, 0, 0)
    assert store.documents().equals(before)
    assert store.changes(since=1).is_empty()


def test_a_retry_of_a_file_that_revises_an_id_changes_nothing(store, write):
    first, second = write.article(), write.article()
    file = [{"id": "a", "text": first}, {"id": "a", "text": second}, {"id": "copy", "text": second}]
    store.ingest(file, MON)
    before = store.documents()
    assert store.ingest(file, MON).unchanged == 3
    assert store.documents().equals(before)


def test_the_same_text_takes_new_columns_and_keeps_its_verdict(store, write):
    text = write.article()
    store.ingest([{"id": "a", "text": text, "views": 1}, {"id": "b", "text": text, "views": 2}], MON)
    assert store.ingest([{"id": "b", "text": text, "views": 3}, {"id": "a", "text": text, "views": 1}], TUE).edited == 1
    store.ingest([{"id": "b", "text": text, "views": 2}], MON)
    assert store.documents().select("id", "views", "duplicate_of", "partition", "text").rows() == [
        ("a", 1, None, date(2024, 1, 1), text),
        ("b", 3, "a", date(2024, 1, 1), text),
    ]


def test_an_update_is_never_a_copy_of_its_own_old_text(store, write, rows, keepers):
    text = write.article()
    store.ingest(rows(a=text), MON)
    assert store.ingest(rows(a=(new := write.reprint(text))), TUE).updated == 1
    assert store.documents().select("text", "status", "related_to").rows() == [(new, "kept", None)]


def test_a_row_from_before_an_update_or_a_deletion_is_stale(store, write, rows):
    old, new, other = write.article(), write.article(), write.article()
    store.ingest(rows(a=old, b=other), MON)
    store.ingest(rows(a=new), TUE)
    store.delete(["b"])
    assert store.ingest(rows(a=old, b=other), MON).stale == 2
    assert store.documents()["text"].to_list() == [new]
    store.ingest(rows(a=old, b=other), MON, update=True)
    assert store.documents()["text"].to_list() == [old, other]


def test_a_deleted_document_can_be_sent_again_the_next_day(store, write, rows, keepers):
    text = write.article()
    store.ingest(rows(a=text, b=text), MON)
    store.delete(["a"])
    assert store.ingest(rows(a=text), TUE).new == 1
    assert keepers(store) == {"b": None, "a": "b"}


def test_deleting_a_keeper_promotes_its_earliest_duplicate(store, write, rows, keepers):
    text = write.article()
    store.ingest(rows(a=text, b=write.reprint(text), c=text), MON)
    done = store.delete(["a", "a", "nobody"])
    assert (done.deleted, done.unknown, done.rejudged) == (1, 1, 2)
    assert keepers(store) == {"b": None, "c": "b"}


def test_orphans_are_judged_before_the_rows_that_follow_the_update(store, write, rows, keepers):
    text = write.article()
    store.ingest(rows(a=text, b=text), MON)
    store.ingest(rows(a=write.article(), c=text), TUE)
    assert keepers(store) == {"b": None, "a": None, "c": "b"}


def test_deleting_most_of_a_large_cluster_leaves_the_rest_a_keeper(store, write, keepers):
    text = write.article()
    store.ingest([{"id": n, "text": text} for n in range(300)], MON)
    assert store.delete(range(298)).rejudged == 2
    assert keepers(store) == {"298": None, "299": "298"}


def test_a_link_goes_with_the_text_it_quotes(store, write, rows):
    text = write.article()
    store.ingest(rows(a=text, b=write.update(text)), MON)
    assert store.documents()["related_to"].to_list() == [None, "a"]
    store.delete(["a"])
    assert store.documents().select("related_to", "reason").rows() == [(None, None)]


@pytest.mark.parametrize("day", [MON, WED], ids=["backfill", "next day"])
def test_ids_that_restart_in_each_file_are_refused(store, write, day):
    first, second = ([{"id": n, "text": write.article()} for n in range(10)] for _ in range(2))
    store.ingest(first, TUE)
    with pytest.raises(DedupError, match=r"restart in each file.*--id none.*--update"):
        store.ingest(second, day)
    assert store.documents()["text"].to_list() == [row["text"] for row in first]
    assert store.ingest(second, day, id="none").new == 10


def test_many_real_updates_are_not_taken_for_restarting_ids(store, write):
    texts = [write.article() for _ in range(20)]
    store.ingest([{"id": n, "text": text} for n, text in enumerate(texts)], MON)
    assert store.ingest([{"id": n, "text": write.update(text)} for n, text in enumerate(texts)], TUE).updated == 20


def test_running_an_old_day_again_after_forced_updates_is_only_stale(store, write):
    first, second = ([{"id": n, "text": write.article()} for n in range(12)] for _ in range(2))
    store.ingest(first, MON)
    store.ingest(second, TUE, update=True)
    assert store.ingest(first, MON).stale == 12


def test_made_ids_tell_repeats_files_and_days_apart_and_survive_a_retry(store, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("text\nsame words\nsame words\n")
    for name, day in ("a", MON), ("b", MON), ("a", TUE):
        assert store.ingest(tmp_path / f"{name}.csv", day).new == 2
    assert store.ingest(tmp_path / "a.csv", MON).unchanged == 2
    assert store.documents()["status"].to_list() == ["kept"] + ["duplicate"] * 5


def test_a_shared_url_proposes_and_the_text_decides(tmp_path, write):
    text = write.article()
    urls = [
        "https://example.org/a",
        "http://example.org/a?utm_source=x",
        "https://example.org/a",
        "https://example.org/b",
    ]
    frame = pl.DataFrame({"text": [text, write.reprint(text), write.article(), write.reprint(text)], "url": urls})
    found = dedup.run(frame, settings={"simhash.enabled": False, "chunks.enabled": False})
    assert found.select("duplicate_of", "layer").rows() == [(None, None), ("0", "url"), (None, None), (None, None)]


def test_replace_makes_a_partition_equal_to_its_files(store, write, rows, keepers):
    text, other, later = write.article(), write.article(), write.article()
    store.ingest(rows(a=text, b=other, resent=later), MON)
    store.ingest(rows(c=text, resent=later), TUE)
    assert store.ingest(rows(b=other), MON, replace=True).deleted == 1
    assert keepers(store) == {"b": None, "resent": None, "c": None}
    assert store.ingest(rows(a=text, b=other), MON, replace=True).new == 1
    assert store.ingest([], MON, replace=True).deleted == 2


def test_bad_input_late_in_a_call_leaves_the_store_as_it_was(store, write, rows, tmp_path):
    pl.DataFrame(rows(a=write.article())).write_parquet(tmp_path / "1.parquet")
    (tmp_path / "2.jsonl").write_text('{"id": "b", "text": "fine"}\n{broken\n')
    with pytest.raises(DedupError, match=r"2\.jsonl"):
        store.ingest([tmp_path / "1.parquet", tmp_path / "2.jsonl"])
    assert store.documents().is_empty()
    assert not list(store.path.glob("*/*"))


def test_the_catalog_can_be_queried_with_plain_duckdb(store, write, rows):
    text = write.article()
    store.ingest(rows(a=text, b=text, c=text, d=write.article(), e=" "), MON)
    with duckdb.connect(store.path / "catalog.duckdb", read_only=True) as catalog:
        assert catalog.sql("SELECT id, size FROM clusters").fetchall() == [("a", 3)]
        assert catalog.sql("SELECT documents, duplicates, empty FROM partitions").fetchall() == [(5, 2, 1)]
        assert catalog.sql("SELECT count(*), count(DISTINCT content_hash) FROM fingerprints").fetchall() == [(5, 3)]


def test_a_growing_folder_does_not_hide_ids_that_restart(store, write, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    pl.DataFrame({"id": range(12), "text": [write.article() for _ in range(12)]}).write_ndjson(inbox / "1.jsonl")
    store.ingest(inbox)
    pl.DataFrame({"id": range(12), "text": [write.article() for _ in range(12)]}).write_ndjson(inbox / "2.jsonl")
    with pytest.raises(DedupError, match="restart in each file"):
        store.ingest(inbox)


def test_a_file_that_has_lost_its_texts_wipes_nothing(store, write):
    store.ingest([{"id": n, "text": write.article()} for n in range(12)], MON)
    with pytest.raises(DedupError, match="unrelated text or none"):
        store.ingest([{"id": n, "text": None} for n in range(12)], TUE)


def test_a_day_that_only_repeated_a_document_does_not_bring_it_back(store, write, rows):
    file = rows(a=write.article())
    store.ingest(file, MON)
    store.ingest(file, TUE)
    store.delete("a")
    assert store.ingest(file, TUE).stale == 1


def test_judging_again_from_an_orphan_s_day_does_not_revive_its_keeper(store, write, rows, keepers):
    text = write.article()
    store.ingest(rows(a=text), MON)
    store.ingest(rows(b=text), TUE)
    store.delete("a")
    store.config.set({"simhash.max_distance": 2}, since=TUE)
    assert keepers(store) == {"b": None}


def test_what_replace_took_out_comes_back_with_any_file_that_has_it(store, write, rows, tmp_path):
    old, new = write.article(), write.article()
    store.ingest(rows(a=new), TUE)
    store.ingest(rows(b=old), TUE, replace=True)
    assert store.ingest(rows(a=new), MON).new == 1

    pl.DataFrame(rows(c=write.article())).write_parquet(file := tmp_path / "c.parquet")
    store.ingest(file, WED, skip_committed=True)
    store.ingest([], WED, replace=True)
    assert store.ingest(file, WED, skip_committed=True).new == 1


def test_replace_refuses_input_that_may_be_short_by_accident(store, write, rows, tmp_path):
    store.ingest(rows(a=write.article()))
    (tmp_path / "failed.jsonl").touch()
    undated = [{"id": "b", "text": "one", "date": MON}, {"id": "c", "text": "two", "date": None}]
    for source, options in (tmp_path / "failed.jsonl", {}), (undated, {}), ([], {"skip_bad": tmp_path / "bad.jsonl"}):
        with pytest.raises(DedupError, match="--replace"):
            store.ingest(source, replace=True, **options)
    assert store.documents(ids="a")["id"].to_list() == ["a"]


def test_a_document_called_different_stays_though_another_keeper_covers_it(store, write, rows, keepers):
    text = write.article()
    store.ingest(rows(a=f"{text} {write.article()}", b=f"{write.article()} {text}", c=text))
    store.labels.set("c", keepers(store)["c"], "different")
    assert keepers(store)["c"] is None
    store.config.set({"hash.seed": 1}, since="all")
    assert keepers(store)["c"] is None
