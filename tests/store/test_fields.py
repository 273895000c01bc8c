"""The user's own columns come back as they went in."""

import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dedup

OURS = ["partition", "status", "duplicate_of", "related_to", "layer", "score", "reason"]


def test_columns_of_any_type_are_carried_through(store):
    frame = pl.DataFrame(
        {
            "id": ["007", "8", "9"],
            "tags": [["a"], [], None],
            "body": ["some words", None, ""],
            "meta": [{"n": 1}, None, {"n": None}],
            "price": [Decimal("1.50"), None, Decimal("2.00")],
            "seen": [datetime(2024, 1, 1, tzinfo=UTC)] * 3,
            "raw": [b"\xff", b"", None],
        }
    )
    store.ingest(frame)
    assert store.ingest(frame).unchanged == 3
    for found in store.documents(), dedup.run(frame):
        assert found.drop(OURS).equals(frame)
        assert found["status"].to_list() == ["kept", "empty", "empty"]


def test_a_column_with_one_of_our_names_is_kept_under_another():
    frame = pl.DataFrame({"id": [1], "text": ["x"], "status": ["draft"], "input_status": ["old"], "action": ["buy"]})
    row = dedup.run(frame).drop("partition").row(0, named=True)
    assert {name: value for name, value in row.items() if value is not None} == {
        "id": "1",
        "input_id": 1,
        "text": "x",
        "input_input_status": "draft",
        "input_status": "old",
        "action": "buy",
        "status": "kept",
    }


def test_columns_that_change_from_day_to_day_lose_nothing(store):
    store.ingest([{"id": "a", "text": "one", "price": 1, "code": 7, "big": 2**60 + 1}])
    store.ingest([{"id": "b", "content": "two", "price": 1.5, "code": "007", "big": 0.5, "new": True}])
    assert store.documents().drop(OURS).rows() == [
        ("a", "one", 1.0, "7", str(2**60 + 1), None, None),
        ("b", None, 1.5, "007", "0.5", "two", True),
    ]


@pytest.mark.parametrize("make", [list, pl.Series, pd.Series, pa.array, lambda texts: pd.DataFrame({"Text": texts})])
def test_run_takes_strings_and_frames(make):
    found = dedup.run(make(["Same words", "other words", "SAME  words!"]))
    assert found.select("id", "duplicate_of").rows() == [("0", None), ("1", None), ("2", "0")]


def test_run_takes_no_row_as_an_update(rows):
    found = dedup.run([{"id": "a", "text": "one"}, {"id": "a", "text": "two"}, {"id": "a", "text": "one"}])
    assert found["status"].to_list() == ["kept", "kept", "duplicate"]
    assert dedup.run(["one", "one", " "], kept=True)["text"].to_list() == ["one"]


def test_no_rows_give_an_empty_result_with_the_verdicts_columns(store):
    assert store.ingest([]).rows == 0
    for found in dedup.run([]), store.documents():
        assert found.is_empty() and found.columns == ["id", *OURS]


def test_arrow_types_that_polars_lacks_or_views_can_be_read_back(store):
    table = pa.table(pl.DataFrame({"id": ["a"], "text": ["words"], "tags": [["x"]], "meta": [{"by": "y"}]}))
    table = table.append_column("wide", pa.array([Decimal("1.5")], pa.decimal256(50, 1)))
    table = table.append_column("span", pa.array([(1, 2, 3)], pa.month_day_nano_interval()))
    store.ingest(table)
    assert store.ingest(table).unchanged == 1
    assert store.documents().select("tags", "meta", "wide").rows() == [(["x"], {"by": "y"}, "1.5")]


def test_small_commits_are_joined_though_a_column_changes_type(store):
    for n in range(18):
        store.ingest([{"id": n, "text": f"item {n}", "price": 2.5 if n % 2 else 1, "code": "x" if n % 2 else n}])
    assert len(list(store.path.glob("log/*"))) < 8
    assert store.documents().select("price", "code").rows()[:2] == [(1, "0"), (2.5, "x")]


def test_a_forked_child_is_refused_rather_than_left_to_hang():
    script = "import os, dedup; dedup.run(['a']); os.wait() if os.fork() else dedup.run(['b'])"
    assert "spawn" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
