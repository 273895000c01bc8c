"""Excerpts, rewrites and copies inside other boilerplate, by key n-grams.

A keeper is indexed under the smallest few n-gram hashes of each chunk: those below a limit, and more
where a chunk has too few. The limit gives a passage the same keys in every text, so that a key with
one keeper marks words that only that keeper has. A new document is looked up with every n-gram that
could be a key, so it need not be cut into chunks at the same places.
"""

import numpy as np

from dedup.compiled import Array, inline, kernel, rotate, step, u64
from dedup.config import Config
from dedup.index.table import Shape, pack
from dedup.layers.layer import Documents, Keys
from dedup.text.normaliser import KIND, NUMBER, UNSPACED
from dedup.text.shingles import seeded, shingle

# The tokens in an n-gram, and how many more it takes in a script without spaces.
_WORDS, _MORE_CHARACTERS = 4, 2
# A rewrite of 30% of the words keeps about one n-gram in five, and so five of 24 keys.
_FEWEST_PER_DOCUMENT = 24
_KEYS_PER_CHUNK, _FEWEST_PER_CHUNK = 8, 2
_BYTES_PER_WORD = 6
# Only the smallest quarter of all hashes can be keys, so the rest need no look-up.
_SAMPLED_BITS = 2
# A long page may have nothing of its own but a headline, so each of its first n-grams is a key.
_LONG_PAGE, _HEADLINE_KEYS = 4000, 12
_FEWEST_FIGURES = 3


class Chunks:
    name = "chunks"
    # Deeper than the others, since the pages of one site hide an excerpt's source behind its newer neighbours.
    shape = Shape(depth=16)

    def __init__(self, config: Config) -> None:
        self.settings = config.verify.min_excerpt_words, config.chunks.size, config.chunks.overlap, config.hash.seed

    def keys(self, documents: Documents) -> Keys:
        tokens = documents.tokens
        room = int(tokens.bounds[-1]) + (_HEADLINE_KEYS + 1) * len(tokens.words)
        grams, probes, postings = np.empty((3, room), np.uint64)
        scratch = np.empty((2, room), np.int32)
        own = tokens.hashes, tokens.kinds, tokens.starts, tokens.bounds, tokens.words
        probed, posted = _keys(*own, documents.first, *self.settings, grams, scratch, probes, postings)
        return Keys(postings[:posted].copy(), probes[:probed].copy())


def votes_needed[Size: (int, Array)](sizes: Size) -> Size:
    """How many keys a text of each size must share with a keeper before the two are compared.

    One shared key is usually a stock phrase, but it may be all that a short excerpt has.
    """
    return 1 + (sizes > 600) + (sizes > 3600) * (sizes // 1800 - 2)


@step
def _sample(hashes: Array, kinds: Array, seed: int, grams: Array, sampled: Array) -> tuple[int, int]:
    """Hash a text's n-grams and list the places of those that can be keys. Returns how many there are of each."""
    total = len(hashes) - _WORDS + 1
    for i in range(total):
        grams[i] = shingle(hashes, i, _WORDS)
    ahead = grams[_MORE_CHARACTERS:]
    for i in range(total - _MORE_CHARACTERS):
        grams[i] += rotate(ahead[i], 7) * u64(kinds[i] & KIND == UNSPACED)
    total -= _MORE_CHARACTERS * (kinds[total - 1] & KIND == UNSPACED)
    for i in range(total):
        grams[i] = seeded(grams[i], seed)
    count = 0
    for i in range(total):
        sampled[u64(count)] = i
        count += grams[i] >> u64(64 - _SAMPLED_BITS) == u64(0)
    return total, count


@step
def _top_up(keys: Array, offsets: Array, length: int, size: int, overlap: int, chosen: Array) -> None:
    """Choose the smallest keys of each chunk that has too few."""
    chunks = max(1, (length - overlap + (size - overlap) // 2) // (size - overlap))
    wanted = max(_FEWEST_PER_CHUNK, (_FEWEST_PER_DOCUMENT + chunks - 1) // chunks)
    low = high = 0
    for chunk in range(chunks):
        while low < len(keys) and offsets[low] < length * chunk // chunks:
            low += 1
        while high < len(keys) and offsets[high] < length * (chunk + 1) // chunks + overlap:
            high += 1
        rivals, own, have = keys[low:high], chosen[low:high], 0
        for i in range(len(own)):
            have += own[i]
        for i in range(len(own) if have < wanted else 0):
            rank, key = 0, rivals[i]
            for rival in range(len(rivals)):
                rank += rivals[rival] < key
            own[i] |= rank < wanted


@inline
def _figures(hashes: Array, kinds: Array) -> tuple[int, u64]:
    count, key = 0, u64(0)
    for i in range(len(hashes)):
        is_figure = kinds[i] & KIND == NUMBER
        count, key = count + is_figure, key + hashes[i] * u64(is_figure)
    return count, key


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
    scratch: Array,
    probes: Array,
    postings: Array,
) -> tuple[int, int]:
    probed = posted = 0
    offsets, chosen = scratch[0], scratch[1]
    # The hash below which an n-gram is a key. A word takes about twice the bytes of a Han character.
    limit = u64(min(_KEYS_PER_CHUNK * _BYTES_PER_WORD / size, 0.5) * 2.0**64)
    for text in range(len(words)):
        if words[text] < min_words:
            continue
        own, kind, start = hashes[bounds[text] : bounds[text + 1]], kinds[bounds[text] :], starts[bounds[text] :]
        total, count = _sample(own, kind, seed, grams, offsets)
        keys, length = probes[probed : probed + count], start[len(own) - 1] + 1
        for i in range(count):
            at = u64(offsets[i])
            keys[i], offsets[i] = grams[at], start[at]
            chosen[i] = grams[at] < limit >> u64(kind[at] & KIND == UNSPACED)
        _top_up(keys, offsets, length, size, overlap, chosen)
        for i in range(count):
            # The smallest hashes crowd together, and the index wants its keys evenly spread.
            keys[i] = postings[posted] = pack(seeded(keys[i], 1), first + text)
            posted += chosen[i]
        probed += count

        for i in range(min(total, _HEADLINE_KEYS) if length >= _LONG_PAGE else 0):
            probes[probed] = postings[posted] = pack(seeded(grams[i], 2), first + text)
            probed, posted = probed + 1, posted + 1
        # Reports filled into one template share nearly every n-gram. Their figures tell them apart.
        figures, key = _figures(own, kind)
        if figures >= _FEWEST_FIGURES:
            probes[probed] = postings[posted] = pack(seeded(key, seed), first + text)
            probed, posted = probed + 1, posted + 1
    return probed, posted
