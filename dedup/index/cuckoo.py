"""The cuckoo filter in front of the exact layer (Fan et al., 2014).

A bucket is one word of four 16-bit tags. Every document is looked up here in every segment, and
at about the size of a 0.1% Bloom gate this lets a tenth as many strangers through.
"""

import numpy as np

from dedup.compiled import Array, i64, inline, kernel, load64, mix, u64

_LOAD = 0.88
_MOST_KICKS = 2000
_LANES = 0x0001000100010001


def empty(keys: int) -> Array:
    """The last word is no bucket: it is set if a key found no room, and the filter then admits all."""
    return np.zeros(int(keys / 4 / _LOAD) + 17, np.uint64)


@inline
def _place(key: u64, buckets: int) -> tuple[int, u64]:
    return i64((key >> u64(32)) * u64(buckets) >> u64(32)), max(mix(key) >> u64(48), u64(1))


@inline
def _other(bucket: int, tag: u64, buckets: int) -> int:
    """Its own inverse for any number of buckets, where the paper's XOR needs a power of two."""
    other = i64((mix(tag) >> u64(32)) * u64(buckets) >> u64(32)) - bucket
    return other + buckets * (other < 0)


@inline
def _holds(bucket: u64, tag: u64) -> bool:
    lanes = bucket ^ tag * u64(_LANES)
    return bool((lanes - u64(_LANES)) & ~lanes & u64(0x8000 * _LANES))


@kernel
def add(gate: Array, entries: Array, key_mask: u64) -> None:
    buckets = len(gate) - 1
    for entry in entries:
        bucket, tag = _place(entry & key_mask, buckets)
        if _holds(gate[bucket], tag) or _holds(gate[_other(bucket, tag, buckets)], tag):
            continue
        for kick in range(_MOST_KICKS):
            # Tags enter at the bottom, so a bucket with room has an empty top and evicts nothing.
            lane = u64(48) if not gate[bucket] >> u64(48) else (mix(entry + u64(kick)) & u64(3)) * u64(16)
            below, evicted = gate[bucket] & (u64(1) << lane) - u64(1), gate[bucket] >> lane & u64(0xFFFF)
            gate[bucket] = gate[bucket] ^ evicted << lane ^ below | below << u64(16) | tag
            tag = evicted
            if not tag:
                break
            bucket = _other(bucket, tag, buckets)
        gate[buckets] |= tag


@inline
def may_hold(gate: int, words: int, key: u64) -> bool:
    bucket, tag = _place(key, words - 1)
    first, second = load64(gate + 8 * bucket), load64(gate + 8 * _other(bucket, tag, words - 1))
    return _holds(first, tag) | _holds(second, tag) | bool(load64(gate + 8 * (words - 1)))
