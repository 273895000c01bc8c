"""Another configuration for a draft: index anew if it must, and judge the end of the log again."""

from collections.abc import Iterator

import numpy as np

from dedup.compiled import Array
from dedup.engine import Engine
from dedup.errors import DedupError
from dedup.parallel import Progress, together
from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS
from dedup.store import events
from dedup.store.block import signatures_of
from dedup.store.draft import Draft
from dedup.store.index import Index
from dedup.store.plan import Events
from dedup.store.record import AGAIN, DELETE, EDIT, PUT
from dedup.store.snapshot import Snapshot
from dedup.textless import WORDS, Textless


def reconfigure(draft: Draft, engine: Engine, start: int, progress: Progress) -> None:
    """Go on under `engine`, which also judges again every event from the entry `start` on."""
    state, before, stop = draft.state, draft.state.engine.config, draft.state.log.next
    config, recipe_changed = (
        engine.config,
        not before.indexes_like(engine.config) or engine.scheme != state.engine.scheme,
    )
    if stop > 1 and config.store.texts != before.store.texts:
        raise DedupError("store.texts is chosen when a store is made. Ingest into a new store to change it.")
    if stop > 1 and not config.store.texts and (recipe_changed or start < stop):
        raise DedupError(
            "This store keeps fingerprints only, so it cannot fingerprint or judge its documents again. "
            "Change thresholds from now on with `dedup config set`, or ingest into a new store."
        )
    if start < stop:
        draft.void, state.voids = (start, stop), np.concatenate([state.voids, [[start, stop]]])
        state.tombstones = state.tombstones[state.tombstones[:, 1] < start]
        state.make_room(1)
    if recipe_changed or config.store.shards < before.store.shards:
        reindex(draft, engine, lambda done: progress(done * stop / (2 * stop - start)))
    else:
        state.index = state.index.resharded(engine, draft.files)
    for numbers in _shares(draft.start, start, stop):
        records = state.log.records(numbers[~draft.start.is_void(numbers)])
        # The other events were consequences, which may or may not follow this time.
        records = records[np.isin(records["event"], (PUT, EDIT, DELETE))]
        records["status"] = records["match"] = 0
        draft.apply(Events(records, state.latest(records)))
        progress(1 - (stop - 1 - numbers[-1]) / (stop - start + stop * draft.reindexed))
    events.restore(draft)


def reindex(draft: Draft, engine: Engine, progress: Progress) -> None:
    """Build the index from the log. Verdicts stay as they are."""
    state, index, draft.reindexed = draft.state, Index(engine), True
    for numbers in _shares(state, 1, state.log.next):
        records, first = state.log.records(numbers), int(numbers[0])
        judged = np.isin(records["event"], (PUT, AGAIN))
        if isinstance(engine, Textless):
            widths = {layer: array.shape[1] for layer, array in signatures_of(state.log.blocks[0]).items()}
            summary = {layer: state.log.signatures(records["origin"], layer, words) for layer, words in widths.items()}
            summary[WORDS][~judged] = 0
            fingerprints = engine.from_summary(summary)
        else:
            texts = state.log.texts(records["origin"])
            texts.sizes *= judged
            fingerprints = engine.fingerprint(texts, records["url"].copy())
        index = index.with_segment(together(index.writers(first, records, fingerprints, draft.files)), draft.files)
        draft.add_fingerprints(first, records, fingerprints.signatures)
        progress(numbers[-1] / state.log.next)
    state.index = index


def _shares(state: Snapshot, start: int, stop: int) -> Iterator[Array]:
    """Runs of entries that are each about a batch."""
    for first in range(start, stop, BATCH_ROWS):
        numbers = np.arange(first, min(first + BATCH_ROWS, stop))
        batches = state.log.sizes(state.log.records(numbers)["origin"]).cumsum() // BATCH_BYTES
        yield from np.split(numbers, np.flatnonzero(np.diff(batches)) + 1)
