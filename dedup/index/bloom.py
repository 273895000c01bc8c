"""The Bloom gate. A key sets one bit in each word of one 64-byte block, so a look-up reads one cache line."""

import functools
import math

import numpy as np

from dedup.compiled import Array, inline, kernel, load64, mix, u64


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
    return np.zeros(8 * math.ceil(keys / _keys_per_block(error_rate)), np.uint64)


@inline
def _block(key: u64, words: int) -> int:
    # The key's top bits choose the block, so sorted keys walk the gate from end to end.
    return 8 * np.int64((key >> u64(32)) * u64(words >> 3) >> u64(32))


@kernel
def add(gate: Array, entries: Array, key_mask: u64) -> None:
    for entry in entries:
        key = entry & key_mask
        block, bits = gate[_block(key, len(gate)) :], mix(key)
        for word in range(8):
            block[word] |= u64(1) << (bits >> u64(6 * word) & u64(63))


@inline
def may_hold(gate: int, words: int, key: u64) -> bool:
    block, bits, found = gate + 8 * _block(key, words), mix(key), u64(1)
    for word in range(8):
        found &= load64(block + 8 * word) >> (bits >> u64(6 * word) & u64(63))
    return bool(found)
