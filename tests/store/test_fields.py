"""The user's own columns come back as they went in."""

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
