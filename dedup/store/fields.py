"""The user's own columns, on their way into the log and out again."""

from collections.abc import Sequence

import mmh3
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dedup.arrays import to_arrow
from dedup.compiled import Array
from dedup.sources import Batch
from dedup.sources.values import is_string
from dedup.store.block import Block
from dedup.store.log import Log
from dedup.store.widening import common_type, widened

VERDICT_COLUMNS = ("partition", "status", "duplicate_of", "related_to", "layer", "score", "reason")
# The text is kept once, apart. In its place stands a column with this before its name, false where it was null.
_TEXT = "\x01"


def carried(batch: Batch, ids: pa.LargeStringArray, with_text: bool) -> pa.Table:
    """The columns to keep: all but an `id` that only repeats the ids."""
    columns: dict[str, pa.ChunkedArray] = {}
    for name, column in zip(batch.rows.column_names, batch.rows.columns, strict=True):
        is_text = name == batch.text_column and (is_string(column.type) or column.type == pa.null())
        if name == "id" and is_string(column.type) and column.cast(ids.type).equals(pa.chunked_array([ids])):
            continue
        if with_text or name != batch.text_column:
            columns[_TEXT * is_text + name] = column.is_valid() if is_text else column
    # Selecting keeps the count of rows even where no column is left.
    return pa.Table.from_arrays([*columns.values(), ids], [*columns, ""]).select(range(len(columns)))


def free_name(name: str, ours: Sequence[str], theirs: Sequence[str]) -> str:
    """A user's column that has the name of one of ours gets `input_` before it."""
    free = name
    while free in ours or (free != name and free in theirs):
        free = f"input_{free}"
    return free


def digests(rows: pa.Table) -> Array:
    """Equal for rows with the same values, whichever null columns they have. Good within one process only."""
    total = np.zeros(rows.num_rows, np.uint64)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if column.null_count < len(column):
            values = pl.Series(column.cast(pa.large_string()) if _polars_misreads(column.type) else column)
            total += values.hash(mmh3.hash(name, signed=False)).to_numpy() * values.is_not_null().to_numpy()
    return total


def _polars_misreads(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-"))


def stored_digests(log: Log, entries: Array) -> Array:
    total = np.zeros(len(entries), np.uint64)
    for block, which, places in log.by_block(entries):
        total[which] = digests(block.rows.take(to_arrow(places)))
    return total


def common_schema(blocks: Sequence[Block]) -> pa.Schema:
    """Every column that the blocks have, in a type that holds all its values: text, where no other does."""
    holders: dict[str, list[tuple[Block, pa.Field]]] = {}
    for block in blocks:
        for field in block.schema:
            holders.setdefault(field.name.removeprefix(_TEXT), []).append((block, field))
    return pa.schema([(name, _common_type(own)) for name, own in holders.items()])


def _common_type(holders: list[tuple[Block, pa.Field]]) -> pa.DataType:
    wide = common_type(
        (pa.large_string() if field.name.startswith(_TEXT) else field.type for _, field in holders),
        lambda: (block.rows[field.name] for block, field in holders if not field.name.startswith(_TEXT)),
    )
    return pa.large_string() if wide == pa.null() else wide


def restored(log: Log, schema: pa.Schema, fields: Array, origins: Array) -> list[pa.ChunkedArray]:
    """The columns of `schema`, for the documents whose columns and texts those entries brought."""
    order = [np.flatnonzero(fields == 0)]
    parts = [pa.Table.from_arrays([pa.nulls(len(order[0]), field.type) for field in schema], schema=schema)]
    for block, which, places in log.by_block(fields):
        rows, columns = block.rows.take(to_arrow(places)), dict[str, pa.Array]()
        for name, column in zip(rows.column_names, rows.columns, strict=True):
            if name.startswith(_TEXT) and column.null_count < len(column):
                texts = log.texts(origins[which]).to_arrow()
                whole = not column.null_count and pc.all(column).as_py()
                name, column = name[1:], texts if whole else pc.if_else(column, texts, pa.nulls(len(texts), texts.type))
            if column.null_count < len(column):
                column = widened(column, schema.field(name).type)
                columns[name] = pc.coalesce(columns[name], column) if name in columns else column
        filled = [columns[f.name] if f.name in columns else pa.nulls(len(which), f.type) for f in schema]
        parts.append(pa.Table.from_arrays(filled, schema=schema))
        order.append(which)
    table, places = pa.concat_tables(parts), np.concatenate(order)
    return (
        table.take(to_arrow(places.argsort())) if (places[1:] < places[:-1]).any() and len(schema) else table
    ).columns
