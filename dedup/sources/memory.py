"""Data that the caller already holds: texts, dicts, frames and Arrow streams."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import polars as pl
import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import BATCH_ROWS
from dedup.sources.records import from_records
from dedup.sources.rows import Rows, gathered
from dedup.sources.values import array_of, text_of

ORIGIN = "the data"


def read(source: Any, bad: BadRows) -> Iterator[Rows]:
    total = len(source) if isinstance(source, Sized) else None
    # A caller with a pandas frame has imported pandas; nobody else should pay for that.
    pandas = sys.modules.get("pandas")
    if (pandas and isinstance(source, pandas.Series)) or isinstance(source, pl.Series):
        source = source.to_frame("text")
    elif isinstance(source, pa.Array | pa.ChunkedArray):
        source = pa.Table.from_arrays([source], names=["text"])

    if pandas and isinstance(source, pandas.DataFrame):
        return _from_pandas(source, bad)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return _from_polars(source, total)
    if hasattr(source, "__arrow_c_stream__"):
        stream = pa.RecordBatchReader.from_stream(source)
        return gathered(ORIGIN, stream, stream.schema, total)
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return _from_items(source, total, bad)
    raise DedupError(
        f"Cannot read documents from a value of type {type(source).__name__}. "
        "Pass a path, a list of texts or of dicts, or a Polars, pandas or Arrow table."
    )


def _from_items(items: Iterable[Any], total: int | None, bad: BadRows) -> Iterator[Rows]:
    count = 0
    for rows in from_records(ORIGIN, "row", enumerate(items, 1), bad):
        count += rows.table.num_rows
        yield rows._replace(done=count / total if total else 0.0)


def _from_polars(frame: pl.DataFrame | pl.LazyFrame, total: int | None) -> Iterator[Rows]:
    parts = frame.collect_batches() if isinstance(frame, pl.LazyFrame) else frame.iter_slices(BATCH_ROWS // 8)
    schema = _to_arrow(pl.DataFrame(schema=frame.collect_schema())).schema
    return gathered(ORIGIN, (piece for part in parts for piece in _to_arrow(part).to_batches()), schema, total)


def _to_arrow(frame: pl.DataFrame) -> pa.Table:
    # Arrow has no type for Python objects or 128-bit integers.
    odd = [name for name, kind in frame.schema.items() if kind in (pl.Object, pl.Int128, pl.UInt128)]
    texts = [pl.Series(name, [text_of(value) for value in frame[name]], pl.String) for name in odd]
    return (frame.with_columns(texts) if odd else frame).to_arrow()


def _from_pandas(frame: Any, bad: BadRows) -> Iterator[Rows]:
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    try:
        columns = [
            array_of(column.where(column.notna(), None).tolist()) if column.dtype == object else pa.array(column)
            for _, column in frame.items()
        ]
    except UnicodeEncodeError:
        return _from_items(frame.to_dict("records"), len(frame), bad)
    table = pa.Table.from_arrays(columns, names=[str(name) for name in frame.columns])
    return gathered(ORIGIN, table.to_batches(), table.schema, len(frame))
