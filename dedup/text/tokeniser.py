"""The one tokeniser: a token for each word, number, emoji and meaningful symbol, and for each
character of a script without spaces. A token is the 64-bit hash of its normalised bytes.

Two loops take plain ASCII and plain Chinese without a branch for each token, which would be
mispredicted too often. Whatever they have no shortcut for goes to the reader.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup.compiled import (
    Array,
    bytes_between,
    copy,
    i64,
    inline,
    kernel,
    load8,
    load16,
    load32,
    load64,
    trailing_zeros,
    u64,
)
from dedup.text.normaliser import (
    CAPITAL,
    COMPOUND,
    DOT,
    GAP,
    HYPHEN,
    INVISIBLE,
    IS_TOKEN,
    KIND,
    NO_SHORTCUT,
    NUMBER,
    PAUSE,
    SPACE,
    SYMBOL,
    UNSPACED,
    Alphabet,
    alphabet,
    character,
    spelling,
)
from dedup.text.reader import SEED, absorb, class_at, has_meaning, hash_bytes, may_extend, read_token
from dedup.text.texts import Texts

# Each text is copied in front of this many spaces, so that wide loads need no check for its end.
_PADDING = 96
_LOWER_CASE = 0x2020202020202020
# For each size up to 16, the bits that so many bytes take of two words.
_FILLED = np.array([divmod((1 << 8 * size) - 1, 1 << 64)[::-1] for size in range(17)], np.uint64)

# How far a text is read: the count of tokens, the flags of the gap since the last, and the address.
Progress = tuple[int, int, int]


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
    count = len(texts.sizes)
    room = texts.total_size() + _PADDING + 8 & ~7
    # One block, which is handed out again instead of being faulted in anew. For a large one only Arrow's pool does so.
    block = np.frombuffer(pa.allocate_buffer(18 * room), np.uint8) if room >> 16 else np.empty(18 * room, np.uint8)
    tokens = Tokens(
        np.ndarray(room, np.uint64, block),
        block[16 * room : 17 * room],
        np.ndarray(room, np.int32, block, 8 * room),
        np.ndarray(room, np.int32, block, 12 * room),
        np.empty(count + 1, np.int64),
        np.empty(count, np.int64),
    )
    _tokenize(tuple(alphabet()), texts.addresses, texts.sizes, block[17 * room :], *tokens)
    return tokens


@inline
def _put(tokens: Tokens, n: int, value: u64, kind: int, start: int, end: int) -> None:
    tokens.hashes[u64(n)], tokens.kinds[u64(n)], tokens.starts[u64(n)], tokens.ends[u64(n)] = value, kind, start, end


@inline
def _take(tokens: Tokens, n: int, gap: int, shortcut: int, value: u64, start: int, end: int) -> tuple[int, int]:
    """Write a token in any case, and count it only if it is one."""
    _put(tokens, n, value, gap | shortcut, start, end)
    is_token = shortcut // IS_TOKEN
    return n + is_token, (gap | shortcut) & is_token - 1


@inline
def _take_ascii(alphabet: Alphabet, tokens: Tokens, n: int, gap: int, text: int, at: int, end: int) -> Progress:
    """Find the pieces of 64 bytes at once: runs of letters, numbers, and single other characters."""
    while at < end:
        letters = bytes_between(at, 65, 90) | bytes_between(at, 97, 122)
        digits, filled = bytes_between(at, 48, 57), ~bytes_between(at, 32, 32)
        digits |= bytes_between(at, 46, 46) & digits << u64(1) & digits >> u64(1)
        joined = letters & letters << u64(1) | digits & digits << u64(1)
        # A piece that reaches the last byte may go on, so it waits for the next round.
        firsts, lasts = filled & ~joined, filled & ~(joined >> u64(1)) & ~u64(0) >> u64(1)
        if firsts & u64(1) and not lasts:
            break
        while lasts:
            start, stop = at + trailing_zeros(firsts), at + trailing_zeros(lasts) + 1
            shortcut = load16(alphabet.ascii_shortcuts + 2 * load16(start))
            gap |= SPACE * (load8(start - 1) == 32)
            if shortcut == NO_SHORTCUT or stop - start > 16:
                return n, gap, start
            low = (load64(start) | u64(_LOWER_CASE)) & _FILLED[u64(stop - start), 0]
            high = (load64(start + 8) | u64(_LOWER_CASE)) & _FILLED[u64(stop - start), 1]
            n, gap = _take(tokens, n, gap, shortcut, absorb(u64(SEED), low, high), start - text, stop - text)
            firsts, lasts = firsts & firsts - u64(1), lasts & lasts - u64(1)
        at += trailing_zeros(firsts)
    return n, gap | SPACE * (load8(min(at, end) - 1) == 32), at


@inline
def _take_wide(alphabet: Alphabet, tokens: Tokens, n: int, gap: int, text: int, at: int) -> Progress:
    """Characters of three bytes: Han, kana and their punctuation."""
    while load32(at) & 0xC0C0F0 == 0x8080E0:
        three = load32(at) & 0xFFFFFF
        code = (three & 0xF) << 12 | three >> 2 & 0xFC0 | three >> 16 & 0x3F
        shortcut = load16(alphabet.wide_shortcuts + 2 * code)
        if shortcut == NO_SHORTCUT:
            break
        n, gap = _take(tokens, n, gap, shortcut, absorb(u64(SEED), u64(three), u64(0)), at - text, at + 3 - text)
        at += 3
    return n, gap, at


@inline
def _take_any(
    alphabet: Alphabet, tokens: Tokens, n: int, gap: int, touches: bool, text: int, at: int, end: int
) -> Progress:
    """One character, and the rest of the token if it begins one."""
    code, size, kind, flags = character(alphabet, at, end)
    if kind == COMPOUND:
        start, stop = spelling(alphabet, code, at, size)
        gap |= flags & CAPITAL
        for cut in range(start, stop + 1):
            if cut == stop or load8(cut) == 32:
                kind = min(class_at(alphabet, start, cut), SYMBOL)
                _put(tokens, n, hash_bytes(start, cut), kind | gap, at - text, at + size - text)
                n, gap, start = n + 1, 0, cut + 1
        return n, 0, at + size
    if kind == INVISIBLE or (kind >= GAP and not has_meaning(alphabet, text, at, end)):
        return n, gap | flags | PAUSE * (kind == HYPHEN and not touches), at + size
    kind = NUMBER if kind == DOT and class_at(alphabet, at + size, end) == NUMBER else min(kind, SYMBOL)
    value, stop = read_token(alphabet, kind, at, end)
    _put(tokens, n, value, kind | gap | flags & CAPITAL, at - text, stop - text)
    return n + 1, 0, stop


@inline
def _take_text(alphabet: Alphabet, tokens: Tokens, first: int, text: int, end: int) -> int:
    """Take shortcuts as far as they go, then one slow step, and so on. Returns the new count of tokens."""
    n, gap, at = first, 0, text
    while at < end:
        before = n
        if load8(at) < 0x80:
            n, gap, at = _take_ascii(alphabet, tokens, n, gap, text, at, end)
        if at < end:
            stopped = at
            n, gap, at = _take_wide(alphabet, tokens, n, gap, text, at)
            if at > stopped and load8(at) < 0x80:
                continue
        if at >= end:
            break
        touches = n > first and tokens.ends[n - 1] == at - text
        if touches and n > before and may_extend(tokens.kinds[n - 1] & KIND, class_at(alphabet, at, end)):
            # The shortcut may have cut its last token short, as in café or 1,000.
            value, stop = read_token(alphabet, tokens.kinds[n - 1] & KIND, text + tokens.starts[n - 1], end)
            if stop > at:
                tokens.hashes[n - 1], tokens.ends[n - 1], at = value, stop - text, stop
                continue
        n, gap, at = _take_any(alphabet, tokens, n, gap, touches, text, at, end)
    return n


@inline
def _take_characters(alphabet: Alphabet, tokens: Tokens, n: int, text: int, end: int) -> int:
    """A token for each visible character: without words, punctuation is all that tells ^_^ from ^-^."""
    at = text
    while at < end:
        code, size, kind, flags = character(alphabet, at, end)
        if kind != INVISIBLE and not flags & SPACE:
            start, stop = spelling(alphabet, code, at, size)
            _put(tokens, n, hash_bytes(start, stop), SYMBOL, at - text, at + size - text)
            n += 1
        at += size
    return n


@kernel
def _tokenize(
    tables: tuple[int, ...],
    addresses: Array,
    sizes: Array,
    scratch: Array,
    hashes: Array,
    kinds: Array,
    starts: Array,
    ends: Array,
    bounds: Array,
    words: Array,
) -> None:
    alphabet, tokens = Alphabet(*tables), Tokens(hashes, kinds, starts, ends, bounds, words)
    n = bounds[0] = scratch[0] = 0
    text = i64(scratch.ctypes.data) + 1  # the byte before a token is read too
    for number in range(len(addresses)):
        first, end = n, text + sizes[number]
        copy(text, addresses[number], sizes[number])
        for i in range(_PADDING):
            scratch[u64(1 + end - text + i)] = 32
        n = _take_text(alphabet, tokens, first, text, end)
        own, unspaced, symbols = kinds[first:n], np.int32(0), np.int32(0)
        for i in range(len(own)):
            unspaced = np.int32(unspaced + (own[i] & KIND == UNSPACED))
            symbols = np.int32(symbols + (own[i] & KIND == SYMBOL))
        if symbols == n - first:
            n = _take_characters(alphabet, tokens, first, text, end)
        bounds[number + 1], words[number] = n, n - first - unspaced // 2
