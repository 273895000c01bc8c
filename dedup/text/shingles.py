"""Hashes of runs of tokens."""

from dedup.compiled import Array, inline, mix, rotate, u64


@inline
def shingle(hashes: Array, start: int, length: int) -> u64:
    value = u64(0)
    for i in range(length):
        value = rotate(value, 23) * u64(5) + hashes[u64(start + i)]
    return value


@inline
def seeded(value: u64, seed: int) -> u64:
    return mix(value ^ u64(seed) * u64(0x9E3779B97F4A7C15))
