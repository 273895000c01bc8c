"""Small inputs that hold no documents: lists of ids, labelled pairs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources import delimited, plain
from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import Reading
from dedup.sources.checks import checked, without
from dedup.sources.columns import find_id
from dedup.sources.ids import parse_ids
from dedup.sources.paths import format_of, list_files
from dedup.sources.reader import naming, read_rows
from dedup.sources.rows import Rows

REFUSE = BadRows(None, [])


def read_table(source: Any, reading: Reading = Reading()) -> pl.DataFrame:
    """All the rows of anything that `read` takes. A CSV file's columns are text."""
    frames = [
        pl.DataFrame(checked(rows, REFUSE).table) for rows in read_rows(source, list_files(source), reading, REFUSE)
    ]
    try:
        return pl.concat(frames or [pl.DataFrame()], how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise DedupError(f"The rows do not fit one table ({error}). Give each column one type.") from error


def read_ids(path: str | Path, reading: Reading = Reading()) -> pa.LargeStringArray:
    """The id column of a table, or else each line of the file."""
    found = [pa.nulls(0, pa.large_string())]
    with naming(Path(path)):
        for rows, name in _id_columns(Path(path), reading):
            ids, faults = parse_ids(checked(rows, REFUSE).table[name].combine_chunks(), name)
            without(rows, faults, REFUSE)
            found.append(ids)
    return pa.concat_arrays(found)


def _id_columns(path: Path, reading: Reading) -> Iterator[tuple[Rows, str]]:
    if format_of(path) not in ("", "text"):
        parts = read_rows(path, list_files(path), reading, REFUSE)
    elif plain.is_table(path, replace(reading, text=reading.id), lone=True):
        parts = delimited.read(path, reading, REFUSE)
    else:
        return ((rows, plain.LINE_COLUMN) for rows in plain.read_lines(path, reading, REFUSE))
    return ((rows, find_id(rows.origin, rows.table.column_names, reading)) for rows in parts if rows.table.num_columns)
