"""The guards: walk through the changes between two aligned texts, and object to any that matters."""

from typing import NamedTuple

from dedup.compiled import load8, step
from dedup.text.normaliser import BRACKET, NUMBER, PAUSE, SYMBOL
from dedup.verify.align import COLUMNS, KEPT, LENGTH, NEW
from dedup.verify.credits import is_credit, is_sign_off, without_credits
from dedup.verify.evidence import FIGURE, NEGATED, NO_OBJECTION, OTHER_NAME, PASSAGE, REORDERED, REVERSED, REWORDED
from dedup.verify.figures import changes_figure, figures_within, whole_figures
from dedup.verify.lexicon import MINUS, NAME, OPPOSITE, UNIT, Words, has_role
from dedup.verify.meanings import MOST_MEANINGS, changes_form, changes_negation, clash
from dedup.verify.names import HISTORY, changes_name, changes_terms, is_shouted
from dedup.verify.text import (
    LONGEST_SENTENCE,
    Pointer,
    Span,
    Text,
    find,
    grow,
    half_words,
    kind_of,
    length,
    pointer,
    sentence_edge,
    starts_sentence,
)

NOTES = HISTORY + 2 * MOST_MEANINGS
# In half words: four words, or eight Han characters.
_PASSAGE = 8
# A keeper's span that is longer than the new one by more tokens than this was left out, not replaced.
_SLACK = 8


class Objection(NamedTuple):
    kind: int
    lost: Span
    gained: Span


@step
def _letters(words: Words, span: Span) -> int:
    """A hash of a span without its spaces and dashes. Digits that part differently are another figure."""
    text, value = span.text, 0
    for at in range(span.start, span.end):
        if kind_of(text, at) == SYMBOL and has_role(words, text, at, MINUS):
            continue
        value += kind_of(text, at) == NUMBER
        for place in range(text.address + text.starts[at], text.address + text.ends[at]):
            value = value * 0x100000001B3 + (load8(place) | (32 if ord("A") <= load8(place) <= ord("Z") else 0))
    return value


@step
def _is_respaced(words: Words, lost: Span, gained: Span) -> bool:
    """The same letters, as in "per cent" and "percent"."""
    return _letters(words, lost) == _letters(words, gained) != 0 and not changes_figure(words, lost, gained)


@step
def _fresh(lost: Span, gained: Span) -> int:
    """How many half words of the new side the old one lacks."""
    count = 0
    for at in range(gained.start, gained.end):
        if find(lost.text, lost.start, lost.end, gained.text.hashes[at]) < 0:
            count += half_words(gained.text, at, at + 1)
    return count


@step
def _replaced(skipped: Span, gained: Span) -> Span:
    """The part of what a copy skipped that the change bears on. Whole sentences may be left out or moved."""
    kept, start, end = skipped
    if length(gained) and 0 <= end - start <= length(gained) + _SLACK:
        return skipped
    if starts_sentence(kept, start):
        return Span(kept, sentence_edge(kept, end, -1), end)
    stop = sentence_edge(kept, start, 1)
    return Span(kept, start, end if start <= end < stop else stop)


@step
def _is_splice(skipped: Span, gained: Span) -> bool:
    """Whether the start of one statement is joined to the end of another: Ann [won and Bob] lost."""
    kept, start, end = skipped
    if starts_sentence(kept, start) or starts_sentence(kept, end):
        return False
    if end < start or (not length(gained) and sentence_edge(kept, start, 1) < end):
        return True
    if end - start > LONGEST_SENTENCE:
        return True
    is_clause = (kept.kinds[start] | kept.kinds[end]) & (PAUSE | BRACKET)
    return not is_clause and half_words(kept, start, end) >= _PASSAGE + 2 * length(gained)


@step
def _judge(words: Words, lost: Span, gained: Span, notes: Pointer) -> int:
    """The objection to one change."""
    new, entries = gained.text, pointer(notes, HISTORY)
    if length(gained) > LONGEST_SENTENCE:
        return PASSAGE
    if _is_respaced(words, lost, gained):
        return NO_OBJECTION
    # Words in the place of the keeper's opening are another headline, however few.
    is_addition = length(gained) and not length(lost) and (gained.start > 0 or lost.end == 0)
    if is_addition and is_sign_off(words, gained):
        return NO_OBJECTION
    fresh = _fresh(lost, gained)
    is_sentence = starts_sentence(new, gained.start) and starts_sentence(new, gained.end)
    if fresh >= _PASSAGE or (is_sentence and fresh > (2 if length(lost) else 0)):
        return PASSAGE
    if changes_figure(words, lost, gained):
        return FIGURE
    if not length(gained) and gained.end == new.size:
        return NO_OBJECTION  # a text that breaks off contradicts nothing
    if changes_negation(words, lost, gained):
        return NEGATED
    objection = clash(words, lost, gained, OPPOSITE | UNIT | NAME, entries)
    if not objection and length(lost) + length(gained) == 1 and lost.end < lost.text.size and gained.end < new.size:
        wider = grow(lost, gained, 0, 1)  # 美元 became 元
        objection = clash(words, wider[0], wider[1], UNIT, entries)
    if objection:
        return objection
    if changes_form(words, lost, gained):
        return REVERSED
    if changes_name(words, lost, gained, fresh > 0 and length(lost) > 0):
        start, end = sentence_edge(new, gained.start, -1), sentence_edge(new, gained.end, 1)
        if not is_credit(words, new, start, end):
            return REWORDED if is_shouted(new, gained.start) else OTHER_NAME
    return changes_terms(words, lost, gained, notes)


@step
def _is_trimmed(words: Words, skipped: Span, gained: Span, may_excerpt: bool) -> bool:
    """The only change that a short text is allowed: at its edge, by a credit or by whole sentences."""
    if length(gained):
        return False
    if may_excerpt:
        return starts_sentence(skipped.text, skipped.start) and starts_sentence(skipped.text, skipped.end)
    return not length(without_credits(words, skipped))


@step
def guard(
    words: Words, new: Text, kept: Text, blocks: Pointer, used: int, is_short: bool, may_excerpt: bool, notes: Pointer
) -> Objection:
    """The weightiest objection to dropping the new text. `notes` is room for NOTES values."""
    found = Objection(NO_OBJECTION, Span(kept, 0, 0), Span(new, 0, 0))
    at = there = notes[0] = 0
    for block in range(0, used, COLUMNS):
        skipped, added = Span(kept, there, blocks[block + KEPT] + 0), Span(new, at, blocks[block + NEW] + 0)
        at, there = added.end + blocks[block + LENGTH], skipped.end + blocks[block + LENGTH]
        if not length(skipped) and not length(added):
            continue
        gained = without_credits(words, added)
        lost = _replaced(skipped, gained)
        kind = _judge(words, lost, gained, notes) if length(lost) or length(gained) else NO_OBJECTION
        if not kind and _is_splice(skipped, gained):
            kind = REORDERED if length(skipped) < 0 else REWORDED
        is_edge = block == 0 or block == used - COLUMNS
        if not kind and is_short and not (is_edge and _is_trimmed(words, skipped, gained, may_excerpt)):
            kind, lost = REWORDED, skipped if length(skipped) > 0 else lost
        if kind == FIGURE:
            lost, gained = whole_figures(words, lost, gained)
            return Objection(kind, figures_within(words, lost), figures_within(words, gained))
        if kind and (kind < found.kind or not found.kind):
            found = Objection(kind, Span(kept, lost.end, lost.end) if kind == PASSAGE else lost, gained)
    return found
