"""The figures of each day that the monitor watches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from dedup.store.catalog import Connection, rows


class Day(NamedTuple):
    partition: date
    documents: int
    duplicates: int
    """Without the semantic layer's, which come a night later."""
    version: int
    """The one that judged most of its documents."""
    layers: Counter[str]
    large_clusters: int
    """How many clusters became large on this day."""


def read(connection: Connection, size: int) -> list[Day]:
    """Oldest first. A cluster of more than `size` documents is large."""
    large = f"SELECT partition, count(*) FROM large_clusters SEMI JOIN clusters USING (keeper) WHERE size = {size:d}"
    clusters = dict(connection.execute(f"{large} GROUP BY 1").fetchall())
    judged, layers = defaultdict[date, Counter[int]](Counter), defaultdict[date, Counter[str]](Counter)
    counts = connection.execute("SELECT partition, version, layer, documents FROM counts ORDER BY ALL").fetchall()
    for day, version, layer, documents in counts:
        judged[day][version] += documents
        if layer not in (None, "semantic"):
            layers[day][layer] += documents
    return [
        Day(day, by.total(), layers[day].total(), max(by, key=by.__getitem__), layers[day], clusters.get(day, 0))
        for day, by in judged.items()
    ]


def any_undated(connection: Connection, size: int) -> bool:
    return connection.execute(f"{_undated(size)} LIMIT 1").fetchone() is not None


def date_clusters(connection: Connection, size: int) -> None:
    """Note the day on which each cluster became large, once, since it takes a scan of the verdicts."""
    # The keeper is a member too, so its duplicate number `size` is the one that does it.
    connection.execute(f"""
        INSERT INTO large_clusters
        SELECT match, {size:d}, partition FROM verdicts
        WHERE retired IS NULL AND status = 'duplicate' AND match IN ({_undated(size)})
        QUALIFY row_number() OVER (PARTITION BY match ORDER BY partition) = {size:d}
    """)


def grown(connection: Connection, days: Sequence[date], first: Sequence[str] = ()) -> dict[date, list[dict[str, Any]]]:
    """The clusters to which each day added most, after those whose keepers are named `first`."""
    sql = """
        SELECT v.partition, c.id, c.size, count(*) AS added, row_number() OVER (
            PARTITION BY v.partition ORDER BY list_contains($first::VARCHAR[], c.id) DESC, added DESC, c.keeper
        ) AS place
        FROM verdicts v JOIN clusters c ON c.keeper = v.match
        WHERE v.retired IS NULL AND v.status = 'duplicate' AND v.partition BETWEEN $since AND $until
            AND list_contains($days, v.partition)
        GROUP BY v.partition, c.keeper, c.id, c.size
        QUALIFY place <= 10 ORDER BY place
    """
    found: dict[date, list[dict[str, Any]]] = {day: [] for day in days}
    for row in rows(
        connection, sql, {"since": min(days), "until": max(days), "days": list(days), "first": list(first)}
    ):
        found[row["partition"]].append({name: row[name] for name in ("id", "size", "added")})
    return found


def _undated(size: int) -> str:
    dated = f"SELECT keeper FROM large_clusters WHERE size = {size:d}"
    return f"SELECT keeper FROM clusters WHERE size > {size:d} AND keeper NOT IN ({dated})"
