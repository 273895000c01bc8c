"""Reading a token a character at a time. This defines what a token is; the tokeniser only adds shortcuts."""

from dedup.compiled import fold, inline, load8, load64, step, u64
from dedup.text.normaliser import (
    APOSTROPHE,
    COMMA,
    DOT,
    INVISIBLE,
    MARK,
    NUMBER,
    WORD,
    Alphabet,
    character,
    shape,
    spelling,
)
from dedup.text.punctuation import REACH

# A hash in the making: what is folded in so far, up to 16 more bytes, and how many bits those fill.
Partial = tuple[u64, u64, u64, int]
# Neither is valid UTF-8, so no token can cancel one and zero the product.
SEED, _SALT = 0x9E3779B97F4A7CC1, 0xA0761D6478BD64F9


@inline
def absorb(folded: u64, low: u64, high: u64) -> u64:
    """Take 16 bytes into a hash with one multiplication, as wyhash does."""
    return fold(low ^ u64(_SALT), high ^ folded)


@inline
def _feed(partial: Partial, start: int, end: int) -> Partial:
    folded, low, high, bits = partial
    for at in range(start, end):
        if bits == 128:
            folded, low, high, bits = absorb(folded, low, high), u64(0), u64(0), 0
        byte = u64(load8(at)) << u64(bits & 63)
        low, high, bits = low | byte * u64(bits < 64), high | byte * u64(bits >= 64), bits + 8
    return folded, low, high, bits


@step
def hash_bytes(start: int, end: int) -> u64:
    folded, low, high, _ = _feed((u64(SEED), u64(0), u64(0), 0), start, end)
    return absorb(folded, low, high)


@step
def class_at(alphabet: Alphabet, at: int, end: int) -> int:
    return character(alphabet, at, end)[2]


@inline
def _thousands(alphabet: Alphabet, at: int, end: int) -> bool:
    """Whether exactly three digits follow."""
    digits = 0
    while digits < 4:
        _, size, kind, _ = character(alphabet, at, end)
        if kind != NUMBER:
            break
        at, digits = at + size, digits + 1
    return digits == 3


@inline
def may_extend(kind: int, found: int) -> bool:
    """Whether a token of some kind can go on through a character of the class `found`."""
    joins = found == APOSTROPHE if kind == WORD else found >= DOT
    return MARK <= found <= INVISIBLE or (kind <= NUMBER and (found == kind or joins))


@step
def read_token(alphabet: Alphabet, kind: int, first: int, end: int) -> tuple[u64, int]:
    """The hash and the end of the token that begins at `first`."""
    partial, at = (u64(SEED), u64(0), u64(0), 0), first
    group = 0  # digits since the last separator
    while at < end:
        code, size, found, _ = character(alphabet, at, end)
        spelt = found != INVISIBLE
        if at > first:
            if not may_extend(kind, found):
                break
            if found == COMMA:  # 1,000 is 1000
                if group > 3 or not _thousands(alphabet, at + size, end):
                    break
                spelt, group = False, 0
            elif found >= APOSTROPHE:  # don't is dont, but 2.5 is not 25
                if class_at(alphabet, at + size, end) != kind:
                    break
                spelt, group = found == DOT, 4
        if spelt:
            start, stop = spelling(alphabet, code, at, size)
            partial, group = _feed(partial, start, stop), group + 1
        at += size
    return absorb(partial[0], partial[1], partial[2]), at


@inline
def _accepting(alphabet: Alphabet, distance: int, code: int) -> u64:
    return load64(alphabet.rules + 8 * (128 * (REACH + distance) + shape(alphabet, code)))


@step
def has_meaning(alphabet: Alphabet, text: int, mark: int, end: int) -> bool:
    """Whether some rule makes a token of the punctuation mark at an address."""
    code, size, _, _ = character(alphabet, mark, end)
    rules, left, right = _accepting(alphabet, 0, code), mark, mark + size
    for distance in range(1, REACH + 1):
        if not rules:
            break
        code, size, _, _ = character(alphabet, right, end)
        right, left = right + size, left - 1
        while left > text and load8(left) & 0xC0 == 0x80:
            left -= 1
        earlier = character(alphabet, left, end)[0] if left >= text else 32
        rules &= _accepting(alphabet, distance, code) & _accepting(alphabet, -distance, earlier)
    return bool(rules)
