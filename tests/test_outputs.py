import csv
import json
import os
import resource
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import fastexcel
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dedup.errors import DedupError
from dedup.outputs import check_target, write
from dedup.sources import read

SUFFIXES = ["parquet", "jsonl", "csv", "tsv", "xlsx"]
TEXTS = ['中文, "quoted"\nand\ttabbed', "007", "<r>markup</r>", "http://a.com"]
ODD = pa.table(
    {
        "nested": [{"tags": ["中"], "raw": b"\xff"}],
        "pairs": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64())),
        "raw": [b"\xff"],
        "day": [date(2027, 1, 5)],
        "moment": pa.array([datetime(2027, 1, 5, tzinfo=UTC)], pa.timestamp("s", "+08:00")),
        "took": [timedelta(seconds=90)],
        "price": [Decimal("-1.50")],
        "big": [2**60 + 1],
        "kind": pa.array(["a"]).dictionary_encode(),
    }
)
ODD_AS_TEXT = {
    "nested": '{"tags": ["中"], "raw": "/w=="}',
    "pairs": '{"k": 1}',
    "raw": "/w==",
    "day": "2027-01-05",
    "moment": "2027-01-05T08:00:00+08:00",
    "took": "0:01:30",
    "price": "-1.50",
    "big": "1152921504606846977",
    "kind": "a",
}


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back(tmp_path, suffix):
    table = pa.table({"id": list("abcd"), "text": TEXTS})
    path = tmp_path / f"out.{suffix}"
    assert write([table[:1], table[:0], table[1:]], path) == 4
    assert [row for batch in read(path) for row in batch.rows.to_pylist()] == table.to_pylist()
    assert write([table[:0]], path) == 0
    assert [len(batch) for batch in read(path)] == [0]


def test_odd_columns_come_out_sensibly(tmp_path):
    for suffix in SUFFIXES:
        write([ODD], tmp_path / f"out.{suffix}")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == ODD.to_pylist()
    assert csv_rows(tmp_path / "out.csv") == [ODD_AS_TEXT]
    in_json = {"nested": {"tags": ["中"], "raw": "/w=="}, "pairs": {"k": 1}, "big": 2**60 + 1}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == ODD_AS_TEXT | in_json
    sheet = fastexcel.read_excel(tmp_path / "out.xlsx").load_sheet(0).to_polars()
    assert sheet.to_dicts() == [ODD_AS_TEXT | {"day": datetime(2027, 1, 5), "price": -1.5}]


def test_formulas_stay_text_and_other_text_is_untouched(tmp_path):
    formulas = ["=1+1", " =A1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3"]
    plain = ["-5", "-1e+5", "+86 10 1234", "@name hello", "- a point (or two)", "a=b"]
    table = pa.table({"=text": formulas + plain})
    write([table], tmp_path / "out.csv")
    assert [row["'=text"] for row in csv_rows(tmp_path / "out.csv")] == [f"'{it}" for it in formulas] + plain
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    write([table], tmp_path / "out.xlsx")
    assert next(read(tmp_path / "out.xlsx")).texts.to_pylist() == formulas + plain


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def tables():
        yield pa.table({"text": ["a"]})
        raise DedupError("bad input")

    path = tmp_path / f"out.{suffix}"
    path.write_text("old")
    with pytest.raises(DedupError, match="bad input"):
        write(tables(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("column", "limit"), [(pa.array(["😀" * 16_384]), "32,767 characters"), (pa.nulls(1_048_576), "1,048,575 rows")]
)
def test_what_excel_cannot_hold_is_refused(tmp_path, column, limit):
    with pytest.raises(DedupError, match=limit):
        write([pa.table({"text": column})], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_overwritten(tmp_path, link):
    source = tmp_path / "in.csv"
    source.write_text("text\na\n")
    link(source, tmp_path / "out.csv")
    with pytest.raises(DedupError, match="one of the inputs"):
        write([ODD], tmp_path / "out.csv", [source])


@pytest.mark.parametrize(("name", "cause"), [("out.pdf", "unknown output format"), ("no/out.csv", "does not exist")])
def test_a_bad_target_is_refused_early(tmp_path, name, cause):
    with pytest.raises(DedupError, match=cause):
        check_target(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_running_out_of_space_gives_a_message_and_no_file(tmp_path, suffix):
    table = pa.table({"text": [os.urandom(2000).hex() for _ in range(1000)]})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(DedupError, match="Free some space"):
            write([table], tmp_path / f"out.{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
