"""One type for a column that arrived in several."""

from collections.abc import Callable, Iterable

import pyarrow as pa

from dedup.sources.values import as_text


def common_type(types: Iterable[pa.DataType], columns: Callable[[], Iterable[pa.ChunkedArray]]) -> pa.DataType:
    """A type that holds every value: text, where no other does. `columns` is read only if the types differ."""
    distinct = list(dict.fromkeys(types))
    try:
        wide = pa.unify_schemas([pa.schema([("", each)]) for each in distinct], promote_options="permissive").types[0]
        for column in columns() if len(set(distinct) - {pa.null()}) > 1 else ():
            column.cast(wide)  # raises if it would lose digits
    except pa.ArrowException:
        return pa.large_string()
    return wide


def widened(column: pa.ChunkedArray, wanted: pa.DataType) -> pa.ChunkedArray:
    if column.null_count == len(column):
        return pa.chunked_array([pa.nulls(len(column), wanted)])
    return as_text(column) if wanted == pa.large_string() else column.cast(wanted)
