"""The guards that need no alignment, for texts that say the same in quite other words."""

import numpy as np

from dedup.compiled import Array, kernel, mix, step, u64
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.figures import next_figure
from dedup.verify.lexicon import NAME, OPPOSITE, UNIT, Words, lexicon, open_words
from dedup.verify.meanings import MOST_MEANINGS, clash, negations
from dedup.verify.text import Pointer, Span, Text, columns, pointer, text_of


def contradicts(a: Texts, b: Texts) -> Array:
    """Whether each pair differs in its figures or its number of negations, or by an opposite, a unit or a place."""
    texts = Texts.join([a, b])
    tokens = tokenize(texts)
    differ, figures = np.empty(len(a), np.bool_), np.empty((2, tokens.bounds[-1]), np.uint64)
    notes = np.empty(2 * MOST_MEANINGS, np.int64)
    ours, theirs = _read(columns(tokens), texts.addresses, lexicon(), notes, figures, differ)
    differ[np.setxor1d(figures[0, :ours], figures[1, :theirs]) % u64(max(1, len(a)))] = True
    return differ


@step
def _list_figures(words: Words, text: Text, pair: int, pairs: int, figures: Pointer, count: int) -> int:
    """As hashes that leave their pair as the remainder, so that one operation on sets serves all pairs."""
    figure, at = next_figure(words, text, 0, text.size)
    while figure:
        key = mix(u64(figure)) >> u64(1)
        figures[count], count = key - key % u64(pairs) + u64(pair), count + 1
        figure, at = next_figure(words, text, at, text.size)
    return count


@kernel
def _read(
    tokens: tuple[Array, ...], addresses: Array, table: Array, notes: Array, figures: Array, differ: Array
) -> tuple[int, int]:
    words, pairs, ours, theirs = open_words(table), len(differ), 0, 0
    for n in range(pairs):
        a, b = text_of(tokens, n, addresses[n]), text_of(tokens, pairs + n, addresses[pairs + n])
        ours = _list_figures(words, a, n, pairs, pointer(figures[0], 0), ours)
        theirs = _list_figures(words, b, n, pairs, pointer(figures[1], 0), theirs)
        one, other = Span(a, 0, a.size), Span(b, 0, b.size)
        clashes = clash(words, one, other, OPPOSITE | UNIT | NAME, pointer(notes, 0)) != 0
        differ[n] = clashes or negations(words, one)[1] != negations(words, other)[1]
    return ours, theirs
