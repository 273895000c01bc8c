"""A table maps integer keys to document numbers within one segment.

A posting is one 64-bit word: the key on top, then the document's place in the segment, then any
spare bits that the layer wants at hand. Sorting the words thus sorts by key and then by arrival.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dedup.arrays import Arrays
from dedup.compiled import Array, address, i64, inline, kernel, load32, load64, u64
from dedup.index import bloom, cuckoo

PLACE_BITS = 24
PLACE = (1 << PLACE_BITS) - 1
_POSTINGS_PER_SLOT = 16
_MERGE_POSTINGS = 1 << 20

# The columns of a layout, which tells a kernel where one table of each segment lies in memory.
FIRST, POSTINGS, DIRECTORY, SLOTS, GATE, GATE_WORDS, SIGNATURES = range(7)


class Shape(NamedTuple):
    """How a table is laid out and read."""

    spare_bits: int = 0
    cuckoo: bool = False
    depth: int = 8
    """How many live postings of a key are read."""
    signature_words: int = 0
    max_distance: int = 0
    """With signatures, a posting is a hit only if they differ in no more bits than this."""


@inline
def pack(key: u64, place: int) -> u64:
    return key & ~u64(PLACE) | u64(place)


def pack_all(keys: Array, places: Array) -> Array:
    return keys & ~u64(PLACE) | places.astype(np.uint64)


def key_mask(shape: Shape) -> u64:
    return ~u64((1 << PLACE_BITS + shape.spare_bits) - 1)


def places(postings: Array, shape: Shape) -> Array:
    return (postings >> u64(shape.spare_bits) & u64(PLACE)).view(np.int64)


@inline
def _slot(key: u64, slots: int) -> int:
    return i64((key >> u64(32)) * u64(slots) >> u64(32))


@kernel
def _count(directory: Array, postings: Array, mask: u64) -> None:
    for posting in postings:
        directory[_slot(posting & mask, len(directory) - 1) + 1] += 1


def build(
    runs: Iterable[Array], total: int, shape: Shape, capacity: int, error_rate: float
) -> Iterator[tuple[str, Array]]:
    """The arrays of a table, from consecutive sorted runs of at most `total` postings."""
    keys, mask = min(total, 1 << 64 - PLACE_BITS - shape.spare_bits), key_mask(shape)
    directory = np.zeros(max(1, min(keys, total // _POSTINGS_PER_SLOT)) + 1, np.uint32)
    gate = cuckoo.empty(keys) if shape.cuckoo else bloom.empty(max(keys, capacity), error_rate)
    for run in runs:
        _count(directory, run, mask)
        (cuckoo.add if shape.cuckoo else bloom.add)(gate, run, mask)
        yield "postings", run
    yield "directory", directory.cumsum(dtype=np.uint32)
    yield "gate", gate


def merged(tables: Sequence[Array], offsets: Sequence[int], shape: Shape) -> Iterator[Array]:
    """The postings of neighbouring segments as one sorted sequence, a bounded range of keys at a time."""
    ranges = 1 + sum(map(len, tables)) // _MERGE_POSTINGS
    limits = np.array([(n << 64) // ranges for n in range(1, ranges)], np.uint64) & key_mask(shape)
    pieces = [np.split(table, table.searchsorted(limits)) for table in tables]
    for parts in zip(*pieces, strict=True):
        run = np.concatenate([part + u64(n << shape.spare_bits) for part, n in zip(parts, offsets, strict=True)])
        run.sort(kind="stable")  # which merges the sorted runs that it finds
        yield run


def describe(arrays: Arrays, name: str, first: int) -> list[int]:
    """A table's row in a layout. The tables of a layer, one a shard, share its signatures."""
    postings, directory, gate = (arrays[f"{name}.{part}"] for part in ("postings", "directory", "gate"))
    signatures = arrays.get(f"{name.partition('.')[0]}.signatures", postings)
    where = address(postings), address(directory), len(directory) - 1, address(gate), len(gate), address(signatures)
    return [first, *where]


@inline
def admits(layout: Array, segment: int, key: u64, is_cuckoo: bool) -> bool:
    if is_cuckoo:
        return cuckoo.may_hold(layout[segment, GATE], layout[segment, GATE_WORDS], key)
    return bloom.may_hold(layout[segment, GATE], layout[segment, GATE_WORDS], key)


@inline
def newest(layout: Array, segment: int, key: u64, mask: u64) -> tuple[int, int]:
    """The address of the last posting that is not above a key's, and the lowest address worth reading."""
    slot, postings = layout[segment, DIRECTORY] + 4 * _slot(key, layout[segment, SLOTS]), layout[segment, POSTINGS]
    floor = low = load32(slot)
    high = load32(slot + 4)
    if low < high and load64(postings + 8 * (high - 1)) & mask <= key:
        low = high  # a slot that one key has to itself, as SimHash's have, needs no search
    while low < high:
        middle = (low + high) >> 1
        above = load64(postings + 8 * middle) & mask > key
        low, high = (low, middle) if above else (middle + 1, high)
    return postings + 8 * (low - 1), postings + 8 * floor


@kernel
def _find(layout: Array, keys: Array, below: Array, most: int, found: Array) -> int:
    n, mask = 0, ~u64(PLACE)
    for asked in range(len(keys)):
        key, enough = keys[asked] & mask, n + most
        for segment in range(len(layout) - 1, -1, -1):
            if n < enough and admits(layout, segment, key, False):
                at, floor = newest(layout, segment, key, mask)
                while at >= floor and load64(at) & mask == key and n < enough:
                    number = layout[segment, FIRST] + (load32(at) & PLACE)
                    if n < len(found):
                        found[n, 0], found[n, 1] = asked, number
                    n, at = n + (number < below[asked]), at - 8
    return n


def find(layout: Array, keys: Array, below: Array, most: int = 1 << 32) -> tuple[Array, Array]:
    """In tables of the plain shape, each key's newest postings below a number: which key, and what number."""
    found, keys = np.empty((len(keys), 2), np.int64), np.array(keys, np.uint64)
    while (n := _find(layout, keys, below, most, found)) > len(found):
        found = np.empty((n, 2), np.int64)
    return found[:n, 0], found[:n, 1]
