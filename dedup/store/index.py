"""The store's index: its segments, each a common file and a file for each shard. All of it derives from the log."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, groupby

import numpy as np

from dedup.arrays import Pieces
from dedup.compiled import Array, u64
from dedup.engine import Engine, Fingerprints
from dedup.index import segment, shards
from dedup.index.segment import Segment, Sieve
from dedup.index.table import PLACE, Shape, pack_all, places
from dedup.parallel import each
from dedup.store.files import Mapped, NewFiles
from dedup.verdict import DUPLICATE, KEPT

COMMON = "common"
IDS, MEMBERS = "ids", "members"
"""Every entry by its id, and every duplicate by its keeper."""
_MOST_BYTES = 1 << 30
WORTH_THREADS = 2000
"""In entries."""


def member_keys(keepers: Array) -> Array:
    # An odd multiplier: a bijection on the key's 40 bits that spreads neighbours apart.
    return keepers.astype(np.uint64) * u64(0x9E3779B97F) << u64(24)


class Index:
    """Immutable."""

    def __init__(self, engine: Engine, files: Iterable[Mapped] = ()) -> None:
        self.engine, self.files = engine, sorted(files, key=lambda mapped: (mapped.file.first, mapped.file.part))
        self._groups = [list(group) for _, group in groupby(self.files, lambda mapped: mapped.file.first)]
        self.segments = [
            Segment(group[0].file.first, group[0].file.count, {n: a for part in group for n, a in part.arrays.items()})
            for group in self._groups
        ]
        self._layouts: dict[str, Array] = {}
        self._shapes: dict[str, dict[str, Shape]] = {COMMON: {IDS: Shape(), MEMBERS: Shape()}}
        for table in engine.tables:
            self._shapes.setdefault(str(table.shard), {})[table.name] = table.shape

    def __reduce__(self) -> tuple[type, tuple[Engine, list[Mapped]]]:
        return Index, (self.engine, self.files)  # layouts are addresses, which mean nothing to another process

    def layout(self, table: str) -> Array:
        if table not in self._layouts:
            self._layouts[table] = segment.layout(self.segments, table)
        return self._layouts[table]

    def writers(
        self, first: int, records: Array, fingerprints: Fingerprints, files: NewFiles
    ) -> list[Callable[[], Mapped]]:
        """For each file of the segment that indexes these entries, the task that writes it."""
        parts = self._shapes.items()
        return [partial(_write, self.engine, first, records, fingerprints, files, *part) for part in parts]

    def with_segment(self, written: Iterable[Mapped], files: NewFiles) -> Index:
        """Add the newest segment, and merge what is due."""
        index = Index(self.engine, [*self.files, *written])
        count = segment.due(index._sizes(), lambda n: index._fits(slice(-n, None)))
        return index._merged(len(index.segments) - count, len(index.segments), files) if count else index

    def compacted(self, files: NewFiles) -> Index:
        """With as few segments as their limits allow."""
        index, start = self, 0
        while start < len(index.segments):
            stop = start + 1
            while stop < len(index.segments) and index._fits(slice(start, stop + 1)):
                stop += 1
            index, start = index._merged(start, stop, files) if stop > start + 1 else index, start + 1
        return index

    def resharded(self, engine: Engine, files: NewFiles) -> Index:
        """For more shards. Only the new ones are written: the keys they take are never asked of the old again."""
        added, index = [], Index(engine)
        for old in self.segments:
            for part in index._shapes.keys() - self._shapes.keys():
                added.append(files.write(part, old.first, old.count, index._moved(old, part, self.engine)))
        return Index(engine, self.files + added)

    def _moved(self, old: Segment, part: str, before: Engine) -> Pieces:
        for name, shape in self._shapes[part].items():
            sources = [table for table in before.tables if table.layer == name.partition(".")[0]]
            taken = []
            for table in sources:
                postings = old.arrays[f"{table.name}.postings"]
                postings = postings[self._owned_by(part)(postings, shape)]
                # A shard may still hold keys that it gave up earlier.
                taken.append(postings[shards.shard_of(postings, shape, len(sources)) == table.shard])
            yield from segment.build({name: np.sort(np.concatenate(taken))}, {name: shape}, self.engine.config.bloom)

    def _owned_by(self, part: str) -> Sieve:
        return lambda postings, shape: shards.shard_of(postings, shape, self.engine.config.store.shards) == int(part)

    def _sizes(self) -> list[int]:
        return [sum(mapped.file.size for mapped in group) for group in self._groups]

    def _fits(self, which: slice) -> bool:
        return sum(self._sizes()[which]) <= _MOST_BYTES and sum(s.count for s in self.segments[which]) <= PLACE

    def _merged(self, start: int, stop: int, files: NewFiles) -> Index:
        old = Index(self.engine, chain(*self._groups[start:stop]))
        worthwhile = sum(s.count for s in old.segments) > WORTH_THREADS
        new = each(partial(old._written_as_one, files), list(self._shapes), worthwhile)
        for mapped in old.files:
            files.discard(mapped.file)
        return Index(self.engine, chain(*self._groups[:start], new, *self._groups[stop:]))

    def _written_as_one(self, files: NewFiles, part: str) -> Mapped:
        return files.write(part, self.segments[0].first, sum(s.count for s in self.segments), self._joined(part))

    def _joined(self, part: str) -> Pieces:
        old, config = self.segments, self.engine.config
        offsets = [s.first - old[0].first for s in old]
        keep = self._owned_by(part) if part != COMMON and config.store.shards > 1 else None
        for name, shape in self._shapes[part].items():
            tables = [s.arrays[f"{name}.postings"] for s in old]
            yield from segment.merge(name, tables, offsets, shape, config.bloom, keep)
        for name in old[0].arrays if part == COMMON else ():
            yield from ((name, s.arrays[name]) for s in old if name.endswith(".signatures"))


def _write(
    engine: Engine,
    first: int,
    records: Array,
    fingerprints: Fingerprints,
    files: NewFiles,
    part: str,
    shapes: dict[str, Shape],
) -> Mapped:
    if part == COMMON:
        duplicates = np.flatnonzero(records["status"] == DUPLICATE)
        tables = {
            IDS: np.sort(pack_all(records["id_low"], np.arange(len(records)))),
            MEMBERS: np.sort(pack_all(member_keys(records["match"][duplicates]), duplicates)),
        }
        checked = [layer.name for layer in engine.layers if layer.shape.signature_words]
    else:
        kept, postings, checked = records["status"] == KEPT, fingerprints.postings, []
        tables = {name: postings[name][kept[places(postings[name], shape)]] for name, shape in shapes.items()}
    signatures = ((f"{name}.signatures", fingerprints.signatures[name]) for name in checked)
    return files.write(part, first, len(records), chain(segment.build(tables, shapes, engine.config.bloom), signatures))
