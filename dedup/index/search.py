"""Look a batch's keys up among the stored keepers and among the batch's own earlier documents."""

from typing import NamedTuple

import numpy as np

from dedup.compiled import Array, address, i64, inline, kernel, load64, popcount, prefetch, u64
from dedup.index.table import FIRST, PLACE, PLACE_BITS, SIGNATURES, Shape, admits, newest

# Newest first: copies follow their source closely, and boilerplate keys never stop growing.
MOST_HITS = 16
_LEAP = 1024

# The columns of a lead: a key of one document that an earlier document has too. FLOOR and CEILING
# bound the batch's earlier postings of the key, and HITS_FROM and HITS_TO its hits in the store.
DOCUMENT, TABLE, FLOOR, CEILING, HITS_FROM, HITS_TO = range(6)
# The columns of a hit: the keeper's number, and how many live postings were read before it.
KEEPER, DEPTH = range(2)


class Found(NamedTuple):
    leads: Array
    hits: Array


@inline
def is_live(until: Array, keeper: int, number: int) -> bool:
    """Whether a keeper still stands when the document of that number arrives."""
    return until[u64(keeper)] == 0 or until[u64(keeper)] > number


@inline
def is_near(words: int, max_distance: int, ours: int, place: int, theirs: int, other: int) -> bool:
    distance = 0
    for word in range(words):
        distance += popcount(load64(ours + 8 * (place * words + word)) ^ load64(theirs + 8 * (other * words + word)))
    return distance <= max_distance


@inline
def _eight_far(last: int, probe: u64, mask: u64, spare: u64, shape: Shape) -> bool:
    """Whether the eight postings up to an address have the probe's key, and spare bits that rule them all out."""
    nearest = 64
    for n in range(8):
        nearest = min(nearest, popcount((load64(last - 8 * n) ^ probe) & spare))
    return nearest > shape.max_distance and load64(last - 56) & mask == probe & mask


@inline
def stored_hits(
    layout: Array,
    until: Array,
    base: int,
    probe: u64,
    signatures: int,
    shape: Shape,
    ahead: int,
    hits: Array,
    first: int,
) -> int:
    """Write the newest live keepers that have a probe's key from the row `first` on, and return the next row.

    At most `ahead` postings of the batch come before the store's.
    """
    shift = u64(shape.spare_bits)
    spare, mask = (u64(1) << shift) - u64(1), ~((u64(1) << u64(PLACE_BITS) + shift) - u64(1))
    key, place = probe & mask, i64(probe >> shift) & PLACE
    # Only live postings count toward the depth, but asking costs a cache miss each. A deep bucket
    # is first read as if all were live, which is right unless that reaches the depth.
    for careful in range(shape.depth <= MOST_HITS, 2):
        hit, room, segment = first, shape.depth, len(layout)
        while segment and room > 0 and hit - first < MOST_HITS:
            segment -= 1
            if not admits(layout, segment, key, shape.cuckoo):
                continue
            at, lowest = newest(layout, segment, key, mask)
            if not careful:
                # The processor does not foresee a short read backwards. The next probe will want what follows it.
                span = min(at - lowest, 8 * room)
                for line in range(at - span, at + span + 1, 64):
                    prefetch(line)
            start, theirs = layout[segment, FIRST], layout[segment, SIGNATURES]
            while at >= lowest and load64(at) & mask == key and room > 0:
                if not careful and at - 56 >= lowest and room > 8 and _eight_far(at, probe, mask, spare, shape):
                    at, room = at - 64, room - 8
                    continue
                posting, at = load64(at), at - 8
                other = i64(posting >> shift) & PLACE
                if careful and not is_live(until, start + other, base + place):
                    continue
                room -= 1
                if (
                    popcount((posting ^ probe) & spare) <= shape.max_distance
                    and is_near(shape.signature_words, shape.max_distance, signatures, place, theirs, other)
                    and is_live(until, start + other, base + place)
                ):
                    hits[hit, KEEPER], hits[hit, DEPTH], hit = start + other, shape.depth - room - 1, hit + 1
                    if hit - first == MOST_HITS:
                        break
        if room > ahead:
            break
    return hit


@kernel
def _search(
    layout: Array,
    until: Array,
    base: int,
    probes: Array,
    postings: Array,
    signatures: int,
    table: int,
    fields: tuple,
    admitted: Array,
    leads: Array,
    hits: Array,
) -> tuple[int, int]:
    shape = Shape(*fields)
    shift, mask = u64(shape.spare_bits), ~u64(0) << u64(PLACE_BITS + shape.spare_bits)
    # The gates turn most probes away. In a loop this short, the processor waits for many of their lines at once.
    for segment in range(len(layout)):
        for n in range(len(probes)):
            if admits(layout, segment, probes[n] & mask, shape.cuckoo):
                admitted[n] = True
    floor = ceiling = led = hit = 0
    while len(probes) and floor + _LEAP < len(postings) and postings[floor + _LEAP] < probes[0] & mask:
        floor += _LEAP
    for n in range(len(probes)):
        probe = probes[n]
        # Probes and postings are both sorted, so the batch's side is a merge.
        own, place = probe >> shift, i64(probe >> shift) & PLACE
        while floor < len(postings) and postings[u64(floor)] >> shift < own - u64(place):
            floor += 1
        ceiling = max(floor, ceiling)
        while ceiling < len(postings) and postings[u64(ceiling)] >> shift < own:
            ceiling += 1
        first_hit = hit
        if admitted[n]:
            hit = stored_hits(layout, until, base, probe, signatures, shape, ceiling - floor, hits, hit)
        met = hit > first_hit or ceiling - floor > shape.depth
        for earlier in range(ceiling - 1, floor - 1, -1):
            if met:
                break
            other = i64(postings[earlier] >> shift) & PLACE
            met = is_near(shape.signature_words, shape.max_distance, signatures, place, signatures, other)
        if met:
            lead = leads[led]
            lead[DOCUMENT], lead[TABLE], lead[FLOOR], lead[CEILING] = place, table, floor, ceiling
            lead[HITS_FROM], lead[HITS_TO] = first_hit, hit
            led += 1
    return led, hit


def search(
    layout: Array, until: Array, base: int, probes: Array, postings: Array, signatures: Array, table: int, shape: Shape
) -> Found:
    """The leads of some sorted, distinct probes of a batch whose first document has the number `base`."""
    leads, hits = np.empty((len(probes), 6), np.int32), np.empty((len(probes) * MOST_HITS, 2), np.uint32)
    own = probes, postings, address(signatures), table, tuple(shape)
    led, hit = _search(layout, until, base, *own, np.zeros(len(probes), bool), leads, hits)
    return Found(leads[:led].copy(), hits[:hit].copy())
