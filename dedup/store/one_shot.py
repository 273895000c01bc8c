"""The store's machinery for a job that leaves no store: a draft over an empty log, in a temporary folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dedup.cluster import batches_on
from dedup.config import Config
from dedup.layers.minhash import choose_scheme
from dedup.parallel import Progress, ahead
from dedup.sources import Reading
from dedup.store.arrivals import Arrivals
from dedup.store.draft import Draft
from dedup.store.files import SCRATCH
from dedup.store.index import Index
from dedup.store.log import Log
from dedup.store.snapshot import Snapshot
from dedup.store.storage import throwaway
from dedup.textless import engine_for


@contextmanager
def judged(source: Any, reading: Reading, config: Config, scheduler: str | None, progress: Progress) -> Iterator[Draft]:
    """Every row is a document of its own, even where ids repeat."""
    engine = engine_for(config, choose_scheme(config))
    with throwaway(Snapshot(1, Log(), Index(engine))) as draft:
        with batches_on(scheduler, draft.files.root / SCRATCH, source, reading, progress) as batches:
            for events in ahead(Arrivals(engine, None, draft.watch, number_rows=True)(batches)):
                draft.apply(events)
        yield draft
