"""The figures and lists that the dashboard draws. Reports only read, and hold the catalog for one query at a time."""

from datetime import date

import polars as pl

from dedup.store.storage import Storage


class Reports:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def span(self) -> tuple[date, date] | None:
        """The first and the last partition."""
        (row,) = self._storage.catalog.query("SELECT min(partition) AS first, max(partition) AS last FROM counts")
        return row["first"] and (row["first"], row["last"])

    def days(self) -> pl.DataFrame:
        with self._storage.catalog.read() as connection:
            return connection.sql("""
                SELECT partition, layer::VARCHAR AS layer, sum(c.documents) / any_value(p.documents) AS rate
                FROM counts c JOIN partitions p USING (partition) WHERE status = 'duplicate' GROUP BY ALL ORDER BY ALL
            """).pl()

    def clusters(self) -> pl.DataFrame:
        with self._storage.catalog.read() as connection:
            return connection.sql("SELECT id, size FROM clusters ORDER BY size DESC, keeper LIMIT 10").pl()
