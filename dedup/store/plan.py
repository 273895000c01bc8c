"""From events to entries: give each its number, and slip in the orphans of any keeper that an event ends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup.compiled import Array, kernel
from dedup.engine import Fingerprints
from dedup.store.record import AGAIN, DELETE, EDIT, OWN, PUT, blank, earlier_of
from dedup.store.snapshot import Snapshot
from dedup.text.texts import Texts
from dedup.verdict import DUPLICATE

# Judging orphans that the same batch goes on to replace is quadratic, so past this many they are left to it.
_MOST_DOOMED_ORPHANS = 10


@dataclass
class Events:
    records: Array
    stored: Array
    """The store's newest record for each one's id."""
    ids: pa.LargeStringArray | None = None
    texts: Texts | None = None
    rows: pa.Table | None = None
    """These three have an item for each event, if any event brings its own."""
    fingerprints: Fingerprints | None = None
    """Of `texts`, if they were made ahead."""
    source: str = ""
    """The name of the file that they came from."""
    scores: Array | None = None
    """For events that come with their verdict."""


class Plan(NamedTuple):
    records: Array
    sources: Array
    """Each entry's place among the events, or -1 for an orphan."""
    ended: Array
    """The entry whose verdict each one ends, or 0."""
    orphans: Array
    """The place of the event that each orphan follows, and the two words of its id."""


def no_orphans() -> Array:
    return np.empty((0, 3), np.uint64)


def make_plan(state: Snapshot, events: Events, orphans: Array) -> Plan:
    records, stored, sources = events.records.copy(), events.stored, np.arange(len(events.records))
    if len(orphans):
        again, after = blank(len(orphans)), orphans[:, 0].astype(np.int64) + 1
        again["event"], again["id_low"], again["id_high"] = AGAIN, orphans[:, 1], orphans[:, 2]
        records, sources = np.insert(records, after, again), np.insert(sources, after, -1)
        stored = np.insert(stored, after, state.latest(again))
    ended = np.zeros(len(records), np.int64)
    _number(state.log.next, records, stored, earlier_of(records), ended)
    return Plan(records, sources, ended, orphans)


@kernel
def _number(base: int, records: Array, stored: Array, earlier: Array, ended: Array) -> None:
    for n in range(len(records)):
        record, before = records[n], records[earlier[n]] if earlier[n] >= 0 else stored[n]
        if record.event == PUT:
            record.origin = base + n if record.origin == OWN else record.origin
            record.revised = before.entry > 0 and before.day == record.day
        else:
            record.text, record.url, record.origin = before.text, before.url, before.origin
            record.partition, record.revised = before.partition, before.revised
        if record.event != PUT and record.event != EDIT and record.event != DELETE:
            record.day = before.day
        record.fields = base + n if record.fields == OWN else record.fields if record.fields else before.fields
        record.entry = before.entry if record.event == EDIT else 0 if record.event == DELETE else base + n
        ended[n] = 0 if record.event == EDIT else before.entry


def orphans_of(state: Snapshot, plan: Plan, until: Array) -> Array:
    """The orphans that the plan ought to have, by the verdicts in its records, earliest first for each keeper."""
    base, records = state.log.next, plan.records
    enders = np.flatnonzero(plan.ended)
    if not len(enders):
        return no_orphans()
    older = enders[plan.ended[enders] < base]
    which, numbers = state.members(plan.ended[older])
    own = np.flatnonzero((records["status"] == DUPLICATE) & (until[records["match"]] > 0))
    members = np.concatenate([state.log.records(numbers), records[own]])
    numbers = np.concatenate([numbers, base + own])
    ends = np.concatenate([older[which], until[records["match"][own]].astype(np.int64) - base])

    standing = (until[numbers] == 0) | (until[numbers] > base + ends)
    members, ends = members[standing], ends[standing]
    replaced = np.flatnonzero(np.isin(records["event"], (PUT, DELETE)))[::-1]
    ids, last = np.unique(records["id_low"][replaced], return_index=True)
    if len(ids):
        slot = np.minimum(ids.searchsorted(members["id_low"]), len(ids) - 1)
        doomed = (ids[slot] == members["id_low"]) & (replaced[last[slot]] > ends)
        spared = doomed & (np.bincount(ends[doomed], minlength=len(records))[ends] > _MOST_DOOMED_ORPHANS)
        members, ends = members[~spared], ends[~spared]
    order = np.lexsort((members["origin"], ends))
    follows = np.maximum.accumulate(plan.sources)[ends].astype(np.uint64)
    return np.stack([follows, members["id_low"], members["id_high"]], axis=1)[order]
