"""What each character is and how it is spelled once normalised, as tables that kernels can read.

Two texts are equal under NFKC exactly when they are under NFKD, and NFKD works a character at a
time. So the tables hold each character's case-folded NFKD form.
"""

import functools
import itertools
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dedup.arrays import decode, mapped, save
from dedup.cache import cached_file, source_digest
from dedup.compiled import address, inline, load8, load16, load32

# A character's class. The first four are also the kinds of token.
WORD, NUMBER, UNSPACED, SYMBOL, COMPOUND, MARK, INVISIBLE, GAP, APOSTROPHE, HYPHEN, DOT, COMMA, COLON, BANG = range(14)
KIND = 3

# What a token carries beside its kind: its first letter's case, and what separates it from the token before.
CAPITAL, SPACE, PAUSE, STOP, LINE, BRACKET = 4, 8, 16, 32, 64, 128

_PUNCTUATION = {
    "'’ʼ": (APOSTROPHE, 0),
    "-‐–−": (HYPHEN, 0),
    ".": (DOT, STOP),
    ",": (COMMA, PAUSE),
    ":": (COLON, STOP),
    "!": (BANG, STOP),
    "?;。؟।": (GAP, STOP),
    "—―|~〜`´_": (GAP, PAUSE),
    "\n\r\v\f\x85\u2028\u2029": (GAP, LINE | SPACE),
    "#%&*/@\\‰‱′§": (SYMBOL, 0),
}
_SPECIAL = {character: entry for characters, entry in _PUNCTUATION.items() for character in characters}
# Thai and Lao, Tibetan, Myanmar, Khmer, kana and Bopomofo, Han, Yi, and the Han supplements.
_UNSPACED = [(0xE00, 0x109F), (0x1780, 0x17FF), (0x3005, 0x312F), (0x31A0, 0xA4CF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)]


class Alphabet(NamedTuple):
    """Addresses of the tables."""

    classes: int
    places: int
    spellings: int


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
    if character == "，" or (kind == DOT and len(spelling) > 1):
        return GAP, flags, spelling  # never part of a number
    flags |= CAPITAL * (character.isupper() or character.istitle())
    if unicodedata.category(character) == "No" and spelling[0].isdigit():
        return COMPOUND, flags, spelling.rstrip(".")  # 10² is not 102, and 1½ is not 11/2
    runs = itertools.groupby(spelling, lambda part: kind if _classify(part)[0] == MARK else _classify(part)[0])
    tokens = ["".join(run) for run_kind, run in runs if run_kind <= SYMBOL]
    if tokens and tokens != [spelling]:
        return COMPOUND, flags, " ".join(tokens[:2]) + "".join(tokens[2:])  # never more tokens than bytes
    return kind, flags, "-" if kind == HYPHEN else spelling


def _write_tables(path: Path) -> None:
    classes = np.full(sys.maxunicode + 1, SYMBOL, np.uint16)
    places = np.zeros(sys.maxunicode + 1, np.uint32)
    spellings = bytearray()
    for code in range(sys.maxunicode + 1):
        if unicodedata.category(character := chr(code)) not in ("Cn", "Co", "Cs"):
            kind, flags, spelling = _normalise(character)
            classes[code] = flags << 8 | kind
            if spelling != character:
                places[code] = len(spellings) << 8 | len(spelling.encode())
                spellings += spelling.encode()
    save(path, [("classes", classes), ("places", places), ("spellings", np.frombuffer(spellings, np.uint8))])


@functools.cache
def _tables() -> dict[str, np.ndarray]:
    name = f"alphabet-{unicodedata.unidata_version}-{source_digest(__name__)}"
    return decode(mapped(cached_file(name, _write_tables)))


@functools.cache
def alphabet() -> Alphabet:
    return Alphabet(*(address(_tables()[name]) for name in Alphabet._fields))


@inline
def character(alphabet: Alphabet, at: int, end: int) -> tuple[int, int, int, int]:
    """The code point at an address, its size in bytes, its class and its flags. Past the end lies a gap."""
    if at >= end:
        return 0, 0, GAP, 0
    code, size = load8(at), 1
    if code >= 0x80:
        size = min(2 + (code >= 0xE0) + (code >= 0xF0), end - at)
        code &= 0x7F >> size
        for i in range(1, size):
            code = code << 6 | load8(at + i) & 0x3F
        code = min(code, 0x10FFFF)
    entry = load16(alphabet.classes + 2 * code)
    return code, size, entry & 0xFF, entry >> 8


@inline
def spelling(alphabet: Alphabet, code: int, at: int, size: int) -> tuple[int, int]:
    """Where the normalised bytes of the character at an address start and end."""
    place = load32(alphabet.places + 4 * code)
    if not place:
        return at, at + size
    return alphabet.spellings + (place >> 8), alphabet.spellings + (place >> 8) + (place & 0xFF)
