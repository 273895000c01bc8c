"""What each arriving row is to the store: a new document, an update, new columns, a retry, or stale."""

import numpy as np

from dedup.arrays import to_arrow
from dedup.compiled import Array, kernel
from dedup.engine import texts_of
from dedup.errors import DedupError
from dedup.store import fields
from dedup.store.plan import Events
from dedup.store.record import EDIT, earlier_of
from dedup.store.snapshot import Snapshot

NEW, UPDATED, EDITED, SEEN_LATER, UNCHANGED, STALE = range(6)
SUSPECT_IDS = 10

# The columns of an id's state after a row. HOLDER is the row that brought its text, or -1 for the store.
_KNOWN, _ALIVE, _TEXT, _DAY, _FIELDS, _HOLDER = range(6)


class Admission:
    def __init__(self, force: bool) -> None:
        self.force, self.counts = force, np.zeros(STALE + 1, np.int64)
        self._ids: dict[str, Array] = {}
        """For each file, how many of its ids were seen before, and how many of those with an unrelated text."""

    def admit(self, state: Snapshot, events: Events) -> Events:
        """The events that change something."""
        assert events.rows is not None and events.ids is not None and events.texts is not None
        records, stored = events.records, state.latest(events.records)
        events.stored, earlier = stored, earlier_of(records)
        if not (stored["event"].any() or (earlier >= 0).any()):
            self.counts[NEW] += len(records)
            return events
        digests = np.stack([fields.digests(events.rows), fields.stored_digests(state.log, stored["fields"])])
        kinds, states = np.empty(len(records), np.int64), np.empty((len(records), 6), np.int64)
        _classify(records, stored, earlier, digests.view(np.int64), self.force, states, kinds)
        self.counts += np.bincount(kinds, minlength=len(self.counts))
        if not self.force:
            holders = np.where(earlier >= 0, states[earlier, _HOLDER], -1)
            self._watch_ids(state, events, kinds, holders, (stored["event"] > 0) | (earlier >= 0))

        same_text = (kinds == EDITED) | (kinds == SEEN_LATER)
        records["event"][same_text], records["fields"][kinds == SEEN_LATER] = EDIT, 0
        places = np.flatnonzero(kinds < UNCHANGED)
        rows = to_arrow(places)
        return Events(
            records[places], stored[places], events.ids.take(rows), events.texts[places], events.rows.take(rows)
        )

    def finish(self) -> None:
        """Each file is weighed alone too, since files that are only sent again would water its share down."""
        for met, strangers in [*self._ids.values(), sum(self._ids.values(), np.zeros(2, np.int64))]:
            if strangers >= SUSPECT_IDS and 2 * strangers > met:
                raise DedupError(
                    f"{strangers:,} of the {met:,} ids that were seen before now have unrelated text or none, so ids "
                    "probably restart in each file. Nothing was stored. Pass --id none to have ids made, or --update "
                    "if these are real updates."
                )

    def _watch_ids(self, state: Snapshot, events: Events, kinds: Array, holders: Array, known: Array) -> None:
        assert events.texts is not None
        places = np.flatnonzero((kinds == UPDATED) | (kinds == STALE))
        # A text that the id has had before belongs to it, however unlike the present one it is.
        changed = events.records[places]
        past = state.log.records(state.history(changed[earlier_of(changed) < 0])[1])
        places = places[~np.isin(changed["id_high"] + changed["text"], past["id_high"] + past["text"])]
        base = state.log.next
        origins = np.where(holders[places] < 0, events.stored["origin"][places], base + holders[places])
        new, old = events.texts[places], texts_of(origins, base, events.texts, state.log.texts)
        counts = self._ids.setdefault(events.source, np.zeros(2, np.int64))
        counts += (known & (kinds != NEW)).sum(), state.engine.unrelated(new, old, origins, state).sum()


@kernel
def _classify(
    records: Array, stored: Array, earlier: Array, digests: Array, force: bool, states: Array, kinds: Array
) -> None:
    # Rows that revise one another and end as the store stands are a retry. `kinds` holds each id's last row meanwhile.
    kinds[:] = -1
    for n in range(len(records) - 1, -1, -1):
        kinds[n] = n if kinds[n] < 0 else kinds[n]
        if earlier[n] >= 0:
            kinds[earlier[n]] = kinds[n]
    for n in range(len(records)):
        record, was, state, last = records[n], stored[n], states[n], records[kinds[n]]
        if earlier[n] >= 0:
            for column in range(len(state)):
                state[column] = states[earlier[n], column]
        else:
            state[_KNOWN], state[_ALIVE], state[_TEXT] = was.event > 0, was.entry > 0, np.int64(was.text)
            state[_DAY], state[_FIELDS], state[_HOLDER] = was.day, digests[1, n], -1
        same = state[_ALIVE] and state[_TEXT] == np.int64(record.text)
        old = state[_KNOWN] and record.day < state[_DAY] and not force
        retry = was.entry > 0 and was.revised and last.text == was.text and last.day == record.day == was.day
        if (retry and not same and state[_HOLDER] < 0) or (same and old):
            kind = UNCHANGED
        elif same:
            kind = EDITED if state[_FIELDS] != digests[0, n] else SEEN_LATER if record.day > state[_DAY] else UNCHANGED
        else:
            kind = STALE if old else UPDATED if state[_ALIVE] else NEW
        if kind < UNCHANGED:
            state[_KNOWN], state[_ALIVE], state[_TEXT] = 1, 1, np.int64(record.text)
            state[_DAY], state[_FIELDS], state[_HOLDER] = record.day, digests[0, n], state[_HOLDER] if same else n
        kinds[n] = kind
