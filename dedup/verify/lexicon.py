"""The word lists in `words/`, as a hash table that kernels can read. Each file there adds a language."""

import functools
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mmh3
import numpy as np

from dedup.arrays import decode, mapped, save
from dedup.cache import cached_file, source_digest
from dedup.compiled import Array, i64, inline, step, u64
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.text import Pointer, Text, pointer

_LISTS = "plain loose minus point joiners negations common surnames credits bylines notices tags markup"
PLAIN, LOOSE, MINUS, POINT, JOINER, NEGATION, COMMON, SURNAME = (1 << n for n in range(8))
CREDIT, BYLINE, NOTICE, TAG, MARKUP = (1 << n for n in range(8, 13))
NUMERAL, SCALE, OPPOSITE, UNIT, NAME, PREFIXES = (1 << n for n in range(13, 19))
# Marks a phrase that a longer one begins with, so that most look-ups stop after one token.
_BEGINNING = 1 << 19
# An entry is a role in its low bits and a value above them.
VALUE_SHIFT = 20
# The value of an opposite, a unit or a name is its list's number, and below that its meaning's number.
MEANING_BITS = 12
# The most tokens that a phrase can begin before a change and still be seen.
REACH = 4
_FACTOR = 0x9E3779B97F4A7C15
_FILES = sorted(Path(__file__).with_name("words").glob("*.toml"))


class Words(NamedTuple):
    """An open-addressed table, in which a phrase has a slot for each of its entries."""

    keys: Pointer
    entries: Pointer
    mask: int


def _listed() -> Iterator[tuple[str, int, int]]:
    """Spellings, role and value. A number's value is doubled, since a half is among them."""
    group = 0
    for path in _FILES:
        words = tomllib.loads(path.read_text(encoding="utf-8"))
        yield words.get("opposite_prefixes", ""), PREFIXES, 0
        yield from ((words.get(name, ""), 1 << n, 0) for n, name in enumerate(_LISTS.split()))
        for role, name in ((NUMERAL, "numerals"), (SCALE, "scales")):
            yield from ((spellings, role, int(2 * float(value))) for value, spellings in words.get(name, {}).items())
        for role, name in ((OPPOSITE, "opposites"), (UNIT, "units"), (NAME, "names")):
            for meanings in words.get(name, {}).values():
                group += 1
                yield from ((spellings, role, group << MEANING_BITS | n) for n, spellings in enumerate(meanings))


def _write_table(path: Path) -> None:
    phrases = [
        (phrase.strip(), role, value)
        for spellings, role, value in _listed()
        for phrase in spellings.split(",")
        if phrase.strip()
    ]
    tokens = tokenize(Texts.from_strings([phrase for phrase, _, _ in phrases]))
    rows = set()
    for n, (phrase, role, value) in enumerate(phrases):
        parts = tokens.hashes[tokens.bounds[n] : tokens.bounds[n + 1]].tolist()
        if role == PREFIXES:
            # Prefixes are no tokens, so they go by their bytes.
            parts = sorted(int.from_bytes(prefix.encode()) for prefix in phrase.partition("/")[::2])
        key = 0
        for part in parts:
            rows.add((key, _BEGINNING))
            key = (key * _FACTOR + part) % 2**64
        rows.add((key, value << VALUE_SHIFT | role))
    keys, entries = table = np.zeros((2, 4 << len(rows).bit_length()), np.uint64)
    for key, entry in sorted(rows):
        slot = key % len(keys)
        while entries[slot]:
            slot = (slot + 1) % len(keys)
        keys[slot], entries[slot] = key, entry
    save(path, [("table", table.view(np.int64))])


@functools.cache
def lexicon() -> Array:
    digest = mmh3.hash_bytes(b"".join(path.read_bytes() for path in _FILES))[:8].hex()
    return decode(mapped(cached_file(f"lexicon-{digest}-{source_digest(__name__)}", _write_table)))["table"]


@inline
def open_words(table: Array) -> Words:
    return Words(pointer(table, 0), pointer(table, len(table) // 2), len(table) // 2 - 1)


@inline
def extend(key: u64, token: u64) -> u64:
    return key * u64(_FACTOR) + token


@step
def next_slot(words: Words, key: u64, roles: int, after: int) -> int:
    """The next slot that gives a phrase one of the roles, or -1. Start with `after` at -1."""
    slot = (i64(key) if after < 0 else after + 1) & words.mask
    while words.entries[slot]:
        if words.keys[slot] == i64(key) and words.entries[slot] & roles:
            return slot
        slot = slot + 1 & words.mask
    return -1


@step
def has_role(words: Words, text: Text, at: int, roles: int) -> bool:
    return next_slot(words, text.hashes[at], roles, -1) >= 0


@step
def phrase_at(words: Words, text: Text, start: int, end: int, roles: int) -> int:
    """The length of the longest phrase with one of the roles that begins at `start` and ends by `end`, or 0."""
    key, found = u64(0), 0
    for at in range(start, end):
        key = extend(key, text.hashes[at])
        if next_slot(words, key, roles | _BEGINNING, -1) < 0:
            break
        if next_slot(words, key, roles, -1) >= 0:
            found = at + 1 - start
    return found


@step
def is_plain(words: Words, text: Text, at: int) -> bool:
    """Whether a token is part of a phrase that only looks like a figure or a negation."""
    start = max(0, at - REACH)
    while start <= at and start + phrase_at(words, text, start, text.size, PLAIN) <= at:
        start += 1
    return start <= at
