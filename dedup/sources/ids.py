"""Ids as text, just as they were typed."""

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dedup.sources.checks import Faults
from dedup.sources.values import EXACT_IN_FLOAT, as_text, lengths


def parse_ids(column: pa.Array, name: str) -> tuple[pa.LargeStringArray, Faults]:
    faults: Faults = {}
    rounded = (f"the id in {name!r} is a number that has lost digits", "Save ids as text, or pass --id none")
    if pa.types.is_floating(column.type):
        numbers = pl.Series(column).cast(pl.Float64).fill_nan(None)
        faults |= dict.fromkeys((numbers.abs() >= EXACT_IN_FLOAT).arg_true(), rounded)
        column = numbers.cast(pl.String).str.strip_suffix(".0").to_arrow()
    ids = pc.utf8_trim_whitespace(as_text(column))
    blank = (f"no id in {name!r}", "Fill it in, or pass --id none to have ids made")
    faults |= dict.fromkeys(np.flatnonzero(lengths(ids) == 0).tolist(), blank)
    # Excel saves a long number as 1.23457E+17, which many rows then share.
    if len(ids) and b"E+" in ids.buffers()[2].to_pybytes():
        faults |= dict.fromkeys(pl.Series(ids).str.contains(r"^\d([.,]\d+)?E\+\d+$").arg_true(), rounded)
    return ids, faults
