"""The word lists in `words/`, as a hash table that kernels can read. Each file there adds a language."""

import functools
import tomllib
from collections.abc import Iterator
from pathlib import Path

import mmh3
import numpy as np

from dedup.arrays import decode, mapped, save
from dedup.cache import cached_file, source_digest
from dedup.compiled import Array, inline, step, u64
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

_LISTS = ("negations", "negating_prefixes", "plain", "common", "credits", "bylines", "tags", "markup", "surnames")
NEGATION, PREFIX, PLAIN, COMMON, CREDIT, BYLINE, TAG, MARKUP, SURNAME = range(1, 10)
NUMERAL, SCALE, OPPOSITE, UNIT, NAME = range(10, 15)
# Marks a phrase that a longer one begins with, so that most look-ups stop after one token.
_BEGINNING = 15

# The columns of an entry. VALUE is twice a numeral's value, or the number of a meaning in its GROUP.
KEY, ROLE, GROUP, VALUE = range(4)
LONGEST = 8
_FACTOR = 0x9E3779B97F4A7C15
_FILES = sorted(Path(__file__).with_name("words").glob("*.toml"))


def _entries() -> Iterator[tuple[str, int, int, int]]:
    """Spellings, role, group and value."""
    group = 0
    for path in _FILES:
        words = tomllib.loads(path.read_text(encoding="utf-8"))
        for role, name in enumerate(_LISTS, NEGATION):
            yield words.get(name, ""), role, 0, 0
        for role, name in ((NUMERAL, "numerals"), (SCALE, "scales")):
            yield from ((spellings, role, 0, int(2 * float(value))) for value, spellings in words.get(name, {}).items())
        for role, name in ((OPPOSITE, "opposites"), (UNIT, "units"), (NAME, "names")):
            for meanings in words.get(name, {}).values():
                group += 1
                yield from ((spellings, role, group, number) for number, spellings in enumerate(meanings))


def _write_table(path: Path) -> None:
    phrases = [(phrase, *rest) for spellings, *rest in _entries() for phrase in spellings.split(",") if phrase.strip()]
    tokens = tokenize(Texts.from_strings([str(phrase[0]) for phrase in phrases]))
    rows = set()
    for n, (_, *rest) in enumerate(phrases):
        key = 0
        for token in tokens.hashes[tokens.bounds[n] : tokens.bounds[n + 1]].tolist():
            rows.add((key, _BEGINNING, 0, 0))
            key = (key * _FACTOR + token) % 2**64
        rows.add((key, *rest))
    table = np.zeros((4 << len(rows).bit_length(), 4), np.uint64)
    for row in sorted(rows):
        slot = row[KEY] % len(table)
        while table[slot, ROLE]:
            slot = (slot + 1) % len(table)
        table[slot] = row
    save(path, [("table", table.view(np.int64))])


@functools.cache
def lexicon() -> Array:
    digest = mmh3.hash_bytes(b"".join(path.read_bytes() for path in _FILES))[:8].hex()
    return decode(mapped(cached_file(f"lexicon-{digest}-{source_digest(__name__)}", _write_table)))["table"].reshape(
        -1, 4
    )


@inline
def extend(key: u64, token: u64) -> u64:
    return key * u64(_FACTOR) + token


@inline
def next_entry(words: Array, key: u64, after: int) -> int:
    """The next row with that key, or -1. Start with `after` at -1."""
    slot = (np.int64(key) if after < 0 else after + 1) & len(words) - 1
    while words[slot, ROLE]:
        if words[slot, KEY] == np.int64(key):
            return slot
        slot = slot + 1 & len(words) - 1
    return -1


@step
def entry_of(words: Array, key: u64, role: int) -> int:
    """The row that gives a token or phrase that role, or -1."""
    row = next_entry(words, key, -1)
    while row >= 0 and words[row, ROLE] != role:
        row = next_entry(words, key, row)
    return row


@step
def phrase_at(words: Array, hashes: Array, start: int, end: int, role: int) -> int:
    """The length of the longest phrase of that role which begins at `start` and ends by `end`, or 0."""
    key, length = u64(0), 0
    for i in range(start, end):
        key = extend(key, hashes[i])
        if next_entry(words, key, -1) < 0:
            break
        if entry_of(words, key, role) >= 0:
            length = i + 1 - start
    return length
