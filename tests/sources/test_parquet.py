from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dedup.sources import read


@pytest.fixture
def parquet(tmp_path):
    def save(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
        return tmp_path / "a.parquet"

    return save


def test_columns_keep_their_types_and_values(parquet):
    columns = {
        "id": [7, 8],
        "text": pa.array(["中文", None]).dictionary_encode(),
        "date": [datetime(2027, 1, 5, 23, 59), None],
        "price": [Decimal("1.50"), None],
        "meta": [{"tags": ["a"]}, None],
        "raw": [b"\xff", b""],
    }
    (batch,) = read(parquet(columns, row_group_size=1))
    assert batch.rows.to_pylist() == pa.table(columns).to_pylist()
    assert batch.ids.to_pylist() == ["7", "8"]
    assert batch.texts.to_pylist() == ["中文", None]
    assert batch.days.to_pylist() == [date(2027, 1, 5), None]


def test_a_file_without_rows_keeps_its_columns(parquet):
    (batch,) = read(parquet({name: pa.array([], pa.string()) for name in ("id", "body", "date", "url")}))
    assert (len(batch), batch.text_column, batch.rows.column_names) == (0, "body", ["id", "body", "date", "url"])


@pytest.mark.parametrize("kind", [pa.string(), pa.binary()])
def test_invalid_text_is_named_by_row(parquet, refusal, kind):
    texts = pa.array([b"a", b"b", b"\xff"]).view(kind)
    assert "a.parquet, row 3: bytes that are not valid" in refusal(parquet({"text": texts}, row_group_size=2))


def test_a_cut_or_altered_file_is_refused(parquet, refusal):
    path = parquet({"text": ["some words"]}, compression="none", write_statistics=False, write_page_checksum=True)
    data = path.read_bytes()
    for damaged in (data[:-20], data.replace(b"some", b"same")):
        path.write_bytes(damaged)
        assert "a.parquet: damaged, cut short" in refusal(path)
