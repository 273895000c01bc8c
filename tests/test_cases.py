"""Small inputs with known answers, one for each kind of fault that users of other tools have reported."""

import json
from pathlib import Path

import polars as pl
import pytest

import dedup

CASES = json.loads(Path(__file__).with_name("data").joinpath("cases.json").read_text(encoding="utf-8"))


def having(key):
    return [pytest.param(case, id=case["name"]) for case in CASES if key in case]


@pytest.mark.parametrize("case", having("docs"))
def test_copies_are_merged_and_different_texts_are_not(case):
    verdicts = dedup.run(pl.DataFrame(case["docs"]))
    keeper = dict(verdicts.select("id", pl.coalesce("duplicate_of", "id").alias("keeper")).rows())
    assert [[a, b] for a, b in case["must_be_duplicates"] if keeper[a] != keeper[b]] == []
    assert [[a, b] for a, b in case["must_be_distinct"] if keeper[a] == keeper[b]] == []


@pytest.mark.parametrize("case", having("steps"))
def test_updates_and_deletes_leave_the_right_documents(case, tmp_path):
    with dedup.Store(tmp_path / "store") as store:
        for step in case["steps"]:
            if "delete" in step:
                store.delete(step["delete"])
            else:
                store.ingest(pl.DataFrame(step["ingest"]))
        store.export(tmp_path / "out.parquet")
    rows = pl.read_parquet(tmp_path / "out.parquet")
    for column, expected in (("status", case["expect"]), ("text", case.get("expect_text", {}))):
        found = dict(rows.select("id", column).rows())
        assert {name: found.get(name, "absent") for name in expected} == expected
