"""The Bloom gate. A key sets one bit in each word of one 64-byte block, so a look-up reads one cache line."""

import functools
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from dedup.compiled import Array, address, broadcast, i64, inline, intrinsic, kernel, mix, u64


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
def block_address(gate: int, words: int, key: u64) -> int:
    """The one line that a look-up reads, which a caller may prefetch."""
    # The key's top bits choose the block, so sorted keys walk the gate from end to end.
    return gate + 64 * i64((key >> u64(32)) * u64(words >> 3) >> u64(32))


def _block_and_pattern(builder: Any, block: Any, bits: Any) -> tuple[Any, Any]:
    """Six of the bits choose one bit of each word."""
    vector = ir.VectorType(ir.IntType(64), 8)
    shifted = builder.lshr(broadcast(builder, bits, 8), vector(list(range(0, 48, 6))))
    pattern = builder.shl(vector([1] * 8), builder.and_(shifted, vector([63] * 8)))
    return builder.inttoptr(block, vector.as_pointer()), pattern


@intrinsic
def _set(_: Any, block: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, pattern = _block_and_pattern(builder, *arguments)
        builder.store(builder.or_(builder.load(block, align=8), pattern), block, align=8)

    return types.void(types.int64, types.uint64), build


@intrinsic
def _all_set(_: Any, block: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, pattern = _block_and_pattern(builder, *arguments)
        found = builder.icmp_unsigned("==", builder.and_(builder.load(block, align=8), pattern), pattern)
        return builder.icmp_unsigned("==", builder.bitcast(found, ir.IntType(8)), ir.IntType(8)(255))

    return types.boolean(types.int64, types.uint64), build


@kernel
def add(gate: Array, entries: Array, key_mask: u64) -> None:
    for i in range(len(entries)):
        key = entries[i] & key_mask
        _set(block_address(i64(gate.ctypes.data), len(gate), key), mix(key))


@inline
def may_hold(gate: int, words: int, key: u64) -> bool:
    return _all_set(block_address(gate, words, key), mix(key))
