"""The nightly pass: embed what is new, match it against what came before, and commit the links and drops."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dedup.arrays import to_arrow
from dedup.compiled import Array
from dedup.config import Config
from dedup.errors import DedupError, writing_to
from dedup.parallel import Progress, no_progress
from dedup.semantic import embedder, supply
from dedup.semantic.choice import Chooser, keepers_apart
from dedup.semantic.ledger import Ledger, kept_documents
from dedup.semantic.matching import matches
from dedup.semantic.space import Space, sole_use
from dedup.sources.batch import BATCH_ROWS
from dedup.store import events
from dedup.store.catalog import Connection, value
from dedup.store.snapshot import Snapshot
from dedup.store.storage import Storage

_EMBEDDING_SHARE = 0.9
_LOOSE_LINKS = """
    links WHERE origin NOT IN (SELECT origin FROM verdicts WHERE retired IS NULL AND status = 'kept')
    OR match_origin NOT IN (SELECT origin FROM verdicts WHERE retired IS NULL AND status = 'kept')
"""


@dataclass(frozen=True)
class Night:
    documents: int
    """Kept documents when the pass began."""
    embedded: int
    without_vector: int
    """Those that have none in `semantic.column`."""
    searched: int
    """Those that were new, or whose link, labels or settings had changed."""
    linked: int
    """New links, apart from those that a lexical link hides."""
    dropped: int
    """Documents that became duplicates of another keeper, with the duplicates that they had."""
    seconds: float


class _Overtaken(Exception):
    """The settings changed while the pass was working."""


def run(storage: Storage, progress: Progress = no_progress) -> Night:
    """Other writers wait only for the commit at the end. Vectors are saved as they come, so a kill loses little."""
    embedder.require()
    began = time.perf_counter()
    with writing_to(storage.root, "Check the free space and permissions."), sole_use(storage):
        while True:
            with suppress(_Overtaken):
                return Night(*_pass(storage, progress), time.perf_counter() - began)


def _pass(storage: Storage, progress: Progress) -> tuple[int, int, int, int, int, int]:
    with storage.catalog.read() as connection:
        state = storage.snapshot_in(connection)
        config = state.engine.config
        before, loose = kept_documents(connection, config), value(connection, f"SELECT count(*) FROM {_LOOSE_LINKS}")
    if not config.store.texts:
        raise DedupError(
            "This store keeps fingerprints only, and the semantic layer needs the texts. "
            "Ingest into a new store with store.texts=true."
        )
    settings, space = config.semantic, Space.of(storage, config.semantic)
    fill, source = (supply.from_column, settings.column) if settings.column else (supply.from_model, settings.model)
    embedded = fill(space, state.log, before["key"], source, lambda done: progress(_EMBEDDING_SHARE * done))

    usable, ledger = space.holds(before["key"]), Ledger(space, config, keepers_apart(state))
    kept = before[usable]
    pending = ledger.pending(kept)
    keepers, scores = _match(
        state, ledger, kept, pending, lambda done: progress(1 - (1 - _EMBEDDING_SHARE) * (1 - done))
    )

    after, dropping = before.copy(), keepers > 0
    after[usable], after["link"][~usable], after["score"][~usable] = kept, 0, 0
    changed = after[(after["link"] != before["link"]) | (after["score"] != before["score"])]
    dropped = 0
    if len(changed) or dropping.any() or loose:
        dropped = _commit(storage, config, changed, kept["number"][dropping], keepers[dropping], scores[dropping])
    if pending.any():
        ledger.settle(kept[~dropping])
    linked = np.count_nonzero(changed["link"] * ~changed["lexical"])
    return len(before), embedded, len(before) - len(kept), int(pending.sum()), int(linked), dropped


def _match(state: Snapshot, ledger: Ledger, kept: Array, pending: Array, progress: Progress) -> tuple[Array, Array]:
    """Write the pending documents' links into `kept`. Returns the keeper and the cosine of each that is dropped."""
    keepers, scores = np.zeros(len(kept), np.uint32), np.zeros(len(kept))
    if not pending.any():
        return keepers, scores
    from dedup.semantic.index import index_for  # FAISS, which a night with nothing new need not load

    space, config, keys = ledger.space, ledger.config, kept["key"].copy()
    kept["link"][pending] = kept["score"][pending] = 0
    choose, index = Chooser(state, config, kept, ledger.apart), index_for(space, keys)
    for place, match in matches(space, index, keys, pending, config.semantic.threshold, choose, progress):
        if match.drop:
            keepers[place], scores[place] = kept["number"][match.keeper], match.score
        else:
            kept["link"][place], kept["score"][place] = kept["origin"][match.keeper], match.score
    return keepers, scores


def _commit(storage: Storage, config: Config, changed: Array, numbers: Array, keepers: Array, scores: Array) -> int:
    """What was deleted, updated or labelled since the pass began is left out, and the next pass sees to it."""
    with storage.drafting() as draft:
        state, dropped = draft.state, 0
        if not state.engine.config.judges_like(config):
            raise _Overtaken
        for start in range(0, len(numbers), BATCH_ROWS):
            share = slice(start, start + BATCH_ROWS)
            dropped += events.merge(draft, numbers[share], keepers[share], scores[share])
        columns = {name: to_arrow(changed[name]) for name in ("origin", "link", "score")}
        found = pa.table(columns | {"id": state.log.ids(changed["link"]).to_arrow()})

        def relink(connection: Connection) -> None:
            connection.register("found", found)
            connection.execute(f"""
                DELETE FROM links WHERE origin IN (SELECT origin FROM found);
                INSERT INTO links SELECT origin, link, id, score, {state.version:d} FROM found
                ANTI JOIN (FROM different UNION SELECT origin_b, origin_a FROM different) d
                ON origin = d.origin_a AND link = d.origin_b
                WHERE link > 0;
                DELETE FROM {_LOOSE_LINKS};
            """)

        storage.commit(draft, "semantic", relink)
        return dropped
