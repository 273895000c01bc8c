"""128-bit MurmurHash3 (x64) of many ranges of memory in one call, which mmh3 has no function for."""

import numpy as np

from dedup.compiled import Array, inline, kernel, load8, load64, mix, rotate, step, u64

_C1, _C2 = 0x87C37B91114253D5, 0x4CF5AD432745937F


@inline
def _scramble(low: u64, high: u64) -> tuple[u64, u64]:
    return rotate(low * u64(_C1), 31) * u64(_C2), rotate(high * u64(_C2), 33) * u64(_C1)


@step
def murmur_range(start: int, size: int, seed: int) -> tuple[u64, u64]:
    h1 = h2 = u64(seed)
    tail = start + (size & ~15)
    for at in range(start, tail, 16):
        low, high = _scramble(load64(at), load64(at + 8))
        h1 = (rotate(h1 ^ low, 27) + h2) * u64(5) + u64(0x52DCE729)
        h2 = (rotate(h2 ^ high, 31) + h1) * u64(5) + u64(0x38495AB5)
    rest = u64(0)
    for at in range(start + size - 1, start + (size & ~7) - 1, -1):
        rest = rest << u64(8) | u64(load8(at))
    low, high = _scramble(load64(tail), rest) if size & 8 else _scramble(rest, u64(0))
    h1, h2 = h1 ^ low ^ u64(size), h2 ^ high ^ u64(size)
    h1, h2 = mix(h1 + h2), mix(h1 + h2 + h2)
    return h1 + h2, h1 + h2 + h2


@kernel
def _murmur(addresses: Array, sizes: Array, seed: int, hashes: Array) -> None:
    for n in range(len(addresses)):
        hashes[n, 0], hashes[n, 1] = murmur_range(addresses[n], sizes[n], seed)


def murmur(addresses: Array, sizes: Array, seed: int = 0) -> Array:
    """Two words a range, the low one first."""
    hashes = np.empty((len(sizes), 2), np.uint64)
    _murmur(addresses, sizes, seed, hashes)
    return hashes
