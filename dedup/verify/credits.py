"""Additions that say nothing new: bylines, source lines and a page's furniture."""

from dedup.compiled import step
from dedup.text.normaliser import BRACKET, NUMBER, PAUSE, SPACE, UNSPACED, WORD
from dedup.verify.lexicon import (
    BYLINE,
    COMMON,
    CREDIT,
    NEGATION,
    NOTICE,
    NUMERAL,
    OPPOSITE,
    SURNAME,
    Words,
    has_role,
    is_plain,
    phrase_at,
)
from dedup.verify.text import (
    Span,
    Text,
    follows_colon,
    half_words,
    is_capitalised,
    kind_of,
    sentence_edge,
    starts_sentence,
)

# Lengths in half words.
_LONGEST_CREDIT = 50
_LONGEST_BYLINE = 24
_LONGEST_OPENING = 8
_LONGEST_SIGN_OFF = 8


@step
def _is_set_apart(text: Text, at: int) -> bool:
    return starts_sentence(text, at) or bool(text.kinds[at] & BRACKET)


@step
def _mentions(words: Words, text: Text, start: int, end: int, roles: int) -> int:
    """Where the first phrase with one of the roles begins, or `end`."""
    while start < end and (not phrase_at(words, text, start, end, roles) or is_plain(words, text, start)):
        start += 1
    return start


@step
def _is_byline(words: Words, text: Text, start: int, end: int) -> bool:
    """By Ann Lee, but not: By Monday the river had fallen."""
    first = start + phrase_at(words, text, start, end, BYLINE)
    if not start < first < end:
        return False
    if follows_colon(text, first):
        return True
    if kind_of(text, start) == UNSPACED:
        return bool(text.kinds[start] & BRACKET or text.kinds[first] & SPACE) or has_role(words, text, first, SURNAME)
    names = 0
    for at in range(first, end):
        names += is_capitalised(text, at)
        is_prose = kind_of(text, at) == WORD and not is_capitalised(text, at)
        if kind_of(text, at) == NUMBER or (is_prose and not has_role(words, text, at, COMMON | BYLINE)):
            return False
    return names > 0


@step
def is_credit(words: Words, text: Text, start: int, end: int) -> bool:
    """Whether a sentence is a byline or a source line. One that announces a correction is news."""
    size = half_words(text, start, end)
    if size > _LONGEST_CREDIT or _mentions(words, text, start, end, NOTICE) < end:
        return False
    credit = _mentions(words, text, start, end, CREDIT)
    if credit < end:
        after = credit + phrase_at(words, text, credit, end, CREDIT)
        closes = size <= _LONGEST_BYLINE and (after == end or _is_set_apart(text, after))
        if closes or half_words(text, start, credit) <= _LONGEST_OPENING:
            return True
    return size <= _LONGEST_BYLINE and _is_byline(words, text, start, end)


@step
def without_credits(words: Words, span: Span) -> Span:
    """What is left of a span once the credits at its start and its end are gone."""
    text, first, last, start = span.text, span.end, span.end, span.start
    if span.start == span.end or half_words(text, span.start, span.end) > 4 * _LONGEST_CREDIT:
        return span
    while start < span.end:
        end = min(sentence_edge(text, start + 1, 1), span.end)
        stands_alone = _is_set_apart(text, start) or (end == text.size and text.kinds[start] & (PAUSE | SPACE) > 0)
        ends_alone = _is_set_apart(text, end) or start == 0
        if not (stands_alone and ends_alone and is_credit(words, text, start, end)):
            first, last = min(first, start), end
        start = end
    return Span(text, first, last)


@step
def is_sign_off(words: Words, span: Span) -> bool:
    """Whether an addition is a few words that stand alone, at an edge or in brackets, and state nothing."""
    text, start, end = span
    if half_words(text, start, end) > _LONGEST_SIGN_OFF:
        return False
    opens = start == 0 or text.kinds[start] & BRACKET > 0
    closes = end == text.size or text.kinds[end] & BRACKET > 0
    heads = start == 0 and (starts_sentence(text, end) or follows_colon(text, end))
    if not ((opens and closes) or heads or (end == text.size and starts_sentence(text, start))):
        return False
    for at in range(start, end):
        if kind_of(text, at) == NUMBER:
            return False
    return _mentions(words, text, start, end, NOTICE | NEGATION | NUMERAL | OPPOSITE) == end
