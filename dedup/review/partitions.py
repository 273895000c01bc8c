"""What a pipeline reports about each day, from the catalog alone."""

from dataclasses import dataclass
from datetime import date

from dedup.store import versions
from dedup.store.catalog import Catalog, rows, value


@dataclass(frozen=True)
class Summary:
    """A partition as it stands, over all the commits that touched it."""

    documents: int
    empty: int
    fingerprints: int
    duplicates: dict[str, int]
    """By layer."""
    clusters: int
    """Those with a duplicate on this day, like the two below."""
    large_clusters: int
    largest_cluster: int
    config_version: int


def summary(catalog: Catalog, day: date) -> Summary:
    own = f"partition = DATE '{day}'"
    live = f"(FROM verdicts WHERE {own} AND retired IS NULL)"
    with catalog.read() as connection:
        version = versions.current(connection)
        counts = connection.execute(f"SELECT status, layer, sum(documents) FROM counts WHERE {own} GROUP BY ALL")
        statuses = {layer or status: count for status, layer, count in counts.fetchall()}
        (clusters,) = rows(
            connection,
            f"""
            SELECT
                count(*) AS clusters, coalesce(max(size), 0) AS largest_cluster,
                count(*) FILTER (size > {version.config.monitor.large_cluster:d}) AS large_clusters
            FROM clusters
            WHERE keeper IN (SELECT match FROM {live} WHERE status = 'duplicate')
            """,
        )
        fingerprints = value(connection, f"SELECT count(*) FROM fingerprints SEMI JOIN {live} USING (origin)")
    documents, empty, _ = sum(statuses.values()), statuses.pop("empty", 0), statuses.pop("kept", 0)
    return Summary(documents, empty, fingerprints, statuses, config_version=version.version, **clusters)


def kept_digests(catalog: Catalog) -> tuple[int, dict[str, str]]:
    """The last change, and for each day a value that changes whenever one of its kept rows does.

    The change feed is not enough: a row also changes when it gains a link, or loses one that quoted a deleted text.
    """
    with catalog.read() as connection:
        digests = connection.execute("""
            SELECT
                partition::VARCHAR,
                hash(bit_xor(hash(number, fields, bytes, match, score)), (SELECT min(created) FROM versions))::VARCHAR
            FROM documents WHERE status = 'kept' GROUP BY partition
        """).fetchall()
        return value(connection, "SELECT count(*) FROM changes"), dict(digests)


def state(catalog: Catalog) -> tuple[str, int]:
    """When the store was made, which tells it from any other, and its last change."""
    (row,) = catalog.query("SELECT min(created)::VARCHAR AS made, (SELECT count(*) FROM changes) AS last FROM versions")
    return row["made"], row["last"]


def kept_counts(catalog: Catalog) -> dict[str, int]:
    found = catalog.query("SELECT partition::VARCHAR AS day, documents - duplicates - empty AS kept FROM partitions")
    return {row["day"]: row["kept"] for row in found}
