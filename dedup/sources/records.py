"""Rows that arrive as Python objects, from JSON or from the caller."""

import json
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS
from dedup.sources.rows import Rows, numbered
from dedup.sources.values import MAX_NESTING, TooDeep, jsonable, table_of, text_of


def from_records(origin: str, unit: str, items: Iterable[tuple[int, Any]], bad: BadRows) -> Iterator[Rows]:
    """Turn numbered dicts and texts into tables of about a batch: one at least."""
    held: list[tuple[int, Mapping[Any, Any]]] = []
    size = 0
    for number, item in items:
        if isinstance(item, str):
            length, item = len(item), {"text": item}
        elif isinstance(item, dict | Mapping):
            length = sum([len(value) for value in item.values() if type(value) is str])
        elif text_of(item) is None:
            length, item = 0, {"text": None}
        else:
            cause = f"a value of type {type(item).__name__} in place of a row"
            bad.reject(origin, f"{unit} {number}", cause, "Give each row as a text, or as an object with keys", item)
            continue
        if held and (size + length > BATCH_BYTES or len(held) == BATCH_ROWS):
            yield _rows(origin, unit, held, bad)
            held, size = [], 0
        held.append((number, item))
        size += length
    yield _rows(origin, unit, held, bad)


def _rows(origin: str, unit: str, held: list[tuple[int, Mapping[Any, Any]]], bad: BadRows) -> Rows:
    try:
        table = table_of([record for _, record in held])
    except UnicodeEncodeError, TooDeep:
        held = [(number, record) for number, record in held if _can_store(origin, f"{unit} {number}", record, bad)]
        table = table_of([record for _, record in held])
    if held and not table.num_columns:
        table = table_of([{"text": None}] * len(held))
    return Rows(origin, table, numbered(unit, [number for number, _ in held]))


def _can_store(origin: str, place: str, record: Mapping[Any, Any], bad: BadRows) -> bool:
    try:
        json.dumps(jsonable(record, depth=-1), ensure_ascii=False).encode()  # the row itself is no level
    except TooDeep:
        cause = f"a value is nested too deeply (over {MAX_NESTING} levels)"
        bad.reject(origin, place, cause, "Give it as text", reprlib.repr(record))
        return False
    except UnicodeEncodeError as error:
        cause = f"half a character (the lone surrogate {error.object[error.start]!a})"
        bad.reject(origin, place, cause, "Remove it; it is usually an emoji that was cut in two", record)
        return False
    return True
