"""Python values to Arrow columns and back to text, without losing any.

Polars builds the flat arrays, because `pa.array` imports pandas where that is installed.
"""

import base64
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import accumulate, chain
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dedup.errors import DedupError

EXACT_IN_FLOAT = 2**53
# An object with more keys than this is a dictionary of data, and a column for each key would be mostly null.
MAX_STRUCT_FIELDS = 256
# Below this depth a value is kept as JSON text, and below the next it is refused, ahead of Python's own limit.
MAX_DEPTH = 16
MAX_NESTING = 500


class TooDeep(DedupError):
    """Readers catch it, to name the row."""


def table_of(records: Sequence[Mapping[Any, Any]]) -> pa.Table:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [array_of([record.get(name) for record in records]) for name in names]
    return pa.Table.from_arrays(columns, names=[str(name) for name in names])


def array_of(values: list[Any], depth: int = 0) -> pa.Array:
    """The narrowest column that holds every value exactly: text, where their types disagree."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values))
    if kinds in ({str}, {bool}, {bytes}, {date}):
        return pl.Series(values).to_arrow()
    if any(issubclass(kind, np.generic | np.ndarray) for kind in kinds):
        return array_of([v.tolist() if isinstance(v, np.generic | np.ndarray) else v for v in values], depth)
    present = [value for value in values if value is not None]
    if kinds == {int} and min(present) >= -(2**63) and max(present) < 2**63:
        return pl.Series(values, dtype=pl.Int64).to_arrow()
    if kinds <= {int, float} and all(abs(value) <= EXACT_IN_FLOAT for value in present if type(value) is int):
        return pl.Series(values, dtype=pl.Float64).to_arrow()
    if all(isinstance(value, datetime) and value.tzinfo is None for value in present):
        return pl.Series([None if _is_missing(value) else value for value in values], dtype=pl.Datetime).to_arrow()
    if kinds <= {list, tuple} and depth < MAX_DEPTH:
        offsets = array_of([0, *accumulate(len(value or ()) for value in values)])
        items = array_of(list(chain.from_iterable(present)), depth + 1)
        return pa.LargeListArray.from_arrays(offsets, items, mask=_nulls(values))
    if kinds == {dict} and depth < MAX_DEPTH:
        names = list(dict.fromkeys(chain.from_iterable(present)))
        if 0 < len(names) <= MAX_STRUCT_FIELDS:
            fields = [array_of([value.get(name) if value else None for value in values], depth + 1) for name in names]
            return pa.StructArray.from_arrays(fields, names=[str(name) for name in names], mask=_nulls(values))
    return pl.Series([text_of(value, depth) for value in values], dtype=pl.String).to_arrow()


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any column as large strings: nested values as JSON, bytes as base64, dates in ISO form, 7.0 as 7."""
    kind = column.type
    if pa.types.is_nested(kind) or is_binary(kind) or isinstance(kind, pa.BaseExtensionType):
        column = array_of([text_of(value) for value in column.to_pylist()])
    return column.cast(pa.large_string())


def text_of(value: object, depth: int = 0) -> str | None:
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_IN_FLOAT:
        return str(int(value))
    plain = jsonable(value, depth)
    return plain if plain is None or isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def jsonable(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise TooDeep(f"A value is nested too deeply (over {MAX_NESTING} levels). Give it as text.")
    if isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): jsonable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item, depth + 1) for item in value]
    if _is_missing(value):
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return format(value, "f")
    return value.isoformat() if isinstance(value, date | time) else str(value)


def leaves(column: pa.Array) -> Iterator[pa.Array]:
    """The flat arrays inside a column, however deep they are nested."""
    if pa.types.is_struct(column.type):
        for field in column.flatten():
            yield from leaves(field)
    elif pa.types.is_nested(column.type) and hasattr(column, "values"):
        yield from leaves(column.values)
    else:
        yield column


def lengths(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """In bytes, and 0 for a null."""
    return pl.Series(pc.binary_length(texts)).fill_null(0).to_numpy().astype(np.int64)


def is_string(kind: pa.DataType) -> bool:
    return kind in (pa.large_string(), pa.string(), pa.string_view())


def is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.large_binary(), pa.binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind)


def _is_missing(value: object) -> bool:
    """None, or what pandas puts in its place: NaN and NaT, which differ from themselves."""
    return value is None or (isinstance(value, float | datetime) and value != value)


def _nulls(values: list[Any]) -> pa.Array:
    return array_of([value is None for value in values])
