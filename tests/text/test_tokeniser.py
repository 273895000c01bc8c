"""The tokeniser against a plain reference, which has no shortcuts and works on strings."""

import ctypes
import functools
import mmap
import random
import re
import string
import unicodedata

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup.compiled import address
from dedup.text import normaliser
from dedup.text.normaliser import (
    CAPITAL,
    COMPOUND,
    DOT,
    GAP,
    HYPHEN,
    INVISIBLE,
    KIND,
    NUMBER,
    PAUSE,
    SPACE,
    SYMBOL,
    UNSPACED,
    WORD,
)
from dedup.text.punctuation import REACH, RULES
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

# Patterns see a text as one letter for each character's class, in the normaliser's order.
CLASSES = "wnuscmig'-.,"
REST = {WORD: r"(?:[wmi]|'(?=w))*", NUMBER: r"(?:[nmi]|\.(?=n)|,(?=nnn(?!n)))*", UNSPACED: "[mi]*", SYMBOL: "[mi]*"}
PIECES = [
    *string.punctuation,
    *"     \n\t\0aAxZ0179",
    *("the ", "Word", "don't", "1,000", "2.5", ", ", ". ", "--", "sixteenletterss", "a" * 16, "B" * 17, "7" * 70),
    *"中文一字，。！：（）“”、—…～·ａＡ１．－’éßİ²½℃ⁿ㍿한がｶﾞกำ้क़्я٣€×😀\u0301\u200b\u200d\ufe0f\xad\xa0\u3000\U00020000\ue000",
]


@functools.cache
def describe(character):
    if unicodedata.category(character) in ("Cn", "Co", "Cs"):
        return SYMBOL, 0, character, "$"
    kind, flags, spelling = normaliser._normalise(character)
    return kind, flags, spelling, normaliser._shape(kind, flags, spelling)


def token_hash(spelling):
    value, data = 0x9E3779B97F4A7CC1, spelling.encode(errors="surrogatepass")
    for at in range(0, len(data), 16):
        low, high = (int.from_bytes(data[i : i + 8], "little") for i in (at, at + 8))
        product = (low ^ 0xA0761D6478BD64F9) * (high ^ value)
        value = product % 2**64 ^ product >> 64
    return value


def has_meaning(shapes, at):
    padded = " " * REACH + shapes + " " * REACH
    return any(
        all(
            shape in allowed
            for shape, allowed in zip(padded[at + REACH - len(before) :], [*before, mark, *after], strict=False)
        )
        for before, mark, after in RULES
        if shapes[at] in mark
    )


def reference(text):
    """Each token's spelling and kind, and its start and end in characters."""
    characters = [describe(character) for character in text]
    classes, shapes = "".join(CLASSES[c[0]] for c in characters), "".join(c[3] for c in characters)
    tokens, gap, at = [], 0, 0
    while at < len(text):
        kind, flags, spelling, _ = characters[at]
        end = at + 1
        if kind == COMPOUND:
            for n, part in enumerate(spelling.split(" ")):
                tokens.append((part, min(describe(part[0])[0], SYMBOL) | (0 if n else gap | flags & CAPITAL), at, end))
            gap = 0
        elif kind == INVISIBLE or (kind >= GAP and not has_meaning(shapes, at)):
            gap |= flags | PAUSE * (kind == HYPHEN and not (tokens and tokens[-1][3] == at))
        else:
            kind = NUMBER if kind == DOT and classes[end : end + 1] == "n" else min(kind, SYMBOL)
            end = re.compile(REST[kind]).match(classes, end).end()
            # A comma groups thousands only after at most three digits, and before any decimal point.
            if misplaced := re.search(
                r"(?:(?:[nm]i*){4}|\.[nmi]*),", classes[at:end].replace(".", "n", classes[at] == ".")
            ):
                end = at + misplaced.end() - 1
            spelling += "".join(characters[i][2] for i in range(at + 1, end) if classes[i] not in "i',")
            tokens.append((spelling, kind | gap | flags & CAPITAL, at, end))
            gap = 0
        at = end
    if all(kind & KIND == SYMBOL for _, kind, _, _ in tokens):
        visible = [(i, c[2]) for i, c in enumerate(characters) if c[0] != INVISIBLE and not c[1] & SPACE]
        return [(spelling, SYMBOL, i, i + 1) for i, spelling in visible]
    return tokens


