"""The guards that need no alignment, for texts that say the same in quite other words."""

import numpy as np

from dedup.compiled import Array, kernel, mix, u64
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.figures import next_figure
from dedup.verify.lexicon import NAME, OPPOSITE, UNIT, lexicon, open_words
from dedup.verify.meanings import MOST_MEANINGS, clash, negations
from dedup.verify.text import Span, Text, pointer, shifted


def contradicts(a: Texts, b: Texts) -> Array:
    """Whether each pair differs in its figures or its number of negations, or by an opposite, a unit or a place."""
    texts = Texts.join([a, b])
    tokens = tokenize(texts)
    differ, figures = np.empty(len(a), np.bool_), np.empty((2, tokens.bounds[-1]), np.uint64)
    own = tokens.hashes, tokens.kinds, tokens.starts, tokens.ends, tokens.bounds, texts.addresses
    ours, theirs = _read(*own, lexicon(), np.empty(2 * MOST_MEANINGS, np.int64), figures, differ)
    differ[np.setxor1d(figures[0, :ours], figures[1, :theirs]) % u64(max(1, len(a)))] = True
    return differ


@kernel
def _read(
    hashes: Array,
    kinds: Array,
    starts: Array,
    ends: Array,
    bounds: Array,
    addresses: Array,
    table: Array,
    notes: Array,
    figures: Array,
    differ: Array,
) -> tuple[int, int]:
    """Compare the meanings, and list each side's figures as hashes that leave their pair as the remainder."""
    words, pairs, ours, theirs = open_words(table), len(differ), 0, 0
    for pair in range(pairs):
        for side in range(2):
            n = pair + side * pairs
            batch = Text(pointer(hashes, 0), pointer(kinds, 0), pointer(starts, 0), pointer(ends, 0), addresses[n], 0)
            text = shifted(batch, bounds[n], bounds[n + 1] - bounds[n])
            figure, at = next_figure(words, text, 0, text.size)
            while figure:
                key = mix(u64(figure)) >> u64(1)
                figures[side, theirs if side else ours] = key - key % u64(pairs) + u64(pair)
                ours, theirs = ours + 1 - side, theirs + side
                figure, at = next_figure(words, text, at, text.size)
            if not side:
                a = Span(text, 0, text.size)
        b = Span(text, 0, text.size)
        clashes = clash(words, a, b, OPPOSITE | UNIT | NAME, pointer(notes, 0))
        differ[pair] = clashes != 0 or negations(words, a)[1] != negations(words, b)[1]
    return ours, theirs
