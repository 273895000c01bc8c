"""The figures and lists that the dashboard draws.

Reports only read. They hold the catalog for their queries alone, and scan texts in the mapped log, which no writer
waits for.
"""

from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any

import polars as pl

from dedup.review.labels import Labels
from dedup.review.reports import clusters, columns, history, overview
from dedup.review.reports.clusters import Cluster, Kind, Listing, Order
from dedup.review.reports.columns import Split
from dedup.review.reports.history import Revision
from dedup.review.reports.overview import Overview
from dedup.review.tuning import Tuning
from dedup.store.storage import Storage

# Most labels change no verdict, and so no generation.
_LABELS = "SELECT count(*), max(created), (SELECT sum(hash(samples)) FROM samples) FROM labels"


class Reports:
    """`first` and `last` are partitions, both included. A result is kept until the store's next commit."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._results = lru_cache(32)(lambda generation, report, *arguments: report(storage, *arguments))

    def span(self) -> tuple[date, date] | None:
        """The first and the last partition, if the store has documents."""
        return self._cached(overview.span)

    def overview(self, first: date = date.min, last: date = date.max) -> Overview:
        return self._cached(overview.overview, first, last)

    def columns(self) -> list[str]:
        """The user's own columns that documents can be split by."""
        return self._cached(columns.names)

    def split(self, column: str, first: date = date.min, last: date = date.max) -> Split:
        return self._cached(columns.split, column, first, last)

    def clusters(self, order: Order = "size", search: str = "", most: int = 200) -> Listing:
        """With `search`, those that have it in any id or text. A document without duplicates then counts as one."""
        return self._cached(clusters.listing, order, search.strip(), most)

    def sizes(self) -> pl.DataFrame:
        """How many `clusters` have from `low` to `high` documents."""
        return self._cached(clusters.sizes)

    def cluster(self, id: str, kind: Kind = "all", skip: int = 0, most: int = 10) -> Cluster:
        """The cluster that a document is in, with a page of its members."""
        return clusters.cluster(self._storage, id.strip(), kind, skip, most)

    def history(self) -> list[Revision]:
        """Newest first."""
        return self._cached(history.history)

    def tuning(self, semantic: bool = False) -> Tuning:
        """`Labels.tune`, worked out again only once the labels have changed."""
        return self._cached(_tuned, semantic, str(self._storage.catalog.query(_LABELS)))

    def _cached[T](self, report: Callable[..., T], *arguments: Any) -> T:
        result: T = self._results(self._storage.catalog.generation(), report, *arguments)
        return result


def _tuned(storage: Storage, semantic: bool, _labels: str) -> Tuning:
    return Labels(storage).tune(semantic)
