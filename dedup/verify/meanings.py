"""Changes that turn the meaning round: a negation, an opposite, another unit, another place."""

from dedup.compiled import inline, load8, step, u64
from dedup.text.normaliser import SPACE, SYMBOL, UNSPACED, WORD
from dedup.verify.evidence import NO_OBJECTION, OTHER_NAME, OTHER_UNIT, REVERSED
from dedup.verify.lexicon import (
    MEANING_BITS,
    NAME,
    NEGATION,
    OPPOSITE,
    PREFIXES,
    REACH,
    UNIT,
    VALUE_SHIFT,
    Words,
    extend,
    is_plain,
    next_slot,
    phrase_at,
)
from dedup.verify.text import Pointer, Span, Text, find, is_capitalised, kind_of, length

MOST_MEANINGS = 256
_SHORTEST_STEM = 4
_LONGEST_PREFIX = 7


@step
def negations(words: Words, span: Span) -> tuple[int, int]:
    """How many tokens look like a negation, and how many are one."""
    seeming = real = 0
    for at in range(span.start, span.end):
        if phrase_at(words, span.text, at, span.text.size, NEGATION):
            seeming, real = seeming + 1, real + (not is_plain(words, span.text, at))
    return seeming, real


@step
def changes_negation(words: Words, lost: Span, gained: Span) -> bool:
    old, new = negations(words, lost), negations(words, gained)
    # A negation that is the whole change is one, whatever phrase it makes: "is only" became "is not only".
    return old[0] != new[0] and (old[1] != new[1] or length(lost) + length(gained) == 1)


@step
def _prefix(text: Text, at: int, size: int) -> u64:
    value = 0
    for place in range(text.address + text.starts[at], text.address + text.starts[at] + size):
        value = value << 8 | load8(place) | 32
    return u64(value)


@step
def _differ_by_prefix(words: Words, kept: Text, there: int, new: Text, at: int) -> bool:
    """Safe and unsafe, or hypertension and hypotension."""
    old_size, new_size = kept.ends[there] - kept.starts[there], new.ends[at] - new.starts[at]
    for stem in range(1, min(old_size, new_size) + 1):
        if load8(kept.address + kept.ends[there] - stem) | 32 != load8(new.address + new.ends[at] - stem) | 32:
            break
        if stem >= _SHORTEST_STEM and max(old_size, new_size) - stem <= _LONGEST_PREFIX:
            one, other = _prefix(kept, there, old_size - stem), _prefix(new, at, new_size - stem)
            if next_slot(words, extend(min(one, other), max(one, other)), PREFIXES, -1) >= 0:
                return True
    return False


@step
def _is_suffix(span: Span) -> bool:
    """Whether a span is the sign that ends a grade or a name: AA-, B+, C#."""
    text, start, end = span
    if (
        not 0 < start < end <= start + 2
        or not is_capitalised(text, start - 1)
        or text.ends[start - 1] != text.starts[start]
    ):
        return False
    sign = load8(text.address + text.starts[start])
    ends_word = end == text.size or text.kinds[end] & SPACE > 0
    return ends_word and kind_of(text, end - 1) == SYMBOL and sign in (ord("+"), ord("-"), ord("#"))


@step
def changes_form(words: Words, lost: Span, gained: Span) -> bool:
    """Whether a word gave way to its opposite by prefix, a symbol or an emoji to another, or a sign came or went."""
    if _is_suffix(lost) != _is_suffix(gained):
        return True
    kept, new = lost.text, gained.text
    for at in range(gained.start, gained.end):
        if find(kept, lost.start, lost.end, new.hashes[at]) >= 0:
            continue
        for there in range(lost.start, lost.end):
            if kind_of(kept, there) == kind_of(new, at) == SYMBOL:
                return True
            if kind_of(kept, there) == kind_of(new, at) == WORD and _differ_by_prefix(words, kept, there, new, at):
                return True
    return False


@inline
def _holds(entries: Pointer, start: int, end: int, entry: int) -> bool:
    while start < end and entries[start] != entry:
        start += 1
    return start < end


@inline
def _bears_on(span: Span, start: int, end: int) -> bool:
    if start <= span.start < span.end <= end:
        return True
    # Han words have no edges. One character of a change, or a word that straddles its edge, is there by chance.
    return span.start <= start and end <= span.end and (end - start > 1 or kind_of(span.text, start) != UNSPACED)


@step
def _collect(words: Words, span: Span, roles: int, entries: Pointer, first: int) -> int:
    """List the entries of the phrases in or around a span, each once, from `first` on. Returns where they end."""
    text, count = span.text, first
    for start in range(max(0, span.start - REACH), span.end):
        key = u64(0)
        for at in range(start, min(start + REACH + 1, text.size)):
            key = extend(key, text.hashes[at])
            if not _bears_on(span, start, at + 1):
                continue
            # Two words are rivals only if they take in the same characters around the change.
            overhang = max(0, span.start - start) << 56 | max(0, at + 1 - span.end) << 48
            slot = next_slot(words, key, roles, -1)
            while slot >= 0:
                entry = words.entries[slot] | overhang
                if count - first < MOST_MEANINGS and not _holds(entries, first, count, entry):
                    entries[count], count = entry, count + 1
                slot = next_slot(words, key, roles, slot)
    return count


@step
def clash(words: Words, lost: Span, gained: Span, roles: int, entries: Pointer) -> int:
    """The objection if one meaning of a list is gone and another of that list has come.

    `entries` is room for twice MOST_MEANINGS.
    """
    middle = _collect(words, lost, roles, entries, 0)
    end = _collect(words, gained, roles, entries, middle) if middle else 0
    for old in range(middle):
        for new in range(middle, end):
            if (entries[old] ^ entries[new]) >> VALUE_SHIFT + MEANING_BITS:
                continue
            if not _holds(entries, middle, end, entries[old]) and not _holds(entries, 0, middle, entries[new]):
                role = entries[old] & (OPPOSITE | UNIT | NAME)
                return REVERSED if role == OPPOSITE else OTHER_UNIT if role == UNIT else OTHER_NAME
    return NO_OBJECTION
