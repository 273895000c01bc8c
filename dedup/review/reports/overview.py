"""How a range of partitions went."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from dedup.review import monitor
from dedup.review.baseline import FEWEST_DOCUMENTS
from dedup.store import versions
from dedup.store.catalog import rows
from dedup.store.storage import Storage
from dedup.verdict import COMPARED, MET

_WITHIN = "partition BETWEEN $first AND $last"

_DAYS = f"SELECT *, duplicates / documents AS rate FROM partitions WHERE {_WITHIN} ORDER BY partition"

_LAYERS = f"""
    SELECT partition, layer::VARCHAR AS layer, sum(c.documents)::BIGINT AS duplicates,
        sum(c.documents) / any_value(p.documents) AS rate
    FROM counts c JOIN partitions p USING (partition)
    WHERE status = 'duplicate' AND {_WITHIN} GROUP BY partition, c.layer ORDER BY c.layer, partition
"""

# The semantic layer matches documents that the filters turned away, so a match counts at every step.
_FUNNEL = f"""
    SELECT
        count(*) AS documents,
        count(*) FILTER (stage >= {MET} OR layer IS NOT NULL) AS passed,
        count(*) FILTER (stage >= {COMPARED} OR layer IS NOT NULL) AS compared,
        count(layer) AS matched,
        count(*) FILTER (status = 'duplicate') AS duplicates
    FROM documents WHERE {_WITHIN}
"""

# A keeper and its first `large` duplicates make a large cluster.
_LARGE = f"""
    WITH grown AS (
        SELECT partition FROM verdicts
        WHERE retired IS NULL AND status = 'duplicate' AND match IN (SELECT keeper FROM clusters WHERE size > $large)
        QUALIFY row_number() OVER (PARTITION BY match ORDER BY partition) = $large
    )
    SELECT partition, sum(count(grown.partition)) OVER (ORDER BY partition)::BIGINT AS clusters
    FROM partitions LEFT JOIN grown USING (partition)
    GROUP BY partition QUALIFY {_WITHIN} ORDER BY partition
"""


@dataclass(frozen=True)
class Overview:
    days: pl.DataFrame
    """The catalog's `partitions`, each with its `rate`."""
    layers: pl.DataFrame
    """partition, layer, duplicates, rate."""
    expected: pl.DataFrame
    """The rates from `low` to `high` that are ordinary for each `partition` that the monitor can judge."""
    funnel: dict[str, int]
    """The documents; those that passed the filters, were compared, were matched; and the duplicates."""
    large: pl.DataFrame
    """How many large `clusters` there were by each `partition`."""
    large_size: int
    """A large cluster has more documents than this."""

    def total(self, column: str) -> int:
        return int(self.days[column].sum())


def span(storage: Storage) -> tuple[date, date] | None:
    (row,) = storage.catalog.query("SELECT min(partition) AS first, max(partition) AS last FROM counts")
    return (row["first"], row["last"]) if row["first"] else None


def overview(storage: Storage, first: date, last: date) -> Overview:
    within = {"first": first, "last": last}
    watched = pl.col("low").is_not_null() & (pl.col("documents") >= FEWEST_DOCUMENTS)
    expected = monitor.expected(storage).filter(watched, pl.col("partition").is_between(first, last))
    with storage.catalog.read() as connection:
        large = versions.current(connection).config.monitor.large_cluster
        return Overview(
            connection.sql(_DAYS, params=within).pl(),
            connection.sql(_LAYERS, params=within).pl(),
            expected,
            rows(connection, _FUNNEL, within)[0],
            connection.sql(_LARGE, params=within | {"large": large}).pl(),
            large,
        )
