"""Lightly edited long texts, by SimHash (Charikar, 2002).

Fingerprints that differ in fewer bits than there are blocks agree in one whole block, so each
block is a key (Manku, Jain and Das Sarma, 2007).
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from dedup.compiled import Array, build_fold, inline, intrinsic, kernel, u64
from dedup.config import Config
from dedup.index.table import PLACE_BITS, Shape
from dedup.layers.layer import Documents, Keys
from dedup.text import weights
from dedup.text.shingles import seeded
from dedup.text.tokeniser import Tokens

# 18 bits name any of four 16-bit blocks. The 22 that a posting has left hold more of the
# fingerprint, and rule out nearly all of a bucket without a look at the signatures.
_KEY_BITS = 18
_SPARE_BITS = 64 - PLACE_BITS - _KEY_BITS
# The buckets of 100 million random fingerprints hold about 1,500.
BUCKET_DEPTH = 2048
# Bits are counted in bytes, 64 at once, for as many tokens as cannot overflow them.
_STRETCH = 255 // weights.HEAVIEST


class SimHash:
    name = "simhash"

    def __init__(self, config: Config) -> None:
        self.seed, self.blocks = config.hash.seed, config.simhash.block_count
        self.weights = weights.parse(config.hash.weights)
        # It reaches a little below the limit, since a copy may fall on the other side of it.
        self.min_words = max(config.short.min_words, config.short.max_words * 5 // 6)
        self.shape = Shape(_SPARE_BITS, False, BUCKET_DEPTH, config.simhash.bits // 64, config.simhash.max_distance)

    def signatures(self, tokens: Tokens) -> Array:
        signatures = np.empty((len(tokens.words), self.shape.signature_words), np.uint64)
        token_weights, counters = weights.weigh(tokens, self.weights), np.empty(64, np.uint32)
        _simhash(tokens.hashes, token_weights, tokens.bounds, self.seed, counters, signatures)
        return signatures

    def postings(self, signatures: Array, places: Array, first: int) -> Array:
        postings = np.empty(len(places) * self.blocks, np.uint64)
        _blocks(signatures, places, first, self.blocks, postings)
        return postings

    def keys(self, documents: Documents) -> Keys:
        signatures, long = self.signatures(documents.tokens), documents.tokens.words >= self.min_words
        return Keys(self.postings(signatures, long.nonzero()[0], documents.first), None, signatures)


@intrinsic
def _tally(_: Any, counters: Any, hashes: Any, amounts: Any, count: Any, multiplier: Any) -> Any:
    """Fold each hash with the multiplier, and add its amount to the counter of every bit that is then set.

    The counters stay in vector registers meanwhile, which numba does not manage for a plain loop.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        counters, hashes, amounts = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:3], arguments[:3], strict=True)
        )
        flags, narrow, wide = (ir.VectorType(ir.IntType(bits), 64) for bits in (1, 8, 32))
        sums = cgutils.alloca_once_value(builder, narrow(None))
        with cgutils.for_range(builder, arguments[3]) as loop:
            value, amount = (builder.load(builder.gep(data, [loop.index])) for data in (hashes, amounts))
            bits = builder.bitcast(build_fold(builder, value, arguments[4]), flags)
            lane = builder.insert_element(narrow(None), amount, ir.IntType(32)(0))
            added = builder.select(bits, builder.shuffle_vector(lane, lane, wide(None)), narrow(None))
            builder.store(builder.add(builder.load(sums), added), sums)
        counters = builder.bitcast(counters, wide.as_pointer())
        total = builder.add(builder.load(counters, align=4), builder.zext(builder.load(sums), wide))
        builder.store(total, counters, align=4)

    return types.void(counters, hashes, amounts, types.int64, types.uint64), build


@kernel
def _simhash(hashes: Array, token_weights: Array, bounds: Array, seed: int, counters: Array, signatures: Array) -> None:
    for word in range(signatures.shape[1]):
        multiplier = seeded(u64(word + 1), seed) | u64(1)
        for text in range(len(signatures)):
            first, end, total = bounds[text], bounds[text + 1], 0
            for bit in range(64):
                counters[bit] = 0
            for i in range(first, end):
                total += token_weights[u64(i)]
            for start in range(first, end, _STRETCH):
                _tally(counters, hashes[start:], token_weights[start:], min(_STRETCH, end - start), multiplier)
            signature = u64(0)
            for bit in range(64):
                signature |= u64(counters[bit] > total >> 1) << u64(bit)
            signatures[text, word] = signature


@inline
def _bits(signature: Array, start: int, count: int) -> u64:
    """Up to 64 bits of a signature, wrapping round at its end."""
    word, offset = (start >> 6) % len(signature), u64(start & 63)
    value = signature[word] >> offset | signature[(word + 1) % len(signature)] << u64(1) << u64(63) - offset
    return value & ~u64(0) >> u64(64 - min(count, 64))


@kernel
def _blocks(signatures: Array, places: Array, first: int, blocks: int, postings: Array) -> None:
    bits = 64 * signatures.shape[1]
    for block in range(blocks):
        start, stop = bits * block // blocks, bits * (block + 1) // blocks
        for n in range(len(places)):
            signature = signatures[places[n]]
            key = _bits(signature, start, stop - start) * u64(blocks) + u64(block)
            # A bijection on keys that fit, so that no two buckets share one by chance.
            key = (key ^ key >> u64(_KEY_BITS) ^ key >> u64(2 * _KEY_BITS) ^ key >> u64(3 * _KEY_BITS)) * u64(0x27D4F)
            place = u64(first + places[n]) << u64(_SPARE_BITS)
            postings[n * blocks + block] = key << u64(64 - _KEY_BITS) | place | _bits(signature, stop, _SPARE_BITS)
