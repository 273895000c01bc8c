"""The store at one moment, read from its mapped files alone."""

from dataclasses import dataclass, field

import numpy as np

from dedup.alone import judge_alone
from dedup.compiled import Array
from dedup.engine import NO_PAIRS, Engine
from dedup.index.table import find
from dedup.store.files import File
from dedup.store.index import IDS, MEMBERS, Index, member_keys
from dedup.store.log import Log
from dedup.store.record import blank
from dedup.text.texts import Texts
from dedup.verdict import DUPLICATE, EXACT, LAYERS, STATUSES, Verdict

SAME_CONTENT = "same content"


@dataclass
class Snapshot:
    """The engine's Keepers. Once others can see one it never changes; a draft changes a copy."""

    version: int
    log: Log
    index: Index
    tombstones: Array = field(default_factory=NO_PAIRS.copy)
    """An entry, and the one that took its place."""
    voids: Array = field(default_factory=NO_PAIRS.copy)
    """Ranges of entries that a replay has withdrawn."""
    different: Array = field(default_factory=NO_PAIRS.copy)
    """Origins of texts that never match."""
    marks: Array = field(default_factory=NO_PAIRS.copy, init=False)
    """The tombstones of the batch that is being judged."""
    until: Array = field(init=False)

    def __post_init__(self) -> None:
        self.make_room(1)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        """A cluster's workers only search, and `until` is mostly zeros."""
        ended = np.concatenate([self.tombstones, self.marks])
        return _searchable, (self.version, self.index, len(self.until), ended, self.voids)

    @property
    def engine(self) -> Engine:
        return self.index.engine

    @property
    def files(self) -> list[File]:
        return [block.file for block in self.log.blocks] + [mapped.file for mapped in self.index.files]

    def make_room(self, entries: int) -> None:
        """Lay out `until` anew. Pages of it that no tombstone touches take no memory."""
        self.until = np.zeros(self.log.next + entries, np.uint32)
        self.until[self.tombstones[:, 0]] = self.tombstones[:, 1]
        for start, stop in self.voids.tolist():
            self.until[start:stop] = np.arange(start, stop)

    def mark(self, marks: Array) -> None:
        """Let `until` show these tombstones instead of the last ones."""
        self.until[self.marks[:, 0]], self.marks = 0, marks
        self.until[marks[:, 0]] = marks[:, 1]

    def bury(self) -> None:
        """Make the marks last."""
        self.tombstones, self.marks = np.concatenate([self.tombstones, self.marks]), NO_PAIRS

    def layout(self, table: str) -> Array:
        return self.index.layout(table)

    def texts(self, numbers: Array) -> Texts:
        return self.log.texts(self.log.records(numbers)["origin"])

    def ids(self, numbers: Array) -> Texts:
        return self.log.ids(self.log.records(numbers)["origin"])

    def signatures(self, numbers: Array, layer: str, words: int) -> Array:
        return self.log.signatures(self.log.records(numbers)["origin"], layer, words)

    def is_void(self, numbers: Array) -> Array:
        return self.until[numbers] == numbers

    def latest(self, wanted: Array) -> Array:
        """The newest record with the id of each of these, or a blank one."""
        latest, asked, below = blank(len(wanted)), np.arange(len(wanted)), np.full(len(wanted), self.log.next)
        while len(asked):
            which, below = find(self.layout(IDS), wanted["id_low"][asked], below, most=1)
            asked, records = asked[which], self.log.records(below)
            right = _same_id(records, wanted, asked) & ~self.is_void(below)
            latest[asked[right]] = records[right]
            asked, below = asked[~right], below[~right]
        return latest

    def history(self, wanted: Array) -> tuple[Array, Array]:
        """Every entry with the id of each of these records, void ones too: which record, and the entry's number."""
        which, numbers = find(self.layout(IDS), wanted["id_low"], np.full(len(wanted), self.log.next))
        right = _same_id(self.log.records(numbers), wanted, which)
        return which[right], numbers[right]

    def members(self, keepers: Array) -> tuple[Array, Array]:
        """Every duplicate that the keepers ever had: which keeper, and the duplicate's number."""
        return find(self.layout(MEMBERS), member_keys(keepers), np.full(len(keepers), self.log.next))

    def check(self, texts: Texts) -> Verdict:
        """The verdict that one text would get if it arrived now."""
        status, keeper, layer, evidence = judge_alone(self.engine, self.log.next, texts, self)
        if not keeper:
            return Verdict(STATUSES[status])
        origin = self.log.records(np.array([keeper]))["origin"]
        match = self.log.ids(origin).string(0)
        if evidence is None or layer == EXACT:
            return Verdict(STATUSES[status], match, None, LAYERS[layer], 1.0, SAME_CONTENT)
        reason = self.engine.reasons(texts, self.log.texts(origin), evidence).string(0)
        duplicate_of, related_to = (match, None) if status == DUPLICATE else (None, match)
        score = round(evidence["coverage"].item() * 1e4) / 1e4  # as numpy rounds, in a tenth of its time
        return Verdict(STATUSES[status], duplicate_of, related_to, LAYERS[layer], score, reason)


def _searchable(version: int, index: Index, room: int, tombstones: Array, voids: Array) -> Snapshot:
    snapshot = Snapshot(version, Log(), index)
    snapshot.tombstones, snapshot.voids = tombstones, voids
    snapshot.make_room(room)
    return snapshot


def _same_id(records: Array, wanted: Array, which: Array) -> Array:
    return (records["id_low"] == wanted["id_low"][which]) & (records["id_high"] == wanted["id_high"][which])
