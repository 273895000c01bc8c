"""One tokenised text as the verifier's steps see it."""

from typing import Any, NamedTuple

from numba.core import types
from numba.extending import intrinsic

from dedup.compiled import inline, load8, step
from dedup.text.normaliser import CAPITAL, KIND, LINE, SPACE, STOP, UNSPACED, WORD

Pointer = Any

# No sentence is followed further than this, which keeps text without punctuation linear.
LONGEST_SENTENCE = 64


@intrinsic
def pointer(_: Any, array: Any, start: Any) -> Any:
    """`array[start:]` as one word. An array is seven, and passing those between steps is slow to compile."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.int64), build


class Text(NamedTuple):
    hashes: Pointer
    kinds: Pointer
    starts: Pointer
    ends: Pointer
    address: int
    size: int
    """In tokens."""


@inline
def kind_of(text: Text, at: int) -> int:
    return text.kinds[at] & KIND


@step
def half_words(text: Text, start: int, end: int) -> int:
    """A length that is fair across scripts: a word counts two, a character of a script without spaces one."""
    length = 0
    for at in range(start, end):
        length += 1 if kind_of(text, at) == UNSPACED else 2
    return length


@step
def follows_colon(text: Text, at: int) -> bool:
    for place in range(text.address + text.ends[at - 1], text.address + text.starts[at]):
        if load8(place) == ord(":") or (load8(place) == 0xEF and load8(place + 2) == 0x9A):
            return True
    return False


@step
def starts_sentence(text: Text, at: int) -> bool:
    """Whether a sentence ends just before that token. Both ends of the text count."""
    if at <= 0 or at >= text.size:
        return True
    flags = text.kinds[at]
    if flags & STOP:
        spaced = flags & SPACE or flags & KIND == UNSPACED or kind_of(text, at - 1) == UNSPACED
        return bool(spaced) and not follows_colon(text, at)
    # A line that goes on in lower case was only wrapped.
    return bool(flags & LINE) and flags & (KIND | CAPITAL) != WORD


@step
def sentence_edge(text: Text, at: int, direction: int) -> int:
    """The nearest sentence boundary from `at` on, forwards (1) or backwards (-1)."""
    for _ in range(LONGEST_SENTENCE):
        if starts_sentence(text, at):
            break
        at += direction
    return at


@step
def find(text: Text, start: int, end: int, token: Any) -> int:
    """The first place of a token in a span, or -1."""
    for at in range(start, end):
        if text.hashes[at] == token:
            return at
    return -1


@inline
def run_length(one: Text, at: int, other: Text, there: int) -> int:
    """How many tokens are equal from those places on."""
    length, most = 0, min(one.size - at, other.size - there)
    while length < most and one.hashes[at + length] == other.hashes[there + length]:
        length += 1
    return length
