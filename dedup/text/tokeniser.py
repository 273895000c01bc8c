"""The one tokeniser: a token for each word, number, emoji and meaningful symbol, and for each
character of a script without spaces. A token is the 64-bit hash of its normalised bytes."""

from typing import NamedTuple

import numpy as np

from dedup.compiled import Array, inline, kernel, load8, load32, load64, mix, step, trailing_zeros, u64
from dedup.text.normaliser import (
    APOSTROPHE,
    BANG,
    CAPITAL,
    COLON,
    COMMA,
    COMPOUND,
    DOT,
    GAP,
    HYPHEN,
    INVISIBLE,
    KIND,
    MARK,
    NUMBER,
    PAUSE,
    SPACE,
    SYMBOL,
    UNSPACED,
    WORD,
    Alphabet,
    alphabet,
    character,
    spelling,
)
from dedup.text.texts import Texts

# A hash in the making: what is folded in so far, up to seven more bytes, and how many bits those fill.
Partial = tuple[u64, u64, int]
_SEED = 0x9E3779B97F4A7C15
_ONES = 0x0101010101010101


class Tokens(NamedTuple):
    """The tokens of several texts, end to end."""

    hashes: Array
    kinds: Array
    """The kind, with the normaliser's flags."""
    starts: Array
    ends: Array
    """Byte offsets into the token's text."""
    bounds: Array
    """Text n has the tokens from bounds[n] to bounds[n + 1]."""
    words: Array
    """Each text's length. A character of a script without spaces counts as half a word."""


def tokenize(texts: Texts) -> Tokens:
    room = int(texts.sizes.sum())
    tokens = Tokens(
        np.empty(room, np.uint64),
        np.empty(room, np.uint8),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty(len(texts) + 1, np.int64),
        np.empty(len(texts), np.int64),
    )
    _tokenize(*alphabet(), texts.addresses, texts.sizes, *tokens)
    return tokens


@inline
def _feed(partial: Partial, start: int, end: int) -> Partial:
    folded, pending, bits = partial
    for at in range(start, end):
        pending |= u64(load8(at)) << u64(bits)
        bits += 8
        if bits == 64:
            folded, pending, bits = mix(folded ^ pending), u64(0), 0
    return folded, pending, bits


@step
def _hash(start: int, end: int) -> u64:
    folded, pending, _ = _feed((u64(_SEED), u64(0), 0), start, end)
    return mix(folded ^ pending)


@step
def _class(alphabet: Alphabet, at: int, end: int) -> int:
    return character(alphabet, at, end)[2]


@inline
def _ascii_letters(at: int, end: int) -> tuple[Partial, int]:
    """Hash a run of ASCII letters eight at a time, which is all there is to most English words."""
    folded = u64(_SEED)
    while at + 8 <= end:
        raw = load64(at)
        lower = (raw | u64(0x20 * _ONES)) & u64(0x7F * _ONES)
        letters = (lower + u64((0x80 - 97) * _ONES)) & ~(lower + u64((0x80 - 123) * _ONES)) & ~raw
        others = ~letters & u64(0x80 * _ONES)
        if others:
            bits = trailing_zeros(others) - 7
            return (folded, lower & ((u64(1) << u64(bits)) - u64(1)), bits), at + (bits >> 3)
        folded, at = mix(folded ^ lower), at + 8
    return (folded, u64(0), 0), at


@inline
def _plain_han(four: int) -> bool:
    """Whether four bytes hold a common Han character, which is its own normal form, and no mark after it."""
    lead = (four & 0xFF) << 8 | four >> 8 & 0xFF
    return (lead >= 0xE4B8) & (lead < 0xEA00) & (four >> 24 >= 0xE4) & (four >> 24 <= 0xE9)


@step
def _thousands(alphabet: Alphabet, at: int, end: int) -> bool:
    """Whether exactly three digits follow."""
    digits = 0
    while digits < 4:
        _, size, kind, _ = character(alphabet, at, end)
        if kind != NUMBER:
            break
        at, digits = at + size, digits + 1
    return digits == 3


@step
def _finish(alphabet: Alphabet, kind: int, partial: Partial, first: int, at: int, end: int) -> tuple[u64, int]:
    """Read on from `at` to the end of the token that began at `first`; return its hash and that end."""
    group = 0  # digits since the last separator
    while at < end:
        code, size, found, _ = character(alphabet, at, end)
        counts = at == first or found == MARK or (found == kind and kind <= NUMBER)
        if not counts and found != INVISIBLE:
            if kind == WORD and found == APOSTROPHE and _class(alphabet, at + size, end) == WORD:
                pass  # don't is dont
            elif kind == NUMBER and found == COMMA and group <= 3 and _thousands(alphabet, at + size, end):
                group = 0  # 1,000 is 1000
            elif kind == NUMBER and found == DOT and _class(alphabet, at + size, end) == NUMBER:
                counts, group = True, 4
            else:
                break
        if counts:
            start, stop = spelling(alphabet, code, at, size)
            partial, group = _feed(partial, start, stop), group + 1
        at += size
    return mix(partial[0] ^ partial[1]), at


