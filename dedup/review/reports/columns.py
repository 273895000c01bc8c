"""The duplicate rate by one of the user's own columns."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from dedup.arrays import to_arrow
from dedup.errors import DedupError
from dedup.sources.values import as_text
from dedup.store.storage import Storage

_MOST_VALUES = 100
_CHARTED_VALUES = 6

_DOCUMENTS = """
    SELECT fields, partition, status = 'duplicate' AS duplicate FROM verdicts
    WHERE retired IS NULL AND partition BETWEEN $first AND $last
"""


@dataclass(frozen=True)
class Split:
    values: pl.DataFrame
    """The commonest: value, documents, duplicates, rate. The value is text, or null."""
    days: pl.DataFrame
    """The same by `partition`, for the first few."""
    count: int
    """How many values there are."""


def names(storage: Storage) -> list[str]:
    fields = (field for block in storage.snapshot().log.blocks for field in block.schema)
    # What stands in for the text column has a name that is not printable. Nested values make no groups.
    return list(dict.fromkeys(f.name for f in fields if f.name.isprintable() and not f.type.num_fields))


def split(storage: Storage, column: str, first: date, last: date) -> Split:
    if column not in (known := names(storage)):
        raise DedupError(f"The documents have no column {column!r}. Use one of {', '.join(known) or 'their own'}.")
    with storage.catalog.read() as connection:
        log = storage.snapshot_in(connection).log
        documents = connection.sql(_DOCUMENTS, params={"first": first, "last": last}).pl()
    nothing = pl.lit(None, pl.String)
    parts = [documents.filter(fields=0).with_columns(value=nothing)]
    for block, which, places in log.by_block(documents["fields"].to_numpy()):
        held = column in block.schema.names
        value = pl.Series(as_text(block.rows[column].take(to_arrow(places)))) if held else nothing
        parts.append(documents[which].with_columns(value=value))
    documents = pl.concat(parts, rechunk=True)
    values = _rates(documents, "value").sort("documents", "value", descending=[True, False])
    charted = documents.join(values.head(_CHARTED_VALUES), on="value", how="semi", nulls_equal=True)
    return Split(values.head(_MOST_VALUES), _rates(charted, "value", "partition").sort("partition"), len(values))


def _rates(documents: pl.DataFrame, *by: str) -> pl.DataFrame:
    duplicate = pl.col("duplicate")
    return documents.group_by(by).agg(documents=pl.len(), duplicates=duplicate.sum(), rate=duplicate.mean())
