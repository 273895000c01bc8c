"""What can happen to documents: they arrive, are deleted, are called different, or are merged by meaning."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import numpy as np

from dedup.compiled import Array
from dedup.errors import DedupError
from dedup.parallel import ahead
from dedup.sources import Batch, Reading
from dedup.sources.batch import BATCH_ROWS
from dedup.store.admission import Admission
from dedup.store.arrivals import Arrivals, day_number
from dedup.store.catalog import Catalog
from dedup.store.draft import Draft
from dedup.store.plan import Events
from dedup.store.record import AGAIN, DELETE, MERGE, blank, earlier_of
from dedup.verdict import DUPLICATE, KEPT


def ingest(
    draft: Draft, batches: Iterable[Batch], partition: date | None, force: bool, seen: list[Array] | None
) -> Array:
    """Returns how many rows were of each of Admission's kinds. `seen` collects each row's origin and day."""
    arrivals, admission = Arrivals(draft.state.engine, partition, draft.watch), Admission(force)
    if seen is not None and not partition:
        batches = map(_all_dated, batches)
    for arrived in ahead(arrivals(batches)):
        events = admission.admit(draft.state, arrived)
        arrivals.look_ahead = events is arrived
        draft.apply(events)
        if seen is not None:
            seen.append(np.stack([arrived.stored["origin"], arrived.records["day"]], axis=1).astype(np.int64))
    admission.finish()
    return admission.counts


def refuse_unsafe_replace(files: Sequence[Path], reading: Reading) -> None:
    """A row that went missing by accident would pass for one that was taken out."""
    if reading.skip_bad:
        raise DedupError("--replace would delete the documents of the rows that --skip-bad sets aside. Leave one out.")
    if blank := [path for path in files if not path.stat().st_size]:
        raise DedupError(f"{blank[0]} is empty, so --replace would delete all it held. Fetch it again, or remove it.")


def _all_dated(batch: Batch) -> Batch:
    if batch.days is not None and batch.days.null_count:
        raise DedupError("A row has no date, so --replace cannot tell its day. Fill it in, or pass --partition.")
    return batch


def delete_unseen(draft: Draft, catalog: Catalog, partition: date | None, seen: list[Array]) -> int:
    """Delete the stored documents of the partitions read that were not among the rows, nor sent on a later day."""
    origins, days = np.concatenate(seen).T
    wanted = [day_number(partition)] if partition else np.unique(days).tolist()
    with catalog.read() as connection:
        sql = "SELECT origin FROM verdicts WHERE retired IS NULL AND list_contains(?, partition - DATE '1970-01-01')"
        stored = connection.execute(sql, [wanted]).fetchnumpy()["origin"]
    latest = draft.state.latest(draft.state.log.records(np.setdiff1d(stored, origins)))
    missing = latest[np.isin(latest["day"], wanted)]
    return delete(draft, missing, None)[0]


def deletion_day(catalog: Catalog) -> int:
    """Late enough that a re-run of a past day is stale, and early enough that the next day may send it again."""
    newest = catalog.query("SELECT max(partition) AS day FROM counts")[0]["day"] or date.today()
    return min(day_number(date.today()), day_number(newest) + 1)


def delete(draft: Draft, ids: Array, day: int | None) -> tuple[int, int]:
    """Returns how many of these records' ids had a document, and how many had none.

    Rows from before `day` cannot bring them back. Without one any can, as the files that still have them should.
    """
    ids, count, today = ids[earlier_of(ids) < 0], 0, day_number(date.today())
    for start in range(0, len(ids), 16 * BATCH_ROWS):
        share = slice(start, start + 16 * BATCH_ROWS)
        stored = draft.state.latest(ids[share])
        alive = stored["entry"] > 0
        events = _events(DELETE, stored[alive])
        # Nor can the day that last sent it, unless that is today: then it is sent again.
        own = stored["day"][alive]
        events.records["day"] = np.iinfo(np.int32).min if day is None else np.maximum(day, own + (own != today))
        draft.apply(events)
        count += int(alive.sum())
    return count, len(ids) - count


def restore(draft: Draft) -> int:
    """Judge again each duplicate that an analyst has called different from its keeper."""
    state = draft.state
    pairs = np.concatenate([state.different, state.different[:, ::-1]])
    latest = state.latest(state.log.records(pairs[:, 0]))
    verdicts = state.log.records(latest["entry"])
    wrong = (verdicts["status"] == DUPLICATE) & (verdicts["origin"] == pairs[:, 0])
    wrong &= state.log.records(verdicts["match"])["origin"] == pairs[:, 1]
    _, once = np.unique(latest["origin"][wrong], return_index=True)
    judge_again(draft, latest[wrong][once])
    return len(once)


def judge_again(draft: Draft, stored: Array) -> None:
    """Judge the documents of these current records as if they arrived now."""
    draft.apply(_events(AGAIN, stored))


def merge(draft: Draft, numbers: Array, keepers: Array, scores: Array) -> int:
    """Make kept documents, with their duplicates, duplicates of other kept ones. Returns how many moved.

    No number may be among the keepers. A cluster stays if a label sets any member apart from the new keeper.
    """
    state = draft.state
    which, members = state.members(numbers)
    standing = state.until[members] == 0
    # Members first, so that none is an orphan when its keeper goes.
    which, entries = (
        np.concatenate([which[standing], np.arange(len(numbers))]),
        np.concatenate([members[standing], numbers]),
    )
    records, targets = state.log.records(entries), state.log.records(keepers)
    allowed = (state.until[numbers] == 0) & (state.until[keepers] == 0) & (targets["status"] == KEPT)
    pairs = np.sort(np.stack([records["origin"], targets["origin"][which]], axis=1).astype(np.int64), axis=1)
    allowed[which[np.isin(pairs @ [1 << 32, 1], np.sort(state.different, axis=1) @ [1 << 32, 1])]] = False
    moving = allowed[which]
    events = _events(MERGE, state.latest(records[moving]))
    events.records["match"], events.scores = keepers[which[moving]], scores[which[moving]]
    draft.apply(events)
    return len(events.records)


def _events(event: int, stored: Array) -> Events:
    records = blank(len(stored))
    records["event"], records["id_low"], records["id_high"] = event, stored["id_low"], stored["id_high"]
    return Events(records, stored)