def rows(texts):
    tokens = tokenize(texts)
    flat = list(zip(*(column[: tokens.bounds[-1]].tolist() for column in tokens[:4]), strict=True))
    return [(flat[tokens.bounds[n] : tokens.bounds[n + 1]], tokens.words[n]) for n in range(len(texts))]


def assert_like_reference(strings):
    for text, (found, words) in zip(strings, rows(Texts.from_strings(strings)), strict=True):
        offsets = np.cumsum([0, *(len(c.encode(errors="surrogatepass")) for c in text)]).tolist()
        expected = [(token_hash(s), kind, offsets[start], offsets[end]) for s, kind, start, end in reference(text)]
        assert found == expected, ascii(text)
        assert words == len(expected) - sum(kind & KIND == UNSPACED for _, kind, _, _ in expected) // 2


def mixtures(count, seed):
    rng = random.Random(seed)
    palettes = (rng.sample(PIECES, rng.choice([3, 6, 30])) + rng.choice([[], [" ", "a", "1"]]) for _ in range(count))
    return ["".join(rng.choices(palette, k=rng.randrange(120))) for palette in palettes]


def test_mixtures_of_awkward_pieces_match_the_reference():
    assert_like_reference(mixtures(1500, seed=1))


def test_every_piece_matches_the_reference_wherever_a_round_of_64_bytes_cuts_it():
    pieces = ["12.50", "1,000,000", "don't", "café", "x - 1", "end.\n\n  Next", "word 中文", "a" * 16, "9" * 17]
    assert_like_reference([("ab " * 30)[:n] + " " + piece for piece in pieces for n in range(40, 70)])


def test_every_pair_of_ascii_characters_matches_the_reference():
    characters = string.punctuation + "aZ5 \n\0\x7f"
    assert_like_reference([f"{edge}{a}{b}{edge} z" for a in characters for b in characters for edge in "x5 中"])


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.lists(st.characters() | st.sampled_from(PIECES)).map("".join), max_size=4))
def test_any_text_matches_the_reference(strings):
    assert_like_reference(strings)


def test_no_character_gives_more_tokens_than_it_has_bytes():
    """The buffers have room for one token a byte."""
    texts = Texts.from_strings([chr(code) for code in range(0x20000)])
    assert (np.diff(tokenize(texts).bounds) <= texts.sizes).all()


def test_tokens_do_not_depend_on_the_bytes_around_a_text():
    strings = mixtures(300, seed=2)
    for before, after in [("word", "word"), ("1", ".5"), ("-", "\u0301"), ("中", ",000")]:
        framed = Texts.from_strings([before + text + after for text in strings])
        inner = Texts(framed.addresses + len(before.encode()), framed.sizes - len((before + after).encode()), framed)
        assert rows(inner) == rows(Texts.from_strings(strings))


def test_nothing_is_read_beyond_a_text_even_if_its_bytes_are_not_utf8():
    size = mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, 3 * size), np.uint8)
    pages[:] = np.random.default_rng(3).choice(list(b"a1 .-\x80\xb8\xc3\xe4\xf0\xff"), len(pages))
    for page in (0, 2):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(address(pages) + page * size), ctypes.c_size_t(size), 0) == 0
    sizes, first = np.arange(200), address(pages) + size
    for addresses in (np.full(200, first), first + size - sizes):
        for limit, (found, _) in zip(sizes, rows(Texts(addresses, sizes, pages)), strict=True):
            assert all(0 <= start < end <= limit for _, _, start, end in found)


def test_similar_tokens_do_not_collide():
    numbers = [f"{n}" for n in range(200_000)] + [f"{n:05}".replace("", "000")[3:] for n in range(100_000)]
    tokens = tokenize(Texts.from_strings([" ".join(numbers)]))
    assert len(np.unique(tokens.hashes[: tokens.bounds[-1]])) == len(numbers)
