"""The Bloom gate. A key sets one bit in each word of one 64-byte block, so a look-up reads one cache line."""

import functools
import math

import numpy as np

from dedup.compiled import Array, address, fold, i64, inline, kernel, load64, u64


@functools.cache
def _keys_per_block(error_rate: float) -> float:
    """Blocks fill unevenly, so the rate is averaged over their Poisson loads (Putze, Sanders and Singler, 2007)."""

    def rate(mean: float) -> float:
        shares = (math.exp(n * math.log(mean) - mean - math.lgamma(n + 1)) for n in range(int(3 * mean) + 40))
        return sum(share * (1 - (63 / 64) ** n) ** 8 for n, share in enumerate(shares))

    mean = 128.0
    while rate(mean) > 0.8 * error_rate:  # the margin covers chance in small gates
        mean *= 0.9
    return mean


def empty(keys: int, error_rate: float) -> Array:
    words = 8 * max(1, math.ceil(keys / _keys_per_block(error_rate)))
    room = np.zeros(words + 7, np.uint64)
    return room[-address(room) % 64 // 8 :][:words]  # so that no block straddles two lines


@inline
def _block(gate: int, words: int, key: u64) -> int:
    # The key's top bits choose the block, so sorted keys walk the gate from end to end.
    return gate + 64 * i64((key >> u64(32)) * u64(words >> 3) >> u64(32))


@inline
def _bits(key: u64) -> u64:
    """A byte for each word of the block, which names the key's bit there."""
    return fold(key, u64(0x9E3779B97F4A7C15))


@kernel
def add(gate: Array, entries: Array, key_mask: u64) -> None:
    for i in range(len(entries)):
        key = entries[i] & key_mask
        first, bits = _block(0, len(gate), key) >> 3, _bits(key)
        for word in range(8):
            gate[u64(first + word)] |= u64(1) << (bits >> u64(8 * word) & u64(63))


@inline
def _half_holds(half: int, bits: u64) -> bool:
    found = u64(1)
    for word in range(4):
        found &= load64(half + 8 * word) >> (bits >> u64(8 * word) & u64(63))
    return bool(found)


@inline
def may_hold(gate: int, words: int, key: u64) -> bool:
    # The first half turns away nearly every stranger, so its branch is well predicted.
    block, bits = _block(gate, words, key), _bits(key)
    return _half_holds(block, bits) and _half_holds(block + 32, bits >> u64(32))
