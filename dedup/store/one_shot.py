"""The store's machinery for a job that leaves no store: a draft over an empty log, in a temporary folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dedup.config import Config
from dedup.layers.minhash import choose_scheme
from dedup.parallel import ahead
from dedup.sources import Batch
from dedup.store.arrivals import Arrivals
from dedup.store.draft import Draft
from dedup.store.index import Index
from dedup.store.log import Log
from dedup.store.snapshot import Snapshot
from dedup.store.storage import throwaway
from dedup.textless import engine_for


@contextmanager
def judged(batches: Iterable[Batch], config: Config) -> Iterator[Draft]:
    """Every row is a document of its own, even where ids repeat."""
    engine = engine_for(config, choose_scheme(config))
    with throwaway(Snapshot(1, Log(), Index(engine))) as draft:
        for events in ahead(Arrivals(engine, None, number_rows=True)(batches)):
            draft.apply(events)
        yield draft
