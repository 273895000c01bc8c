"""Clusters: a ranked list, a search, and one of them in full."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from dedup.compiled import Array
from dedup.errors import DedupError
from dedup.parallel import each
from dedup.store.arrivals import id_records
from dedup.store.block import Block
from dedup.store.catalog import rows
from dedup.store.log import Log
from dedup.store.storage import Storage

Order = Literal["size", "growth"]
Kind = Literal["all", "duplicates", "related"]
GROWTH_DAYS = 7
_OPENING_CHARACTERS = 200
_LONGEST_SEARCH = 500

_KEEPER = "if(status = 'duplicate', match, number)"
_EVERY = "SELECT keeper, size, false AS named FROM clusters"
# A document whose very id was asked for comes first, however many texts mention it.
_FOUND = f"""
    SELECT keeper, coalesce(size, 1) AS size, named FROM (
        SELECT {_KEEPER} AS keeper, bool_or(id = $search) AS named FROM verdicts
        WHERE retired IS NULL AND origin IN (FROM found) GROUP BY ALL
    ) LEFT JOIN clusters USING (keeper)
"""
_LISTING = f"""
    WITH
        recent AS (
            SELECT match AS keeper, count(*) AS growth FROM verdicts
            WHERE retired IS NULL AND status = 'duplicate'
                AND partition > (SELECT max(partition) FROM counts) - {GROWTH_DAYS}
            GROUP BY match
        ),
        ranked AS (
            SELECT keeper, size, coalesce(growth, 0) AS growth, named, count(*) OVER () AS total
            FROM ({{wanted}}) LEFT JOIN recent USING (keeper) ORDER BY {{order}} LIMIT {{most:d}}
        )
    SELECT id, size, growth, partition, origin, total
    FROM ranked JOIN verdicts ON number = keeper WHERE retired IS NULL ORDER BY {{order}}
"""
_ORDERS = {"size": "size DESC, growth DESC", "growth": "growth DESC, size DESC"}

# Ranges that double, since a few clusters are thousands of times the usual size: 2, 3-4, 5-8 and so on.
_SIZES = """
    WITH counted AS (SELECT ceil(log2(size))::BIGINT AS power, count(*) AS clusters FROM clusters GROUP BY ALL)
    SELECT (1 << power - 1) + 1 AS low, 1 << power AS high, coalesce(clusters, 0) AS clusters
    FROM (SELECT unnest(range(1, max(power) + 1)) AS power FROM counted) LEFT JOIN counted USING (power) ORDER BY low
"""

_COLUMNS = "id, partition, status, related_to, layer, score, reason, origin"
_MEMBERS = "FROM documents WHERE (duplicate_of = $id OR related_to = $id)"
_KINDS = {"all": "true", "duplicates": "status = 'duplicate'", "related": "status = 'kept'"}


@dataclass(frozen=True)
class Listing:
    clusters: pl.DataFrame
    """id, size, growth (duplicates in the store's last GROWTH_DAYS days), partition and the keeper's `opening`."""
    count: int
    """How many there are in all."""


@dataclass(frozen=True)
class Cluster:
    """A document has id, partition, status, related_to, layer, score, reason and text."""

    keeper: dict[str, Any]
    members: list[dict[str, Any]]
    """A page of them, in order of arrival, except that the one which was asked for leads."""
    days: pl.DataFrame
    """The `duplicates` and `related` documents of each `partition`."""


def listing(storage: Storage, order: Order, search: str, most: int) -> Listing:
    sql = _LISTING.format(wanted=_FOUND if search else _EVERY, order=f"named DESC, {_ORDERS[order]}, keeper", most=most)
    found = pl.DataFrame({"origin": _containing(storage.snapshot().log, search)}) if search else None
    with storage.catalog.read() as connection:
        if found is not None:
            connection.register("found", found)
        ranked = connection.sql(sql, params={"search": search} if search else None).pl()
        log = storage.snapshot_in(connection).log
    texts = pl.Series(log.texts(ranked["origin"].to_numpy()).to_arrow())
    opening = texts.str.head(_OPENING_CHARACTERS).str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
    return Listing(
        ranked.drop("origin", "total").with_columns(opening=opening), ranked["total"][0] if len(ranked) else 0
    )


def _containing(log: Log, search: str) -> Array:
    """The entries whose id or text has these words, whatever their case and the space between them."""
    if len(search) > _LONGEST_SEARCH:
        raise DedupError(f"The search is over {_LONGEST_SEARCH} characters long. Search for a part of it.")
    pattern = "(?i)" + r"\s+".join(map(pl.escape_regex, search.split()))

    def within(block: Block) -> Array:
        ids, texts = (pl.Series(own.to_arrow()).str.contains(pattern) for own in (block.ids, block.texts))
        return block.first + (ids | texts).arg_true().to_numpy()

    return np.concatenate([np.empty(0, np.uint32), *each(within, log.blocks)])


def sizes(storage: Storage) -> pl.DataFrame:
    with storage.catalog.read() as connection:
        return connection.sql(_SIZES).pl()


def cluster(storage: Storage, id: str, kind: Kind, skip: int, most: int) -> Cluster:
    with storage.catalog.read() as connection:
        state = storage.snapshot_in(connection)
        entry = state.latest(id_records(id))["entry"][0]
        number = f"SELECT {_KEEPER} FROM documents WHERE number = {entry:d}"
        if not (documents := rows(connection, f"SELECT {_COLUMNS} FROM documents WHERE number = ({number})")):
            raise DedupError(f"The document {id!r} is not in the store. It may have been deleted: search for its text.")
        keeper = {"id": documents[0]["id"]}
        page = f"ORDER BY number = {entry:d} DESC, number LIMIT {most:d} OFFSET {skip:d}"
        documents += rows(connection, f"SELECT {_COLUMNS} {_MEMBERS} AND {_KINDS[kind]} {page}", keeper)
        counts = "count(duplicate_of) AS duplicates, count(related_to) AS related"
        days = connection.sql(f"SELECT partition, {counts} {_MEMBERS} GROUP BY 1 ORDER BY 1", params=keeper).pl()
    texts = state.log.texts(np.array([document.pop("origin") for document in documents])).to_arrow().to_pylist()
    documents = [document | {"text": text} for document, text in zip(documents, texts, strict=True)]
    return Cluster(documents[0], documents[1:], days)
