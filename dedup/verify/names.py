"""Names that were replaced or added, and terms that were replaced throughout or changed places."""

from dedup.compiled import i64, load8, step
from dedup.text.normaliser import CAPITAL, NUMBER, UNSPACED
from dedup.verify.evidence import NO_OBJECTION, OTHER_TERM, REORDERED
from dedup.verify.lexicon import COMMON, NEGATION, NUMERAL, SCALE, SURNAME, UNIT, Words, has_role
from dedup.verify.text import (
    Pointer,
    Span,
    Text,
    find,
    half_words,
    is_capitalised,
    kind_of,
    length,
    pointer,
    starts_sentence,
)

_REMEMBERED = 32
HISTORY = 1 + 2 * _REMEMBERED
# How far a text is searched for a word, which keeps the search linear.
_NEIGHBOURHOOD = 1000
_EVERYDAY = COMMON | NEGATION | NUMERAL | SCALE | UNIT


@step
def is_shouted(text: Text, at: int) -> bool:
    """Whether a token stands in a run of words in capitals, where a capital says nothing."""
    count = 0
    for place in range(max(0, at - 2), min(at + 3, text.size)):
        last = load8(text.address + text.ends[place] - 1)
        count += text.ends[place] - text.starts[place] > 1 and ord("A") <= last <= ord("Z")
    return count >= 3


@step
def _is_name(words: Words, text: Text, at: int) -> bool:
    if not is_capitalised(text, at):
        return False
    if not starts_sentence(text, at) and not is_shouted(text, at):
        # In mid-sentence even a common word is a name: vitamin A, Phase I, the WHO.
        return not has_role(words, text, at, _EVERYDAY & ~COMMON)
    if has_role(words, text, at, _EVERYDAY):
        return False
    for place in range(max(0, at - _NEIGHBOURHOOD), min(at + _NEIGHBOURHOOD, text.size)):
        if text.hashes[place] == text.hashes[at] and not text.kinds[place] & CAPITAL:
            return False
    return True


@step
def _has_other_name(words: Words, span: Span, other: Span) -> bool:
    """Whether a span has a name that the other lacks, or has its names in another order."""
    place = other.start
    for at in range(span.start, span.end):
        if _is_name(words, span.text, at):
            place = find(other.text, place, other.end, span.text.hashes[at]) + 1
            if not place:
                return True
    return False


@step
def changes_name(words: Words, lost: Span, gained: Span, is_replacement: bool) -> bool:
    if _has_other_name(words, gained, lost):
        return True
    if not is_replacement:
        return False
    if max(length(lost), length(gained)) <= 3 and has_role(words, lost.text, lost.start, SURNAME):
        return has_role(words, gained.text, gained.start, SURNAME)
    return _has_other_name(words, lost, gained)


@step
def _bag(span: Span) -> int:
    """A hash of a span's tokens, in whatever order."""
    total = 0
    for at in range(span.start, span.end):
        total += i64(span.text.hashes[at])
    return total


@step
def _is_everyday(words: Words, span: Span) -> bool:
    at = span.start
    while at < span.end and (kind_of(span.text, at) == NUMBER or has_role(words, span.text, at, _EVERYDAY)):
        at += 1
    return at == span.end


@step
def _echoes(span: Span, other: Span) -> bool:
    """Whether a span's first token comes again in it and not in the other: two edits so close that they merged."""
    if length(span) < 3:
        return False
    token = span.text.hashes[span.start]
    return find(span.text, span.start + 2, span.end, token) >= 0 > find(other.text, other.start, other.end, token)


@step
def changes_terms(words: Words, lost: Span, gained: Span, history: Pointer) -> int:
    """The objection to a change in the light of those before it. `history` counts them, then lists the latest.

    This needs no word list and no capitals, so it sees names in any script.
    """
    old, new = _bag(lost), _bag(gained)
    is_replacement = length(lost) > 0 and length(gained) > 0
    size = max(half_words(lost.text, lost.start, lost.end), half_words(gained.text, gained.start, gained.end))
    # Two words may change places, but of three the outer ones change roles: cats chase dogs.
    swapped, repeated = old == new and length(gained) > 2, _echoes(lost, gained) and _echoes(gained, lost)
    count = history[0]
    for age in range(1, min(count, _REMEMBERED) + 1):
        earlier = pointer(history, 1 + 2 * ((count - age) % _REMEMBERED))
        swapped |= earlier[0] == new and earlier[1] == old and age <= 2 and (is_replacement or size > 2)
        repeated |= earlier[0] == old and earlier[1] == new and is_replacement
    latest = pointer(history, 1 + 2 * (count % _REMEMBERED))
    history[0], latest[0], latest[1] = count + 1, old, new
    if not (swapped or repeated) or _is_everyday(words, gained if length(gained) else lost):
        return NO_OBJECTION
    if swapped:
        return REORDERED
    # A word that the text still uses was only reworded. Of a Han name, other words use the characters.
    term, at = lost.text.hashes[lost.start], gained.start
    is_used = length(lost) == 1 and find(gained.text, at - _NEIGHBOURHOOD, at + _NEIGHBOURHOOD, term) >= 0
    return NO_OBJECTION if is_used and kind_of(lost.text, lost.start) != UNSPACED else OTHER_TERM
