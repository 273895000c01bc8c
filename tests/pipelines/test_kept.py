import polars as pl
import pytest

import dedup
from dedup.review.kept import KeptFolder


@pytest.fixture
def store(tmp_path):
    return dedup.Store(tmp_path / "store")


@pytest.fixture
def kept(tmp_path):
    return KeptFolder(tmp_path / "kept")


def test_a_deleted_text_leaves_the_files_and_the_reasons_that_quote_it(store, kept, story):
    store.ingest([{"id": "secret", "text": story.replace("4 berths", "7391 berths")}], "2020-01-01")
    store.ingest([{"id": "revised", "text": story}], "2020-01-02")
    store.ingest([{"id": "other", "text": "Plum jam."}], "2020-01-03")
    kept.refresh(store)
    assert "7391" in pl.read_parquet(kept.file("2020-01-02"))["reason"][0]
    (kept.root / ".2020-01-01.parquet.0a1b2c3d.tmp").write_text("7391, from a run that was killed")

    store.delete(["secret"])
    assert kept.refresh(store) == {"2020-01-01": 0, "2020-01-02": 1}
    assert {path.name for path in kept.root.glob("*.parquet*")} == {"2020-01-02.parquet", "2020-01-03.parquet"}
    assert pl.read_parquet(kept.file("2020-01-02")).select("related_to", "reason").row(0) == (None, None)


def test_only_missing_or_changed_days_are_rewritten(store, kept):
    for day in 1, 2, 3:
        store.ingest([{"id": day, "text": f"Bulletin {day}", "desk": "north"}], f"2020-01-0{day}")
    kept.refresh(store)
    assert kept.refresh(store) == {}
    kept.file("2020-01-01").unlink()
    store.ingest([{"id": 2, "text": "Bulletin 2", "desk": "south"}], "2020-01-02")
    assert kept.refresh(store) == {"2020-01-01": 1, "2020-01-02": 1}
    assert pl.read_parquet(kept.file("2020-01-02"))["desk"].to_list() == ["south"]


def test_a_store_that_was_made_anew_is_not_taken_for_the_old_one(store, kept, tmp_path):
    store.ingest(["Plum jam."], "2020-01-01")
    kept.refresh(store)
    anew = dedup.Store(tmp_path / "anew")
    anew.ingest(["Pear jam."], "2020-01-01")
    kept.refresh(anew)
    assert pl.read_parquet(kept.file("2020-01-01"))["text"].to_list() == ["Pear jam."]


def test_a_file_of_the_users_is_never_overwritten(store, kept):
    store.ingest(["Plum jam."], "2020-01-01")
    kept.root.mkdir()
    kept.file("2020-01-01").write_text("mine")
    with pytest.raises(dedup.DedupError, match="not written by this pipeline"):
        kept.refresh(store)
    assert kept.file("2020-01-01").read_text() == "mine"
