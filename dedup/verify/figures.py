"""Figures, by their value: 1,000 is 1000, and 1.2 million is 1200000 and 一百二十万."""

import numpy as np

from dedup.compiled import load8, step
from dedup.text.normaliser import NUMBER, PAUSE, STOP, SYMBOL, UNSPACED
from dedup.verify.lexicon import LOOSE, MINUS, NUMERAL, SCALE, UNIT, VALUE_SHIFT, Words, has_role, is_plain, next_slot
from dedup.verify.text import Span, Text, grow, kind_of, length

# More digits than these, and a double could not tell two numbers apart.
_MOST_DIGITS = 12
_LONGEST_FIGURE = 16


@step
def _is_number(words: Words, text: Text, at: int) -> bool:
    return 0 <= at < text.size and (kind_of(text, at) == NUMBER or has_role(words, text, at, NUMERAL | SCALE))


@step
def _is_part(words: Words, text: Text, at: int) -> bool:
    """Whether a token can be part of a figure. The dash of 3-5 is not, and that of -$5 is."""
    if not has_role(words, text, at, MINUS):
        return _is_number(words, text, at)
    first = at + 2 if at + 1 < text.size and kind_of(text, at + 1) == SYMBOL else at + 1
    joins = at > 0 and kind_of(text, at - 1) == NUMBER and text.ends[at - 1] == text.starts[at]
    return _is_number(words, text, first) and not joins and not text.kinds[at + 1] & (PAUSE | STOP)


@step
def next_part(words: Words, text: Text, at: int, end: int) -> int:
    while at < end and not _is_part(words, text, at):
        at += 1
    return at


@step
def _digits(words: Words, text: Text, at: int) -> float:
    """The value of a number in digits, or -1 for a version or a code, which only its own spelling equals."""
    value, divisor, digits, last = 0.0, 0.0, 0, 0
    for place in range(text.address + text.starts[at], text.address + text.ends[at]):
        last = load8(place) - ord("0")
        if 0 <= last <= 9:
            if digits and not value and not divisor:
                return -1.0
            value, divisor, digits = 10 * value + last, 10 * divisor, digits + 1
        elif load8(place) == ord(".") and not divisor:
            divisor = 1.0
        elif load8(place) != ord(","):
            return -1.0
    if divisor and not last:
        # $3.10 is $3.1, but version 3.10 is not 3.1.
        follows = at + 1 < text.size and has_role(words, text, at + 1, UNIT | SCALE)
        if not follows and not (at > 0 and has_role(words, text, at - 1, UNIT)):
            return -1.0
    return value / max(1.0, divisor) if digits <= _MOST_DIGITS else -1.0


@step
def next_figure(words: Words, text: Text, at: int, end: int) -> tuple[int, int]:
    """A key for the value of the first figure from `at` on, and where that ends. The key is 0 if there is none."""
    at = next_part(words, text, at, end)
    while at < end and is_plain(words, text, at):
        at = next_part(words, text, at + 1, end)
    if at >= end:
        return 0, end
    negative = has_role(words, text, at, MINUS)
    first = at = next_part(words, text, at + 1, text.size) if negative else at
    total, pending = 0.0, -1.0  # what has been scaled, and the number that still waits for a scale
    while at == first or (at < end and _is_number(words, text, at) and not text.kinds[at] & (PAUSE | STOP)):
        slot = next_slot(words, text.hashes[at], NUMERAL | SCALE, -1)
        value = _digits(words, text, at) if slot < 0 else (words.entries[slot] >> VALUE_SHIFT) / 2
        if value < 0 and at == first:
            return (np.int64(text.hashes[at]) | 1) + 2 * negative, at + 1
        if value < 0 or at - first == _LONGEST_FIGURE:
            break
        if slot >= 0 and words.entries[slot] & SCALE:
            smaller = total % value  # 一亿二千万 scales only the 二千
            total, pending = total - smaller + (smaller + max(pending, 0.0) or 1.0) * value, -1.0
        elif pending < 0:
            pending = value
        elif slot >= 0 and kind_of(text, at) == kind_of(text, at - 1) == UNSPACED and pending < 10**_MOST_DIGITS:
            pending = 10 * pending + value  # 二〇二〇
        elif slot >= 0 and kind_of(text, at - 1) != NUMBER and pending % 10 == 0 and 0 < value < 10 < pending:
            pending += value  # twenty-five
        else:
            break
        at += 1
    # The last bits go, as 1.1 times 100 is not quite 110. Keys of values are even, and the others odd.
    key = (np.float64(total + max(pending, 0.0)).view(np.int64) + 128 >> 8) + 1
    return -2 * key if negative else 2 * key, at


@step
def _has_same_parts(words: Words, lost: Span, gained: Span) -> bool:
    there, at = lost.start, gained.start
    while True:
        there, at = next_part(words, lost.text, there, lost.end), next_part(words, gained.text, at, gained.end)
        if there == lost.end or at == gained.end:
            return there == lost.end and at == gained.end
        if lost.text.hashes[there] != gained.text.hashes[at]:
            return False
        there, at = there + 1, at + 1


@step
def _shared_parts(words: Words, kept: Text, there: int, new: Text, at: int, direction: int) -> int:
    count = 0
    while count < _LONGEST_FIGURE and 0 <= there < kept.size and 0 <= at < new.size:
        if kept.hashes[there] != new.hashes[at] or not _is_part(words, new, at):
            break
        count, there, at = count + 1, there + direction, at + direction
    return count


@step
def whole_figures(words: Words, lost: Span, gained: Span) -> tuple[Span, Span]:
    """Widen a change to the figures that it cuts through."""
    kept, new = lost.text, gained.text
    # The sign of -$5 stands one token off.
    symbol = lost.end < kept.size and gained.end < new.size and kind_of(new, gained.end) == SYMBOL
    symbol = symbol and kept.hashes[lost.end] == new.hashes[gained.end]
    after = _shared_parts(words, kept, lost.end + symbol, new, gained.end + symbol, 1)
    before = _shared_parts(words, kept, lost.start - 1, new, gained.start - 1, -1)
    return grow(lost, gained, before, after + symbol if after else 0)


@step
def _is_loose(words: Words, span: Span) -> bool:
    """Whether the only number is a word that is as often a figure of speech: zero tolerance, 半导体."""
    text, at = span.text, next_part(words, span.text, span.start, span.end)
    if at == span.end or next_part(words, text, at + 1, span.end) < span.end:
        return False
    return has_role(words, text, at, LOOSE) and (kind_of(text, at) != UNSPACED or length(span) > 1)


@step
def changes_figure(words: Words, lost: Span, gained: Span) -> bool:
    """Whether the new side has a figure that the old one lacks, or has its figures in another order."""
    if _has_same_parts(words, lost, gained):
        return False
    lost, gained = whole_figures(words, lost, gained)
    if next_part(words, lost.text, lost.start, lost.end) == lost.end and _is_loose(words, gained):
        return False
    there, at = lost.start, gained.start
    while True:
        figure, at = next_figure(words, gained.text, at, gained.end)
        if not figure:
            return False
        old = 0
        while old != figure:
            old, there = next_figure(words, lost.text, there, lost.end)
            if not old:
                return True
