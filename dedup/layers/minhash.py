"""Near copies among short texts, where SimHash is noise: MinHash with LSH bands (Broder, 1997)."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dedup.cache import cached_file
from dedup.compiled import Array, inline, kernel, mix, u64
from dedup.config import Config
from dedup.index.table import Shape, pack
from dedup.layers.layer import Documents, Keys
from dedup.text import weights
from dedup.text.shingles import shingle
from dedup.text.tokeniser import Tokens

# A verifier follows, so a false candidate costs only time, and a missed one costs a duplicate.
_FALSE_POSITIVE_AND_NEGATIVE_WEIGHTS = (0.1, 0.9)


class Scheme(NamedTuple):
    """What datasketch chose. A store keeps it, so that an upgrade cannot change its fingerprints."""

    bands: int
    rows: int
    multipliers: list[int]
    addends: list[int]


def choose_scheme(config: Config) -> Scheme:
    threshold, count, seed = config.minhash.threshold, config.minhash.permutations, config.hash.seed

    def ask_datasketch(path: Path) -> None:
        import datasketch  # takes a second to import, hence the cache

        # It refuses the single band that a threshold near 1 would take.
        index = datasketch.MinHashLSH(min(threshold, 0.9), count, _FALSE_POSITIVE_AND_NEGATIVE_WEIGHTS)
        permutations = datasketch.MinHash(count, seed, scheme="affine32").permutations
        path.write_text(json.dumps([index.b, index.r, *permutations.tolist()]))

    return Scheme(*json.loads(cached_file(f"minhash-{threshold}-{count}-{seed}.json", ask_datasketch).read_text()))


class MinHash:
    name = "minhash"
    shape = Shape()

    def __init__(self, config: Config, scheme: Scheme) -> None:
        self.scheme, self.ngram = scheme, config.minhash.ngram
        self.permutations = np.array([scheme.multipliers, scheme.addends], np.uint32)
        self.weights = weights.parse(config.hash.weights)
        # It reaches a little above the limit, since a copy may fall on the other side of it.
        self.min_words, self.max_words = config.short.min_words, config.short.max_words * 7 // 6

    def signatures(self, tokens: Tokens, places: Array) -> Array:
        signatures = np.empty((len(places), self.permutations.shape[1]), np.uint32)
        token_weights = weights.weigh(tokens, self.weights) if len(self.weights) else np.empty(0, np.uint8)
        _minhash(tokens.hashes, token_weights, tokens.bounds, places, self.ngram, self.permutations, signatures)
        return signatures

    def keys(self, documents: Documents) -> Keys:
        words = documents.tokens.words
        places = ((words >= self.min_words) & (words < self.max_words)).nonzero()[0]
        postings = np.empty((len(places), self.scheme.bands), np.uint64)
        if len(places):
            _bands(self.signatures(documents.tokens, places), documents.first + places, self.scheme.rows, postings)
        return Keys(postings.reshape(-1))


@inline
def _premix(value: u64) -> np.uint32:
    """The 32-bit MurmurHash3 finaliser, which datasketch applies before it permutes."""
    low = u64(0xFFFFFFFF)
    value &= low
    value = (value ^ value >> u64(16)) * u64(0x85EBCA6B) & low
    value = (value ^ value >> u64(13)) * u64(0xC2B2AE35) & low
    return np.uint32(value ^ value >> u64(16))


@kernel
def _minhash(
    hashes: Array,
    token_weights: Array,
    bounds: Array,
    places: Array,
    ngram: int,
    permutations: Array,
    signatures: Array,
) -> None:
    multipliers, addends = permutations[0], permutations[1]
    for n in range(len(places)):
        first, end, signature = bounds[places[n]], bounds[places[n] + 1], signatures[n]
        signature[:] = 0xFFFFFFFF
        length = min(ngram, end - first)
        for start in range(first, end - length + 1):
            # A shingle of weight w stands for w shingles, which makes the similarity a weighted Jaccard.
            for copy in range(token_weights[start] if len(token_weights) else 1):
                value = _premix(shingle(hashes, start, length) + u64(copy))
                for i in range(len(signature)):
                    signature[i] = min(signature[i], np.uint32(multipliers[i] * value + addends[i]))


@kernel
def _bands(signatures: Array, places: Array, rows: int, postings: Array) -> None:
    for n in range(len(places)):
        for band in range(postings.shape[1]):
            key = u64(band)
            for row in range(band * rows, (band + 1) * rows):
                key = key * u64(0x9E3779B97F4A7C15) + u64(signatures[n, row])
            postings[n, band] = pack(mix(key), places[n])
