"""Compare new texts with keepers: coverage first, and the guards only where it is high."""

from typing import Any

import numpy as np

from dedup.compiled import Array, inline, kernel
from dedup.config import Config
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.align import COLUMNS, align
from dedup.verify.coverage import ROOM, coverage, index_runs
from dedup.verify.evidence import DUPLICATE, EVIDENCE, RELATED
from dedup.verify.guards import NOTES, guard
from dedup.verify.lexicon import lexicon, open_words
from dedup.verify.text import Span, columns, pointer, text_of
from dedup.verify.tidy import without_markup, without_tags

# The rows of a line-up, which lists each new text once and then its keepers. A new text's PAIR is -1.
_ADDRESS, _SIZE, _PAIR = range(3)


def compare(new: Texts, kept: Texts, config: Config) -> Array:
    """The evidence on each pair (new[i], kept[i]). It depends on nothing but the two texts and the settings."""
    evidence, line_up = np.zeros(len(new), EVIDENCE), np.empty((3, 2 * len(new)), np.int64)
    count, longest = _line_up(new.addresses, new.sizes, kept.addresses, kept.sizes, line_up)
    tokens = tokenize(Texts(line_up[_ADDRESS, :count], line_up[_SIZE, :count], None))
    rules = config.verify
    _compare(
        columns(tokens),
        tokens.words,
        line_up,
        lexicon(),
        (rules.min_coverage, rules.related_coverage, rules.related_short_coverage),
        (config.short.max_words, rules.min_excerpt_words),
        rules.guards,
        np.empty((ROOM + COLUMNS) * (longest + 1), np.int32),  # only what is written to takes memory
        np.empty(NOTES, np.int64),
        evidence,
    )
    return evidence


@kernel
def _line_up(new: Array, new_sizes: Array, kept: Array, kept_sizes: Array, line_up: Array) -> tuple[int, int]:
    """Returns the number of texts and the size of the longest."""
    addresses, sizes, pairs = line_up[_ADDRESS], line_up[_SIZE], line_up[_PAIR]
    count = longest = 0
    for n in range(len(new)):
        if n == 0 or new[n] != new[n - 1] or new_sizes[n] != new_sizes[n - 1]:
            addresses[count], sizes[count], pairs[count], count = new[n], new_sizes[n], -1, count + 1
        addresses[count], sizes[count], pairs[count], count = kept[n], kept_sizes[n], n, count + 1
        longest = max(longest, new_sizes[n], kept_sizes[n])
    return count, longest


@inline
def _bytes(span: Span) -> tuple[Any, Any]:
    text, start, end = span
    return (text.starts[start], text.ends[end - 1]) if start < end else (np.int32(0), np.int32(0))


@kernel
def _compare(
    tokens: tuple[Array, ...],
    lengths: Array,
    line_up: Array,
    table: Array,
    thresholds: tuple[float, float, float],
    limits: tuple[int, int],
    guards: bool,
    scratch: Array,
    notes: Array,
    evidence: Array,
) -> None:
    (min_coverage, related, related_short), (short_words, excerpt_words) = thresholds, limits
    words, is_short, may_excerpt = open_words(table), False, False
    for n in range(len(lengths)):
        text = text_of(tokens, n, line_up[_ADDRESS, n])
        # A question may well be about a tag.
        text = without_tags(words, without_markup(words, text) if lengths[n] >= short_words else text)
        if line_up[_PAIR, n] < 0:
            new, is_short, may_excerpt = text, lengths[n] < short_words, lengths[n] >= excerpt_words
            continue
        found, runs = evidence[line_up[_PAIR, n]], index_runs(text, pointer(scratch, 0))
        share = coverage(new, text, runs)
        found.coverage, found.excerpt = share, 5 * new.size < 4 * text.size
        if share >= min_coverage:
            found.outcome = DUPLICATE
        elif share >= (related_short if is_short else related):
            found.outcome = RELATED
        # One change costs a short text much of its coverage, and is still the best reason to give.
        if guards and (found.outcome == DUPLICATE or (found.outcome == RELATED and is_short)):
            blocks = pointer(scratch, ROOM * (text.size + 1))
            used = align(new, text, runs, blocks)
            objection, lost, gained = guard(words, new, text, blocks, used, is_short, may_excerpt, pointer(notes, 0))
            if objection:
                found.outcome, found.objection = RELATED, objection
                found.kept_from, found.kept_to = _bytes(lost)
                found.new_from, found.new_to = _bytes(gained)
