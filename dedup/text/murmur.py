"""128-bit MurmurHash3 (x64) of many ranges of memory in one call, which mmh3 has no function for."""

import numpy as np

from dedup.compiled import Array, inline, kernel, load8, load64, mix, rotate, u64

_C1, _C2 = 0x87C37B91114253D5, 0x4CF5AD432745937F


@inline
def _scramble(low: u64, high: u64) -> tuple[u64, u64]:
    return rotate(low * u64(_C1), 31) * u64(_C2), rotate(high * u64(_C2), 33) * u64(_C1)


@kernel
def _murmur(addresses: Array, sizes: Array, seed: int, hashes: Array) -> None:
    for n in range(len(addresses)):
        start, size = addresses[n], sizes[n]
        h1 = h2 = u64(seed)
        tail = start + (size & ~15)
        for at in range(start, tail, 16):
            low, high = _scramble(load64(at), load64(at + 8))
            h1 = (rotate(h1 ^ low, 27) + h2) * u64(5) + u64(0x52DCE729)
            h2 = (rotate(h2 ^ high, 31) + h1) * u64(5) + u64(0x38495AB5)
        low = high = u64(0)
        for at in range(start + size - 1, tail - 1, -1):
            low, high = low << u64(8) | u64(load8(at)), high << u64(8) | low >> u64(56)
        low, high = _scramble(low, high)
        h1, h2 = h1 ^ low ^ u64(size), h2 ^ high ^ u64(size)
        h1, h2 = mix(h1 + h2), mix(h1 + h2 + h2)
        hashes[n, 0], hashes[n, 1] = h1 + h2, h1 + h2 + h2


def murmur(addresses: Array, sizes: Array, seed: int = 0) -> Array:
    """Two words a range, the low one first."""
    hashes = np.empty((len(sizes), 2), np.uint64)
    _murmur(addresses, sizes, seed, hashes)
    return hashes
