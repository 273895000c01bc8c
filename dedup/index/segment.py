"""A segment is the index of a run of consecutive document numbers: immutable tables, and the layers' signatures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dedup.arrays import Arrays, Pieces
from dedup.compiled import Array
from dedup.config import Bloom
from dedup.index import table
from dedup.index.table import Shape

Sieve = Callable[[Array, Shape], Array]
"""Says which of some postings to keep."""


@dataclass(frozen=True)
class Segment:
    first: int
    count: int
    arrays: Arrays


def layout(segments: Sequence[Segment], name: str) -> Array:
    return np.array([table.describe(s.arrays, name, s.first) for s in segments], np.int64).reshape(-1, 7)


def _table(name: str, runs: Iterator[Array], total: int, shape: Shape, gate: Bloom) -> Pieces:
    parts = table.build(runs, total, shape, gate.capacity, gate.error_rate)
    return ((f"{name}.{part}", array) for part, array in parts)


def build(postings: Mapping[str, Array], shapes: Mapping[str, Shape], gate: Bloom) -> Pieces:
    """The arrays of the tables in `shapes`, from their sorted postings."""
    for name, shape in shapes.items():
        yield from _table(name, iter([postings[name]]), len(postings[name]), shape, gate)


def merge(
    name: str, tables: Sequence[Array], offsets: Sequence[int], shape: Shape, gate: Bloom, keep: Sieve | None
) -> Pieces:
    """The arrays of one table that replaces several, whose places begin at these offsets."""
    runs, total = table.merged(tables, offsets, shape), sum(map(len, tables))
    if keep:
        runs = (run[keep(run, shape)] for run in runs)
        total = sum(int(keep(run, shape).sum()) for run in table.merged(tables, offsets, shape))
    return _table(name, runs, total, shape, gate)


def due(sizes: Sequence[int], fits: Callable[[int], bool], factor: int = 3) -> int:
    """How many of the newest files to merge, or 0. `fits(n)` says whether the newest n may become one.

    A file is merged once those after it are together `factor` times its size. Each byte is then
    rewritten a logarithmic number of times, and as few files stay open, whatever the sizes of the days.
    """
    count, newer = 0, 0
    for n, size in enumerate(reversed(sizes), 1):
        if n > 1 and not fits(n):
            break
        if n > 1 and newer >= factor * size:
            count = n
        newer += size
    return count