@step
def _meaning(alphabet: Alphabet, found: int, before: int, touches: int, text: int, at: int, after: int, end: int) -> int:
    """The kind of token that a punctuation mark begins, or GAP for most.

    `before` is the kind of the previous token, and `touches` its size if nothing lies between them.
    """
    following, size, kind, _ = character(alphabet, after, end)
    previous = load8(at - 1) if at > text else 32
    if found == HYPHEN and previous != 45 and kind != HYPHEN:
        if kind == NUMBER or kind == DOT or kind == SYMBOL:
            meaningful = not (touches and before == WORD)  # -5 and 3-5, but not COVID-19
        elif kind == WORD:
            meaningful = previous == 32  # ls -l
        else:
            meaningful = before == WORD and 0 < touches <= 3 and kind != UNSPACED  # Rh-
            meaningful |= before == NUMBER and following == 32 and _class(alphabet, after + 1, end) == NUMBER
        return SYMBOL if meaningful else GAP
    if found == DOT and kind == NUMBER and (previous == 32 or (touches and before == SYMBOL)):
        return NUMBER
    if found == COLON:
        smiley = (following == 40 or following == 41) and _class(alphabet, after + size, end) > UNSPACED
        return COLON if smiley else SYMBOL if touches and before == NUMBER and kind == NUMBER else GAP
    return SYMBOL if found == BANG and following == 61 else GAP


@inline
def _put(tokens: Tokens, n: int, value: u64, kind: int, start: int, end: int) -> int:
    tokens.hashes[u64(n)], tokens.kinds[u64(n)], tokens.starts[u64(n)], tokens.ends[u64(n)] = value, kind, start, end
    return n + 1


@step
def _other(alphabet: Alphabet, tokens: Tokens, first: int, n: int, gap: int, text: int, at: int, end: int) -> tuple:
    """Take whatever stands at `at`. Returns the new token count, gap flags and position."""
    code, size, kind, flags = character(alphabet, at, end)
    if kind > GAP:
        before = tokens.kinds[n - 1] & KIND if n > first else GAP
        touches = tokens.ends[n - 1] - tokens.starts[n - 1] if n > first and tokens.ends[n - 1] == at - text else 0
        if kind == HYPHEN and not touches:
            flags = PAUSE
        kind = _meaning(alphabet, kind, before, touches, text, at, at + size, end)
    if kind == GAP or kind == INVISIBLE:
        return n, gap | flags, at + size
    gap |= flags & CAPITAL
    if kind == COLON:
        value = _hash(at + size, at + size + 1)
        return _put(tokens, n, value, SYMBOL | gap, at - text, at + size + 1 - text), 0, at + size + 1
    if kind == COMPOUND:
        start, stop = spelling(alphabet, code, at, size)
        for cut in range(start, stop + 1):
            if cut == stop or load8(cut) == 32:
                kind = min(_class(alphabet, start, cut), SYMBOL)
                n = _put(tokens, n, _hash(start, cut), kind | gap, at - text, at + size - text)
                start, gap = cut + 1, 0
        return n, 0, at + size
    kind = SYMBOL if kind == MARK else kind
    value, stop = _finish(alphabet, kind, (u64(_SEED), u64(0), 0), at, at, end)
    return _put(tokens, n, value, kind | gap, at - text, stop - text), 0, stop


@step
def _characters(alphabet: Alphabet, tokens: Tokens, n: int, text: int, end: int) -> int:
    """A token for each visible character: without words, punctuation is all that tells ^_^ from ^-^."""
    at = text
    while at < end:
        code, size, kind, flags = character(alphabet, at, end)
        if kind != INVISIBLE and not flags & SPACE:
            start, stop = spelling(alphabet, code, at, size)
            n = _put(tokens, n, _hash(start, stop), SYMBOL, at - text, at + size - text)
        at += size
    return n


@kernel
def _tokenize(
    classes: int,
    places: int,
    spellings: int,
    addresses: Array,
    sizes: Array,
    hashes: Array,
    kinds: Array,
    starts: Array,
    ends: Array,
    bounds: Array,
    words: Array,
) -> None:
    alphabet, tokens = Alphabet(classes, places, spellings), Tokens(hashes, kinds, starts, ends, bounds, words)
    n = bounds[0] = 0
    for number in range(len(addresses)):
        text = at = addresses[number]
        end, first, gap = text + sizes[number], n, 0
        while at < end:
            byte = load8(at)
            if 97 <= byte | 32 <= 122:
                partial, stop = _ascii_letters(at, end)
                kind = WORD | gap | (~byte >> 3 & CAPITAL)
                if stop < end and load8(stop) == 32:
                    n = _put(tokens, n, mix(partial[0] ^ partial[1]), kind, at - text, stop - text)
                    at, gap = stop + 1, SPACE
                else:
                    value, stop = _finish(alphabet, WORD, partial, at, stop, end)
                    n, at, gap = _put(tokens, n, value, kind, at - text, stop - text), stop, 0
            elif at + 4 <= end and _plain_han(load32(at)):
                value = mix(u64(_SEED) ^ u64(load32(at) & 0xFFFFFF))
                n, at, gap = _put(tokens, n, value, UNSPACED | gap, at - text, at + 3 - text), at + 3, 0
            elif byte < 0x80 and load8(classes + 2 * byte) == GAP:
                at, gap = at + 1, gap | load8(classes + 2 * byte + 1)
            else:
                n, gap, at = _other(alphabet, tokens, first, n, gap, text, at, end)
        unspaced = symbols = 0
        own = kinds[first:n]
        for i in range(len(own)):
            unspaced += own[i] & KIND == UNSPACED
            symbols += own[i] & KIND == SYMBOL
        if symbols == n - first:
            n = _characters(alphabet, tokens, first, text, end)
        bounds[number + 1], words[number] = n, n - first - unspaced // 2
