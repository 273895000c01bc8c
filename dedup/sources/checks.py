"""What every table must be, whatever its columns mean: plain Arrow types and valid text."""

import polars as pl
import pyarrow as pa

from dedup.sources.bad_rows import NAME_ENCODING, NOT_UTF8, BadRows
from dedup.sources.header import refuse_repeats
from dedup.sources.rows import Rows
from dedup.sources.values import array_of, is_string, text_of

Faults = dict[int, tuple[str, str]]
"""The cause and the remedy, by row."""


def checked(rows: Rows, bad: BadRows) -> Rows:
    refuse_repeats(rows.origin, rows.table.column_names)
    columns = [_plain(column) for column in rows.table.columns]
    faults = {row: fault for column in columns for row, fault in invalid_text(column).items()}
    return without(rows._replace(table=pa.Table.from_arrays(columns, rows.table.column_names)), faults, bad)


def invalid_text(column: pa.ChunkedArray, start: int = 0) -> Faults:
    if _is_valid(column):
        return {}
    if len(column) == 1:
        return {start: (NOT_UTF8, NAME_ENCODING)}
    # Copies, because validating a slice of a nested column looks at all of its values.
    half = len(column) // 2
    first, second = (pa.chunked_array([pa.concat_arrays(part.chunks)]) for part in (column[:half], column[half:]))
    return invalid_text(first, start) | invalid_text(second, start + half)


def without(rows: Rows, faults: Faults, bad: BadRows) -> Rows:
    if not faults:
        return rows
    for row in sorted(faults):
        values = {name: _value(rows.table[name][row]) for name in rows.table.column_names}
        bad.reject(rows.origin, rows.place(row), *faults[row], values)
    return rows.take([row for row in range(len(rows.table)) if row not in faults])


def _is_valid(column: pa.ChunkedArray) -> bool:
    try:
        if is_string(column.type):
            # Polars checks Chinese text four times as fast as Arrow does.
            pl.Series(column.cast(pa.large_binary())).cast(pl.String)
        else:
            column.validate(full=True)
    except pa.ArrowInvalid, pl.exceptions.PolarsError:
        return False
    return True


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Dictionaries and views are ways to store a column, which many Arrow kernels do not take."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), _without_views(column.type.value_type)))
        column = column.cast(column.type.value_type)
    if pa.types.is_decimal256(column.type) or pa.types.is_interval(column.type):  # Polars has neither
        return pa.chunked_array([array_of([text_of(value) for value in column.to_pylist()])])
    return column.cast(plain) if (plain := _without_views(column.type)) != column.type else column


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        item = _without_views(kind.value_type)
        return kind if item == kind.value_type else pa.large_list(item)
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        return pa.large_string() if pa.types.is_string_view(kind) else pa.large_binary()
    return kind


def _value(cell: pa.Scalar) -> object:
    try:
        return cell.as_py()
    except UnicodeDecodeError as error:
        return error.object.decode(errors="backslashreplace")
