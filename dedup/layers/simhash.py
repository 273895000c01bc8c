"""Lightly edited long texts, by SimHash (Charikar, 2002).

Fingerprints that differ in fewer bits than there are blocks agree in one whole block, so each
block is a key (Manku, Jain and Das Sarma, 2007).
"""

import numpy as np

from dedup.compiled import Array, inline, kernel, u64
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
_ONES = 0x0101010101010101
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
        token_weights, counters = weights.weigh(tokens, self.weights), np.empty((9, 8), np.uint64)
        _simhash(tokens.hashes, token_weights, tokens.bounds, self.seed, counters, signatures)
        return signatures

    def postings(self, signatures: Array, places: Array, first: int) -> Array:
        postings = np.empty(len(places) * self.blocks, np.uint64)
        _blocks(signatures, places, first, self.blocks, postings)
        return postings

    def keys(self, documents: Documents) -> Keys:
        signatures, long = self.signatures(documents.tokens), documents.tokens.words >= self.min_words
        return Keys(self.postings(signatures, long.nonzero()[0], documents.first), None, signatures)


@inline
def _lane(value: u64, bit: int, weight: u64) -> u64:
    return (value >> u64(bit) & u64(_ONES)) * weight


@kernel
def _simhash(hashes: Array, token_weights: Array, bounds: Array, seed: int, counters: Array, signatures: Array) -> None:
    lanes = counters[8]
    for text in range(len(signatures)):
        for word in range(signatures.shape[1]):
            counters[:] = 0
            total = u64(0)
            # Each byte of a lane counts one bit, for as many tokens as cannot overflow it.
            for start in range(bounds[text], bounds[text + 1], _STRETCH):
                stretch, heavy = hashes[start : min(start + _STRETCH, bounds[text + 1])], token_weights[start:]
                a = b = c = d = e = f = g = h = u64(0)
                for i in range(len(stretch)):
                    value, weight = seeded(stretch[i], 2 * seed + word), u64(heavy[i])
                    a, b = a + _lane(value, 0, weight), b + _lane(value, 1, weight)
                    c, d = c + _lane(value, 2, weight), d + _lane(value, 3, weight)
                    e, f = e + _lane(value, 4, weight), f + _lane(value, 5, weight)
                    g, h = g + _lane(value, 6, weight), h + _lane(value, 7, weight)
                    total += weight
                lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6], lanes[7] = a, b, c, d, e, f, g, h
                for byte in range(8):
                    for bit in range(8):
                        counters[byte, bit] += lanes[bit] >> u64(8 * byte) & u64(255)
            signature = u64(0)
            for byte in range(8):
                for bit in range(8):
                    signature |= u64(u64(2) * counters[byte, bit] > total) << u64(8 * byte + bit)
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
