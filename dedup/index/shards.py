"""Which shard a key lives in, by consistent hashing (Karger et al., 1997): a new shard takes only its own share."""

import functools

import mmh3
import numpy as np

from dedup.compiled import Array, u64
from dedup.index.table import Shape, key_mask

_POINTS_PER_SHARD = 256
_RING_BITS = 16


@functools.cache
def _owners(shards: int) -> Array:
    """The shard that follows each position on the ring."""
    names = (f"{shard}/{point}" for shard in range(shards) for point in range(_POINTS_PER_SHARD))
    points = np.array([mmh3.hash(name, signed=False) for name in names])
    order = points.argsort(kind="stable")
    positions = np.arange(1 << _RING_BITS) << 32 - _RING_BITS
    return (order[points[order].searchsorted(positions) % len(points)] // _POINTS_PER_SHARD).astype(np.uint8)


def shard_of(postings: Array, shape: Shape, shards: int) -> Array:
    # Scrambled, so that the top bits of a shard's keys stay evenly spread, which its filters rely on.
    return _owners(shards)[(postings & key_mask(shape)) * u64(0x9E3779B97F4A7C15) >> u64(64 - _RING_BITS)]


def split(postings: Array, shape: Shape, shards: int) -> list[Array]:
    if shards == 1:
        return [postings]
    owners = shard_of(postings, shape, shards)
    return [postings[owners == shard] for shard in range(shards)]
