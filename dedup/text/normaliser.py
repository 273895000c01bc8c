"""What each character is and how it is spelled once normalised, as tables that kernels can read.

Two texts are equal under NFKC exactly when they are under NFKD, and NFKD works a character at a
time. So the tables hold each character's case-folded NFKD form.
"""

import functools
import itertools
import string
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dedup.arrays import resident, save
from dedup.cache import cached_file, module_folder
from dedup.compiled import Array, address, inline, load8, load32
from dedup.text import punctuation

# A character's class. The first four are also the kinds of token.
WORD, NUMBER, UNSPACED, SYMBOL, COMPOUND, MARK, INVISIBLE, GAP, APOSTROPHE, HYPHEN, DOT, COMMA = range(12)
KIND = 3

# What a token carries beside its kind: its first letter's case, and what separates it from the token before.
CAPITAL, SPACE, PAUSE, STOP, LINE, BRACKET = 4, 8, 16, 32, 64, 128

# A shortcut is a kind or a gap's flags, with one of these. Most characters need nothing else.
IS_TOKEN, NO_SHORTCUT = 0x100, 0x200

_PUNCTUATION = {
    "'’ʼ": (APOSTROPHE, 0),
    "-‐–−": (HYPHEN, 0),
    ".": (DOT, STOP),
    ",": (COMMA, PAUSE),
    ":!?;。؟।": (GAP, STOP),
    "—―|~〜`´_": (GAP, PAUSE),
    "\n\r\v\f\x85\u2028\u2029": (GAP, LINE | SPACE),
    "#%&*/@\\‰‱′§٪": (SYMBOL, 0),
}
_SPECIAL = {character: entry for characters, entry in _PUNCTUATION.items() for character in characters}
_LOOKALIKES = {"×": "*", "÷": "/", "〜": "~"}
# Thai and Lao, Tibetan, Myanmar, Khmer, kana and Bopomofo, Han, Yi, and the Han supplements.
_UNSPACED = [
    (0xE00, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x312F),
    (0x31A0, 0xA4CF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
]


class Alphabet(NamedTuple):
    """Addresses of the tables."""

    classes: int
    places: int
    spellings: int
    rules: int
    ascii_shortcuts: int
    """By a byte and the one after it."""
    wide_shortcuts: int
    """By the code point of a three-byte character."""


def _classify(character: str) -> tuple[int, int]:
    if character in _SPECIAL:
        return _SPECIAL[character]
    category, code = unicodedata.category(character), ord(character)
    if category == "Cf" or 0xFE00 <= code <= 0xFE0F:
        # Tag characters are format characters too, but they are all that tells regional flags apart.
        return (MARK if code > 0xE0000 else INVISIBLE), 0
    if category == "Nd":
        return NUMBER, 0
    if category[0] in "LN":
        return (UNSPACED if any(low <= code <= high for low, high in _UNSPACED) else WORD), 0
    if category[0] == "P":
        bracket = category in ("Ps", "Pe") and character not in "《》〈〉「」『』"
        return GAP, BRACKET if bracket else PAUSE
    if category[0] == "Z" or category == "Cc":
        return GAP, SPACE
    return (MARK if category[0] == "M" else SYMBOL), 0


def _normalise(character: str) -> tuple[int, int, str]:
    """A character's class, flags and normalised spelling."""
    spelling = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    spelling = "".join(str(unicodedata.decimal(part, part)) for part in spelling)
    kind, flags = _classify(spelling[0])
    if character in "⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ":
        return COMPOUND, flags, f"^ {spelling}"  # x² is not x₂, nor 2ⁿ 2n
    if kind == MARK:
        return kind, flags, spelling  # whole: the Thai vowel am is a mark and a letter
    if character == "，" or (kind == DOT and len(spelling) > 1):
        return GAP, flags, spelling  # never part of a number
    flags |= CAPITAL * (character.isupper() or character.istitle())
    if unicodedata.category(character) == "No" and spelling[0].isdigit():
        return COMPOUND, flags, spelling.rstrip(".")  # 1½ is not 11/2
    runs = itertools.groupby(spelling, lambda part: kind if _classify(part)[0] == MARK else _classify(part)[0])
    tokens = ["".join(run) for run_kind, run in runs if run_kind <= SYMBOL]
    if tokens and tokens != [spelling]:
        return COMPOUND, flags, " ".join(tokens[:2]) + "".join(tokens[2:])  # never more tokens than bytes
    if kind == HYPHEN or spelling in "—―":
        return kind, flags, "-"
    return kind, flags, "'" if kind == APOSTROPHE else spelling


def _shape(kind: int, flags: int, spelling: str) -> str:
    """What the rules of punctuation see of a character."""
    if flags & SPACE or kind == INVISIBLE:
        return " "
    if len(spelling := _LOOKALIKES.get(spelling, spelling)) == 1 and spelling in string.punctuation:
        return spelling
    if kind == COMPOUND:
        return "^" if spelling[0] == "^" else "0"
    return {WORD: "a", MARK: "a", NUMBER: "0", UNSPACED: "u", SYMBOL: "$"}.get(kind, '"')


def _shortcuts(classes: Array, places: Array, rules: Array) -> tuple[Array, Array]:
    kinds, flags, shapes = classes[:0x10000].view(np.uint8).reshape(-1, 4).T[:3].astype(np.uint16)
    plain = np.where(kinds <= SYMBOL, IS_TOKEN | kinds | flags, flags)
    as_mark, as_next = rules[punctuation.REACH, shapes], rules[punctuation.REACH + 1, shapes]

    alone = ((kinds == UNSPACED) | (kinds == SYMBOL)) & (places[:0x10000] == 0)
    wide = np.where(alone | (kinds == GAP) & (as_mark == 0), plain, NO_SHORTCUT)

    # The lead bytes from E5 to E9 begin Han characters; after any other, anything may follow.
    first, second = np.arange(256), np.arange(256)[:, None]
    han, beyond = (second >= 0xE5) & (second <= 0xE9), second >= 0x80
    follows = np.where(han, as_next[ord("字")], np.where(beyond, ~np.uint64(0), as_next[second]))
    may_join = (kinds[first] == APOSTROPHE) | (kinds[first] == COMMA) & ((kinds[second] == NUMBER) | beyond & ~han)
    is_gap = (kinds[first] >= GAP) & (kinds[first] != HYPHEN) & (as_mark[first] & follows == 0) & ~may_join
    # The shortcut folds case by setting one bit, which would spoil such symbols as @.
    is_token = (kinds[first] == WORD) | (kinds[first] <= SYMBOL) & (first & 0x20 != 0)
    narrow = np.where((first < 0x80) & (is_gap | is_token), plain[first], NO_SHORTCUT)
    return narrow.astype(np.uint16), wide.astype(np.uint16)


def _write_tables(path: Path) -> None:
    classes = np.full(sys.maxunicode + 1, ord("$") << 16 | SYMBOL, np.uint32)
    places = np.zeros(sys.maxunicode + 1, np.uint32)
    spellings = bytearray()
    for code in range(sys.maxunicode + 1):
        if unicodedata.category(character := chr(code)) not in ("Cn", "Co", "Cs"):
            kind, flags, spelling = _normalise(character)
            classes[code] = ord(_shape(kind, flags, spelling)) << 16 | flags << 8 | kind
            if spelling != character:
                places[code] = len(spellings) << 8 | len(spelling.encode())
                spellings += spelling.encode()
    rules = punctuation.accepting()
    tables = classes, places, np.frombuffer(spellings, np.uint8), rules, *_shortcuts(classes, places, rules)
    save(path, zip(Alphabet._fields, tables, strict=True))


@functools.cache
def _tables() -> dict[str, Array]:
    path = module_folder(__name__) / f"alphabet-{unicodedata.unidata_version}"
    return resident(cached_file(path, _write_tables))


@functools.cache
def alphabet() -> Alphabet:
    return Alphabet(*(address(_tables()[name]) for name in Alphabet._fields))


@inline
def character(alphabet: Alphabet, at: int, end: int) -> tuple[int, int, int, int]:
    """The code point at an address, its size in bytes, its class and its flags. Past the end lies a space."""
    if at >= end:
        return 32, 0, GAP, 0
    code, size = load8(at), 1
    if code >= 0x80:
        size = min(2 + (code >= 0xE0) + (code >= 0xF0), end - at)
        code &= 0x7F >> size
        for i in range(1, size):
            code = code << 6 | load8(at + i) & 0x3F
        code = min(code, 0x10FFFF)
    entry = load32(alphabet.classes + 4 * code)
    return code, size, entry & 0xFF, entry >> 8 & 0xFF


@inline
def shape(alphabet: Alphabet, code: int) -> int:
    return load8(alphabet.classes + 4 * code + 2)


@inline
def spelling(alphabet: Alphabet, code: int, at: int, size: int) -> tuple[int, int]:
    """Where the normalised bytes of the character at an address start and end."""
    place = load32(alphabet.places + 4 * code)
    if not place:
        return at, at + size
    return alphabet.spellings + (place >> 8), alphabet.spellings + (place >> 8) + (place & 0xFF)
