"""Tables to batches: give the columns their roles, check every row, and bound the size."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dedup.errors import DedupError
from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS, MAX_DOCUMENT_BYTES, Batch, Reading
from dedup.sources.checks import Faults, checked, invalid_text, without
from dedup.sources.columns import RANKS, Roles, find_roles, key_of
from dedup.sources.days import AmbiguousDate, parse_days
from dedup.sources.ids import parse_ids
from dedup.sources.rows import Rows
from dedup.sources.urls import canonical_urls
from dedup.sources.values import as_text, is_binary, is_string, lengths

TOO_LONG = f"the text is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB"
SPLIT_IT = "Split it into several documents"


def batches(parts: Iterable[Rows], reading: Reading, bad: BadRows) -> Iterator[Batch]:
    count = 0
    for _, same_origin in groupby(parts, lambda rows: rows.origin):
        for batch in _batches_of_one_origin(same_origin, reading, bad):
            count += 1
            yield batch
    if not count:
        yield _empty_batch("", reading)


def _batches_of_one_origin(parts: Iterable[Rows], reading: Reading, bad: BadRows) -> Iterator[Batch]:
    seen: list[str] = []
    roles = None
    for rows in parts:
        if not rows.table.num_rows:
            continue
        rows = checked(rows, bad)
        # In JSON a key can appear late, or be absent for a whole batch.
        if roles is None or not set(rows.table.column_names) <= set(seen):
            earlier, roles = roles, find_roles(rows.origin, _with_columns(rows, seen).table, reading)
            _refuse_changed_roles(rows.origin, earlier or roles, roles)
            seen = list(dict.fromkeys(seen + rows.table.column_names))
        for piece in _bounded(_with_columns(rows, filter(None, roles)), roles):
            yield _batch(piece, roles, reading, bad)
    if roles is None and rows.table.num_columns:
        rows = checked(rows, bad)
        yield _batch(rows, find_roles(rows.origin, rows.table, reading), reading, bad)
    elif roles is None:
        yield _empty_batch(rows.source, reading)


def _with_columns(rows: Rows, names: Iterable[str]) -> Rows:
    table = rows.table
    for name in names:
        if name not in table.column_names:
            table = table.append_column(name, pa.nulls(len(table)))
    return rows._replace(table=table)


def _empty_batch(source: str, reading: Reading) -> Batch:
    texts, name = pa.nulls(0, pa.large_string()), reading.text or "text"
    return Batch(source, pa.Table.from_arrays([texts], [name]), name, texts)


def _refuse_changed_roles(origin: str, earlier: Roles, now: Roles) -> None:
    for role, before, after in zip(Roles._fields, earlier, now, strict=True):
        if before != after and (before or role == "id"):
            raise DedupError(
                f"{origin}: the first rows lack the key {after!r}, which later rows have. "
                f"Give every row the same keys, or pass --{role} {before or 'none'}."
            )


def _bounded(rows: Rows, roles: Roles) -> Iterator[Rows]:
    count, size = len(rows.table), rows.table.nbytes
    if count <= 1 or (count <= BATCH_ROWS and size <= BATCH_BYTES):
        yield rows
        return
    text = rows.table[roles.text]
    sizes = lengths(text) if is_string(text.type) else np.zeros(count, np.int64)
    ends = np.cumsum(sizes + (size - int(sizes.sum())) // count)
    # Even pieces, so that a table a little over a limit leaves no sliver.
    most_bytes = min(BATCH_BYTES, int(ends[-1]) // -(-size // BATCH_BYTES) + BATCH_BYTES // 16)
    start = 0
    while start < count:
        stop = int(np.searchsorted(ends, (ends[start - 1] if start else 0) + most_bytes, side="right"))
        stop = min(max(stop, start + 1), start + BATCH_ROWS)
        yield rows.slice(start, stop)
        start = stop


def _batch(rows: Rows, roles: Roles, reading: Reading, bad: BadRows) -> Batch:
    ids, faults = parse_ids(_column(rows, roles.id), roles.id) if roles.id else (None, {})
    texts = _texts(rows, roles.text, reading, faults)
    days = _days(rows, roles.date, reading, faults) if roles.date else None
    if faults:
        return _batch(without(rows, faults, bad), roles, reading, bad)
    urls = canonical_urls(as_text(_column(rows, roles.url))) if roles.url else None
    table = rows.table
    if table[roles.text].type == texts.type:
        # One copy of the text serves both.
        table = table.set_column(table.column_names.index(roles.text), roles.text, texts)
    return Batch(rows.source, table, roles.text, texts, roles.id, ids, days, urls)


def _column(rows: Rows, name: str) -> pa.Array:
    column = rows.table[name]
    if is_string(column.type):
        column = column.cast(pa.large_string())
    if column.num_chunks == 1 and column.chunk(0).offset == 0:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def _texts(rows: Rows, name: str, reading: Reading, faults: Faults) -> pa.Array:
    column = _column(rows, name)
    if pa.types.is_nested(column.type):
        raise DedupError(
            f"{rows.origin}: the column {name!r} holds lists or objects. Name a column of text with --text."
        )
    if is_binary(column.type):
        column = column.cast(pa.large_binary()).view(pa.large_string())
        faults |= invalid_text(pa.chunked_array([column]))
    elif pa.types.is_floating(column.type):
        column = pl.Series(column).fill_nan(None).to_arrow()
    texts = as_text(column)
    if texts.null_count and not reading.text:
        _refuse_text_elsewhere(rows, name, texts)
    if texts.nbytes > MAX_DOCUMENT_BYTES:
        faults |= dict.fromkeys(np.flatnonzero(lengths(texts) > MAX_DOCUMENT_BYTES).tolist(), (TOO_LONG, SPLIT_IT))
    return texts


def _refuse_text_elsewhere(rows: Rows, name: str, texts: pa.Array) -> None:
    """Rows that keep their text under another of the surest names would all pass for empty."""
    for other in rows.table.column_names:
        if other != name and RANKS["text"].get(key_of(other), 2) < 2:
            found = pc.indices_nonzero(pc.and_(texts.is_null(), _column(rows, other).is_valid()))
            if len(found):
                raise DedupError(
                    f"{rows.origin}, {rows.place(found[0].as_py())}: {name!r} is empty but {other!r} is not. "
                    f"Keep the text in one column, and name it with --text."
                )


def _days(rows: Rows, name: str, reading: Reading, faults: Faults) -> pa.Array:
    column = _column(rows, name)
    days, errors = parse_days(column, reading.date_format)
    # A doubt about the whole column is no fault of one row, so it is never set aside.
    unreadable = days.null_count == len(days) and len(errors) > 1
    for row, error in errors.items():
        value = f"{str(column[row].as_py())[:60]!r} in {name!r}"
        if isinstance(error, AmbiguousDate):
            raise DedupError(
                f"{rows.origin}, {rows.place(row)}: the date {value} is ambiguous. "
                "Give the order, such as --date-format %d/%m/%Y or --date-format %m/%d/%Y."
            )
        cause = f"{value} is not a date" + (f" of the form {reading.date_format}" if reading.date_format else "")
        remedy = "Give its form with --date-format, or pass --date none if the column does not date the documents"
        if unreadable:
            raise DedupError(f"{rows.origin}, {rows.place(row)}: {cause}. {remedy}.")
        faults[row] = (cause, remedy)
    return days
