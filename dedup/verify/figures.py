"""Figures, by their value: 1,000 is 1000, and 1.2 million is 1200000 and 一百二十万."""

import numpy as np

from dedup.compiled import i64, load8, step
from dedup.text.normaliser import NUMBER, PAUSE, STOP, SYMBOL, UNSPACED
from dedup.verify.lexicon import (
    JOINER,
    LOOSE,
    MINUS,
    NUMERAL,
    POINT,
    SCALE,
    UNIT,
    VALUE_SHIFT,
    Words,
    has_role,
    is_plain,
    next_slot,
)
from dedup.verify.text import Span, Text, grow, kind_of, length

# More digits than these, and a double could not tell two numbers apart.
_MOST_DIGITS = 12
_LONGEST_FIGURE = 16
_SHORT_CHANGE = 4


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
def _numeral(words: Words, text: Text, at: int, end: int, role: int) -> float:
    """The value of a number word that goes on from the token before, or -1."""
    if at >= end or text.kinds[at] & (PAUSE | STOP):
        return -1.0
    slot = next_slot(words, text.hashes[at], role, -1)
    return (words.entries[slot] >> VALUE_SHIFT) / 2 if slot >= 0 else -1.0


@step
def _unscaled(words: Words, text: Text, at: int, end: int) -> tuple[float, int]:
    """The value and the end of 25, twenty-five, 二〇二〇 or 三点五. The value of a code is -1, that of a scale 0."""
    if kind_of(text, at) == NUMBER:
        return _digits(words, text, at), at + 1
    slot = next_slot(words, text.hashes[at], NUMERAL, -1)
    if slot < 0:
        return 0.0, at
    value, divisor, end = (words.entries[slot] >> VALUE_SHIFT) / 2, 0.0, min(end, at + _MOST_DIGITS)
    while True:
        at += 1
        if not divisor and _numeral(words, text, at + 1, end, NUMERAL) >= 0 and has_role(words, text, at, POINT):
            divisor, at = 1.0, at + 1
        digit = _numeral(words, text, at, end, NUMERAL)
        if 0 <= digit < 10 and (divisor or kind_of(text, at) == UNSPACED):
            value, divisor = 10 * value + digit, 10 * divisor
        elif 0 < digit < 10 < value and value % 10 == 0:
            value += digit
        else:
            return value / max(1.0, divisor), at


@step
def _amount(words: Words, text: Text, at: int, end: int) -> tuple[float, int]:
    """The value and the end of numbers with their scales, such as 3 million or 一亿二千万."""
    total = scale = 0.0
    while True:
        value, stop = _unscaled(words, text, at, end)
        if value < 0:
            return (total, at) if total else (value, stop)
        # A figure may begin with a scale, as 十五 does, whatever punctuation stands before it.
        slot = next_slot(words, text.hashes[stop], SCALE, -1) if stop < end else -1
        if slot < 0 or (stop > at and text.kinds[stop] & (PAUSE | STOP)):
            is_clipped = scale and stop == at + 1 and kind_of(text, at) == UNSPACED and value < 10  # 一万五 is 15000
            return total + value * (scale / 10 if is_clipped else 1), stop
        scale = (words.entries[slot] >> VALUE_SHIFT) / 2
        smaller = total % scale  # 一亿二千万 scales only the 二千
        total, at = total - smaller + (smaller + value or 1.0) * scale, stop + 1
        if _numeral(words, text, at + 1, end, NUMERAL) >= 0 and has_role(words, text, at, JOINER):
            at += 1
        if at >= end or text.kinds[at] & (PAUSE | STOP) or not _is_number(words, text, at):
            return total, at


@step
def next_figure(words: Words, text: Text, at: int, end: int) -> tuple[int, int]:
    """A key for the value of the first figure from `at` on, and where that ends. The key is 0 if there is none."""
    at = next_part(words, text, at, end)
    while at < end and is_plain(words, text, at):
        at = next_part(words, text, at + 1, end)
    if at >= end:
        return 0, end
    negative = has_role(words, text, at, MINUS)
    at = next_part(words, text, at + 1, text.size) if negative else at
    value, stop = _amount(words, text, at, max(at + 1, min(end, at + _LONGEST_FIGURE)))
    # Keys of codes are odd. Those of values are even and lack the last bits, as 1.1 times 100 is not quite 110.
    key = i64(text.hashes[at]) | 1 if value < 0 else 2 * (np.float64(value).view(i64) + 128 >> 8) + 2
    return -key if negative else key, stop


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
def figures_within(words: Words, span: Span) -> Span:
    """What to quote of a change: all of a short one, and of a long one the stretch that holds its figures."""
    if length(span) <= _SHORT_CHANGE:
        return span
    first = last = at = next_part(words, span.text, span.start, span.end)
    while at < span.end:
        last, at = at + 1, next_part(words, span.text, at + 1, span.end)
    return Span(span.text, first, last)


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
