"""The same tokens in the same order, and so the same content up to case, width, spacing and punctuation."""

import numpy as np

from dedup.compiled import Array, i64, kernel
from dedup.config import Config
from dedup.index.table import Shape, pack
from dedup.layers.layer import Documents, Keys
from dedup.text.murmur import murmur_range
from dedup.text.tokeniser import Tokens


class Exact:
    name = "exact"
    # A posting holds 40 bits of the hash; the signature holds all 128 and has to be equal.
    shape = Shape(cuckoo=True, signature_words=2)

    def __init__(self, config: Config) -> None:
        self.seed = config.hash.seed

    def signatures(self, tokens: Tokens) -> Array:
        return self._keys(tokens, 0).signatures

    def keys(self, documents: Documents) -> Keys:
        return self._keys(documents.tokens, documents.first)

    def _keys(self, tokens: Tokens, first: int) -> Keys:
        signatures, postings = np.empty((len(tokens.words), 2), np.uint64), np.empty(len(tokens.words), np.uint64)
        posted = _exact(tokens.hashes, tokens.bounds, first, self.seed, signatures, postings)
        return Keys(postings[:posted], None, signatures)


@kernel
def _exact(hashes: Array, bounds: Array, first: int, seed: int, signatures: Array, postings: Array) -> int:
    posted = 0
    for text in range(len(signatures)):
        count = bounds[text + 1] - bounds[text]
        low, high = murmur_range(i64(hashes.ctypes.data) + 8 * bounds[text], 8 * count, seed)
        signatures[text, 0], signatures[text, 1], postings[posted] = low, high, pack(low, first + text)
        posted += count > 0
    return posted
