"""A store's headline figures, from the catalog alone."""

from typing import Any

from dedup.review import alerts
from dedup.store import versions
from dedup.store.catalog import Catalog, rows, value


def stats(catalog: Catalog) -> dict[str, Any]:
    """Plain values, ready for JSON."""
    with catalog.read() as connection:
        version = versions.current(connection)
        partitions = rows(connection, "SELECT * REPLACE (partition::VARCHAR AS partition) FROM partitions ORDER BY 1")
        layers = "SELECT layer, sum(documents) FROM counts WHERE status = 'duplicate' GROUP BY layer ORDER BY layer"
        totals = {name: sum(day[name] for day in partitions) for name in _TOTALS}
        large = version.config.monitor.large_cluster
        return totals | {
            "kept": totals["documents"] - totals["duplicates"] - totals["empty"],
            "duplicates_by_layer": dict(connection.execute(layers).fetchall()),
            "clusters": value(connection, "SELECT count(*) FROM clusters"),
            "large_clusters": value(connection, f"SELECT count(*) FROM clusters WHERE size > {large:d}"),
            "config_version": version.version,
            "change": value(connection, "SELECT count(*) FROM changes"),
            "partitions": partitions,
            "alerts": [alerts.plain(alert) for alert in alerts.stored(connection)],
        }


_TOTALS = ("documents", "duplicates", "empty", "bytes", "duplicate_bytes")
