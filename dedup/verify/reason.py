"""Evidence as a sentence that a person can read."""

import numpy as np

from dedup.compiled import Array, address, i64, kernel, load8, step
from dedup.text.texts import Texts
from dedup.verify.evidence import DUPLICATE, NO_OBJECTION, PASSAGE
from dedup.verify.text import Pointer, pointer

# The first ten stand in the order of the objections.
_PHRASES: tuple[str, ...] = (
    "",
    "figure",
    "negation",
    "meaning",
    "unit",
    "name",
    "term",
    "word order",
    "new passage",
    "wording",
)
_PHRASES += (" changed: ", " added: ", " removed: ", ": ", " → ", "…", "excerpt: ", "% shared wording")
_CHANGED, _ADDED, _REMOVED, _COLON, _ARROW, _ELLIPSIS, _EXCERPT, _SHARED = range(10, 18)
_BOOK = np.array([phrase.encode() for phrase in _PHRASES], "S32")
_BOOK_ADDRESS = address(_BOOK)
_LONGEST_QUOTE = 60
_LONGEST_REASON = 2 * _LONGEST_QUOTE + 40


def reasons(new: Texts, kept: Texts, evidence: Array) -> Texts:
    """One for each pair, such as "figure changed: 3.2 → 3.5" or "62% shared wording"."""
    spans, data = np.empty((2, len(evidence)), np.int64), np.empty(len(evidence) * _LONGEST_REASON, np.uint8)
    _write(new.addresses, kept.addresses, np.ascontiguousarray(evidence), _BOOK_ADDRESS, spans, data)
    return Texts(spans[0], spans[1], data)


@step
def _say(out: Pointer, at: int, book: int, phrase: int) -> int:
    source = book + 32 * phrase
    while load8(source):
        out[at], at, source = load8(source), at + 1, source + 1
    return at


@step
def _quote(out: Pointer, at: int, book: int, start: int, end: int) -> int:
    """Copy the first bytes of a span onto one line."""
    stop = min(end, start + _LONGEST_QUOTE)
    while stop < end and load8(stop) & 0xC0 == 0x80:
        stop -= 1
    for source in range(start, stop):
        byte = max(load8(source), ord(" "))
        if byte == 0xED and load8(source + 1) >= 0xA0:
            byte = 0xEE  # a lone surrogate is not UTF-8; this makes it a private-use character
        if byte != ord(" ") or out[at - 1] != byte:
            out[at], at = byte, at + 1
    return _say(out, at, book, _ELLIPSIS) if stop < end else at


@kernel
def _write(new: Array, kept: Array, evidence: Array, book: int, spans: Array, data: Array) -> None:
    out, at = pointer(data, 0), 0
    for n in range(len(evidence)):
        found, start = evidence[n], at
        if found.objection == NO_OBJECTION:
            if found.excerpt and found.outcome == DUPLICATE:
                at = _say(out, at, book, _EXCERPT)
            # Rounded down, so that 100% means all. The margin is for shares that a float32 falls just short of.
            percent = int(found.coverage * 100.0 + 1e-5)
            for power in (100, 10, 1):
                if percent >= power or power == 1:
                    out[at], at = ord("0") + percent // power % 10, at + 1
            at = _say(out, at, book, _SHARED)
        else:
            lost, gained = found.kept_to > found.kept_from, found.new_to > found.new_from
            verb = _CHANGED if lost and gained else _REMOVED if lost else _ADDED
            at = _say(out, at, book, i64(found.objection))
            at = _say(out, at, book, _COLON if found.objection == PASSAGE else verb)
            at = _quote(out, at, book, kept[n] + found.kept_from, kept[n] + found.kept_to)
            if verb == _CHANGED:
                at = _say(out, at, book, _ARROW)
            at = _quote(out, at, book, new[n] + found.new_from, new[n] + found.new_to)
        spans[0, n], spans[1, n] = i64(data.ctypes.data) + start, at - start
