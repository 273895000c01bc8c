import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dedup.sources import read
from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS, MAX_DOCUMENT_BYTES

COLUMNS = {"id": [1, 2], "text": ["中文", None]}


@pytest.mark.parametrize(
    "make",
    [
        lambda: ["中文", None],
        lambda: iter(["中文", float("nan")]),
        lambda: [{"id": 1, "text": "中文"}, {"id": 2}],
        lambda: pl.DataFrame(COLUMNS),
        lambda: pl.LazyFrame(COLUMNS),
        lambda: pl.Series(COLUMNS["text"], dtype=pl.Categorical),
        lambda: pd.DataFrame(COLUMNS).set_index("id"),
        lambda: pd.DataFrame(COLUMNS | {"mixed": [1, "a"]}, dtype=object),
        lambda: pd.Series(COLUMNS["text"], dtype="category"),
        lambda: pa.table(COLUMNS),
        lambda: pa.table(COLUMNS).to_reader(max_chunksize=1),
        lambda: pa.array(COLUMNS["text"], pa.string_view()),
        lambda: pa.array(COLUMNS["text"]).cast(pa.binary()),
    ],
)
def test_data_in_memory_gives_one_batch(make):
    (batch,) = read(make())
    assert batch.source == ""
    assert batch.texts.type == pa.large_string()
    assert batch.texts.to_pylist() == ["中文", None]


@pytest.mark.parametrize("source", [[], pl.DataFrame(), pl.DataFrame(COLUMNS).clear(), pd.DataFrame(COLUMNS)[:0]])
def test_no_rows_give_one_empty_batch(source):
    assert [len(batch) for batch in read(source)] == [0]


def test_other_columns_come_through_unchanged(values):
    rows = [{"text": "a", "tags": ["x"], "meta": {"n": 1}}, {"text": "b", "tags": None, "meta": None}]
    assert values(rows, "rows") == rows


@pytest.mark.parametrize(("count", "size"), [(BATCH_ROWS + 5, 1), (20, 1 << 20)])
def test_batches_are_bounded_and_start_at_offset_zero(tmp_path, count, size):
    table = pa.table({"id": range(count), "text": ["x" * size] * count})
    pq.write_table(table, tmp_path / "a.parquet")
    for source in (table, tmp_path / "a.parquet"):
        batches = list(read(source))
        assert [id for batch in batches for id in batch.ids.to_pylist()] == [str(at) for at in range(count)]
        assert all(len(it) <= BATCH_ROWS and it.texts.nbytes <= BATCH_BYTES and not it.texts.offset for it in batches)


def test_bad_data_is_refused_by_row(refusal):
    assert "row 2: the text is over the limit of 16 MB" in refusal(["a", "x" * (MAX_DOCUMENT_BYTES + 1)])
    assert "row 2: half a character" in refusal(["a", "\ud83d"])
    assert "holds lists or objects" in refusal([{"text": ["a"]}])
    assert "type int" in refusal(7)


def test_pandas_is_not_imported_for_other_sources(tmp_path):
    script = """
import sys
from dedup.outputs import write
from dedup.sources import read
rows = [{"id": at, "text": "a", "date": "2027-01-05", "url": "a.com", "tags": [1.5]} for at in range(500)]
for suffix in ("parquet", "jsonl", "csv", "xlsx"):
    write((batch.rows for batch in read(rows)), "out." + suffix)
    assert sum(map(len, read("out." + suffix))) == 500
    assert "pandas" not in sys.modules, suffix
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
