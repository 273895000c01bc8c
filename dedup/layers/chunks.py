"""Excerpts, rewrites and copies inside other boilerplate, by key n-grams.

A keeper is indexed under the smallest few n-gram hashes of each chunk. A new document is looked up
with every n-gram that could be such a key, so it need not be cut into chunks at the same places.
"""

import numpy as np

from dedup.compiled import Array, kernel, rotate, u64
from dedup.config import Config
from dedup.index.table import Shape, pack
from dedup.layers.layer import Documents, Keys
from dedup.text.normaliser import KIND, NUMBER, UNSPACED
from dedup.text.shingles import seeded, shingle

_WORDS = 4  # in an n-gram; twice as many characters of a script without spaces
# A rewrite of 30% of the words keeps about one n-gram in five, and so five of 24 keys.
_KEYS_PER_DOCUMENT = 24
_KEYS_PER_CHUNK = 8
# Only the smallest quarter of all hashes can be keys, so the rest need no look-up.
_SAMPLED_BITS = 2
_FEWEST_FIGURES = 3


class Chunks:
    name = "chunks"
    shape = Shape()

    def __init__(self, config: Config) -> None:
        self.settings = config.verify.min_excerpt_words, config.chunks.size, config.chunks.overlap, config.hash.seed

    def keys(self, documents: Documents) -> Keys:
        tokens = documents.tokens
        room = int(tokens.bounds[-1]) + 1
        grams, probes, postings = np.empty((3, room), np.uint64)
        sampled = np.empty((2, room), np.int32)
        own = tokens.hashes, tokens.kinds, tokens.starts, tokens.bounds, tokens.words
        probed, posted = _keys(*own, documents.first, *self.settings, grams, sampled, probes, postings)
        return Keys(postings[:posted].copy(), probes[:probed].copy())


def votes_needed(sizes: Array) -> Array:
    """How many keys a text of each size must share with a keeper before the two are compared.

    One shared key is usually a stock phrase, but it may be all that a short excerpt has.
    """
    return np.maximum(1 + (sizes > 600), sizes // 1500)


@kernel
def _keys(
    hashes: Array,
    kinds: Array,
    starts: Array,
    bounds: Array,
    words: Array,
    first: int,
    min_words: int,
    size: int,
    overlap: int,
    seed: int,
    grams: Array,
    sampled: Array,
    probes: Array,
    postings: Array,
) -> tuple[int, int]:
    probed = posted = 0
    offsets, ranks = sampled[0], sampled[1]
    for text in range(len(words)):
        if words[text] < min_words:
            continue
        own, kind, start = hashes[bounds[text] : bounds[text + 1]], kinds[bounds[text] :], starts[bounds[text] :]
        for i in range(len(own) - _WORDS + 1):
            grams[i] = shingle(own, i, _WORDS)
        wide = len(own) - 2 * _WORDS + 1
        for i in range(wide):
            grams[i] += rotate(grams[i + _WORDS], 7) * u64(kind[i] & KIND == UNSPACED)
        total = wide if kind[len(own) - _WORDS] & KIND == UNSPACED else len(own) - _WORDS + 1
        for i in range(total):
            grams[i] = seeded(grams[i], seed)
        keys, count = probes[probed:], 0
        for i in range(total):
            keys[u64(count)], offsets[u64(count)] = pack(grams[i] << u64(_SAMPLED_BITS), first + text), start[i]
            count += grams[i] >> u64(64 - _SAMPLED_BITS) == u64(0)

        length = start[len(own) - 1] + 1
        chunks = max(1, (length - overlap + (size - overlap) // 2) // (size - overlap))
        wanted = max(_KEYS_PER_CHUNK, (_KEYS_PER_DOCUMENT + chunks - 1) // chunks)
        ranks[:count] = wanted
        low = high = 0
        for chunk in range(chunks):
            while low < count and offsets[low] < length * chunk // chunks:
                low += 1
            while high < count and offsets[high] < length * (chunk + 1) // chunks + overlap:
                high += 1
            rivals = keys[low:high]
            for i in range(low, high):
                rank, key = 0, keys[i]
                for rival in range(len(rivals)):
                    rank += rivals[rival] < key
                ranks[i] = min(ranks[i], rank)
        for i in range(count):
            # The smallest hashes crowd together, and the index wants its keys evenly spread.
            keys[i] = postings[posted] = pack(seeded(keys[i] >> u64(24), 1), first + text)
            posted += ranks[i] < wanted
        probed += count

        # Reports filled into one template share nearly every n-gram. Their figures tell them apart.
        figures, key = 0, u64(0)
        for i in range(len(own)):
            is_figure = kind[i] & KIND == NUMBER
            figures, key = figures + is_figure, key + own[i] * u64(is_figure)
        if figures >= _FEWEST_FIGURES:
            probes[probed] = postings[posted] = pack(seeded(key, seed), first + text)
            probed, posted = probed + 1, posted + 1
    return probed, posted
