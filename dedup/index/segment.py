"""A segment is the index of a run of consecutive document numbers: one immutable table for each layer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dedup.arrays import Arrays, Pieces
from dedup.compiled import Array
from dedup.config import Bloom
from dedup.index import table
from dedup.index.table import Shape


@dataclass(frozen=True)
class Segment:
    first: int
    count: int
    arrays: Arrays

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    def signatures(self, name: str) -> Array:
        return self.arrays[f"{name}.signatures"].reshape(self.count, -1)


def layout(segments: Sequence[Segment], name: str) -> Array:
    return np.array([table.describe(s.arrays, name, s.first) for s in segments], np.int64).reshape(-1, 7)


def _table(name: str, runs: Iterator[Array], total: int, shape: Shape, gate: Bloom) -> Pieces:
    return ((f"{name}.{part}", array) for part, array in table.build(runs, total, shape, gate.capacity, gate.error_rate))


def build(tables: Mapping[str, tuple[Array, Array]], shapes: Mapping[str, Shape], gate: Bloom) -> Pieces:
    """The arrays of a segment, from each table's sorted postings and its signatures."""
    for name, (postings, signatures) in tables.items():
        yield from _table(name, iter([postings]), len(postings), shapes[name], gate)
        yield f"{name}.signatures", signatures.reshape(-1)


def merge(segments: Sequence[Segment], shapes: Mapping[str, Shape], gate: Bloom) -> Pieces:
    """The arrays of one segment that replaces these neighbours."""
    offsets = [segment.first - segments[0].first for segment in segments]
    for name, shape in shapes.items():
        postings = [segment.arrays[f"{name}.postings"] for segment in segments]
        yield from _table(name, table.merged(postings, offsets, shape), sum(map(len, postings)), shape, gate)
        yield from ((f"{name}.signatures", segment.arrays[f"{name}.signatures"]) for segment in segments)


def due(sizes: Sequence[int], fits: Callable[[int], bool], factor: int = 3) -> int:
    """How many of the newest files to merge, or 0. `fits(n)` says whether the newest n may become one.

    A file is merged once those after it are together `factor` times its size. Each byte is then
    rewritten a logarithmic number of times, and as few files stay open, whatever the sizes of the days.
    """
    count, newer = 0, 0
    for n, size in enumerate(reversed(sizes), 1):
        if n > 1 and not fits(n):
            break
        if newer >= factor * size:
            count = n
        newer += size
    return count
