import polars as pl
import pyarrow as pa
import pytest

from dedup.errors import DedupError
from dedup.outputs import write
from dedup.sources import Reading, read_ids, read_table

PAIRS = {"text_a": ["一", "question"], "text_b": ["b, c", "time"], "label": ["1", "0"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.txt", "007\na,b\n"),
        ("ids", "\ufeff007\r\n\r\n a,b "),
        ("ids.txt", "007\r\na,b\r\n".encode("utf-16")),
        ("ids.txt", "why\t编号\r\nspam\t007\r\nold\ta,b\r\n".encode("utf-16")),
        ("ids.csv", 'ID\n007\n"a,b"\n'),
        ("ids.csv", "why;doc_id\nspam;007\nold;a,b\n"),
        ("ids.jsonl", '{"id": "007"}\n{"id": "a,b"}\n'),
    ],
)
def test_ids_are_read_as_typed(saved, name, content):
    assert read_ids(saved(name, content)) == pa.array(["007", "a,b"], pa.large_string())


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_numbers_are_ids_too(tmp_path, suffix):
    write([pa.table({"id": [7, 8]})], tmp_path / f"ids.{suffix}")
    assert read_ids(tmp_path / f"ids.{suffix}").to_pylist() == ["7", "8"]


def test_the_id_column_can_be_named(saved):
    assert read_ids(saved("a.csv", "id,key\n1,a\n"), Reading(id="key")).to_pylist() == ["a"]


@pytest.mark.parametrize(("name", "content"), [("a.txt", ""), ("a.csv", ""), ("a.csv", "id\n"), ("a.jsonl", "")])
def test_a_file_without_ids_gives_none(saved, name, content):
    assert read_ids(saved(name, content)) == pa.array([], pa.large_string())


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "007\n008\n", "no id column among 007"),
        ("a.csv", "id,why\n1,old\n,spam\n", "line 3: no id"),
        ("a.txt", "a\n中文\n".encode("gbk"), "line 2: bytes that are not valid"),
    ],
)
def test_doubtful_ids_are_refused(saved, name, content, expected):
    with pytest.raises(DedupError, match=expected):
        read_ids(saved(name, content))


def test_a_missing_file_of_ids_is_named(tmp_path):
    with pytest.raises(DedupError, match=r"gone\.txt: No such file"):
        read_ids(tmp_path / "gone.txt")


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv", "tsv", "xlsx"])
def test_a_table_needs_no_text_column(tmp_path, suffix):
    write([pa.table(PAIRS)], tmp_path / f"a.{suffix}")
    assert read_table(tmp_path / f"a.{suffix}").to_dict(as_series=False) == PAIRS


def test_a_table_can_come_from_memory_or_several_files(saved):
    assert read_table(pl.DataFrame(PAIRS)).to_dict(as_series=False) == PAIRS
    both = read_table([saved("a.csv", "a,b\n007,x\n"), saved("b.jsonl", '{"a": 8}')])
    assert both.rows() == [("007", "x"), ("8", None)]
