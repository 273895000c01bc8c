"""Compare new texts with keepers: coverage first, and the guards only where it is high."""

from typing import Any

import numpy as np

from dedup.compiled import Array, i64, inline, kernel, mix, rotate, u64
from dedup.config import Config
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.align import COLUMNS, align
from dedup.verify.coverage import ROOM, coverage, index_runs
from dedup.verify.evidence import DUPLICATE, EVIDENCE, RELATED
from dedup.verify.guards import NOTES, guard
from dedup.verify.lexicon import lexicon, open_words
from dedup.verify.text import Span, Text, columns, pointer, shifted, text_of
from dedup.verify.tidy import between_tags, without_markup

# The rows of a roll, which lists each text once. START and LENGTH are those of its tokens, once tidied.
_ADDRESS, _SIZE, _START, _LENGTH = range(4)


def compare(new: Texts, kept: Texts, config: Config) -> Array:
    """The evidence on each pair (new[i], kept[i]). It depends on nothing but the two texts and the settings.

    A text is tokenised once however many pairs it is in, and neighbouring pairs with one keeper share its table.
    """
    evidence, roll = np.zeros(len(new), EVIDENCE), np.empty((4, 2 * len(new)), np.int64)
    pairs, slots = np.empty((2, len(new)), np.int64), np.zeros(4 << len(new).bit_length(), np.int32)
    count = _enrol(new.addresses, new.sizes, slots, roll, 0, pairs[0])[0]
    count, longest = _enrol(kept.addresses, kept.sizes, slots, roll, count, pairs[1])
    tokens = tokenize(Texts(roll[_ADDRESS, :count], roll[_SIZE, :count], None))
    rules = config.verify
    _compare(
        columns(tokens),
        tokens.words,
        roll,
        pairs,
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
def _enrol(addresses: Array, sizes: Array, slots: Array, roll: Array, count: int, places: Array) -> tuple[int, int]:
    """Write each text's place on the roll, adding those it lacks. Returns its length and its largest size."""
    for n in range(len(addresses)):
        slot = i64(mix(u64(addresses[n]) + rotate(u64(sizes[n]), 40))) & len(slots) - 1
        while slots[slot] and (
            roll[_ADDRESS, slots[slot] - 1] != addresses[n] or roll[_SIZE, slots[slot] - 1] != sizes[n]
        ):
            slot = slot + 1 & len(slots) - 1
        if not slots[slot]:
            roll[_ADDRESS, count], roll[_SIZE, count], slots[slot], count = addresses[n], sizes[n], count + 1, count + 1
        places[n] = slots[slot] - 1
    longest = 0
    for n in range(count):
        longest = max(longest, roll[_SIZE, n])
    return count, longest


@inline
def _tidied(tokens: tuple[Array, ...], roll: Array, n: int) -> Text:
    return shifted(text_of(tokens, n, roll[_ADDRESS, n]), roll[_START, n], roll[_LENGTH, n])


@inline
def _bytes(span: Span) -> tuple[Any, Any]:
    text, start, end = span
    return (text.starts[start], text.ends[end - 1]) if start < end else (np.int32(0), np.int32(0))


@kernel
def _compare(
    tokens: tuple[Array, ...],
    lengths: Array,
    roll: Array,
    pairs: Array,
    table: Array,
    thresholds: tuple[float, float, float],
    limits: tuple[int, int],
    guards: bool,
    scratch: Array,
    notes: Array,
    evidence: Array,
) -> None:
    (min_coverage, related, related_short), (short_words, excerpt_words) = thresholds, limits
    words = open_words(table)
    for n in range(len(lengths)):
        text = text_of(tokens, n, roll[_ADDRESS, n])
        # A question may well be about a tag.
        text = without_markup(words, text) if lengths[n] >= short_words else text
        roll[_START, n], roll[_LENGTH, n] = between_tags(words, text)
    for pair in range(len(evidence)):
        ours, theirs, found = pairs[0, pair], pairs[1, pair], evidence[pair]
        new, text = _tidied(tokens, roll, ours), _tidied(tokens, roll, theirs)
        is_short, may_excerpt = lengths[ours] < short_words, lengths[ours] >= excerpt_words
        if pair == 0 or theirs != pairs[1, pair - 1]:
            runs = index_runs(text, pointer(scratch, 0))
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
