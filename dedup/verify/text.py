"""One tokenised text as the verifier's steps see it."""

from typing import Any, NamedTuple

from numba.core import types

from dedup.compiled import Array, inline, intrinsic, load8, step
from dedup.text.normaliser import CAPITAL, KIND, LINE, SPACE, STOP, UNSPACED, WORD
from dedup.text.tokeniser import Tokens

Pointer = Any

# No sentence is followed further than this, which keeps text without punctuation linear.
LONGEST_SENTENCE = 64


@intrinsic
def pointer(_: Any, array: Any, start: Any) -> Any:
    """`array[start:]` as one word, of an array or another pointer. Arrays are slow to compile as arguments."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_array = isinstance(array, types.Array)
        data = context.make_array(array)(context, builder, arguments[0]).data if is_array else arguments[0]
        return builder.gep(data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.int64), build


class Text(NamedTuple):
    hashes: Pointer
    kinds: Pointer
    starts: Pointer
    ends: Pointer
    address: int
    size: int
    """In tokens."""


class Span(NamedTuple):
    """The tokens of a text from `start` up to `end`."""

    text: Text
    start: int
    end: int


def columns(tokens: Tokens) -> tuple[Array, ...]:
    return tokens.hashes, tokens.kinds, tokens.starts, tokens.ends, tokens.bounds


@inline
def text_of(tokens: tuple[Array, ...], number: int, address: int) -> Text:
    """One of the texts in the result of `columns`."""
    hashes, kinds, starts, ends, bounds = tokens
    every = Text(pointer(hashes, 0), pointer(kinds, 0), pointer(starts, 0), pointer(ends, 0), address, 0)
    return shifted(every, bounds[number], bounds[number + 1] - bounds[number])


@step
def shifted(text: Text, start: int, size: int) -> Text:
    hashes, kinds, starts, ends, address, _ = text
    return Text(
        pointer(hashes, start), pointer(kinds, start), pointer(starts, start), pointer(ends, start), address, size
    )


@inline
def length(span: Span) -> int:
    return span.end - span.start


@inline
def kind_of(text: Text, at: int) -> int:
    return text.kinds[at] & KIND


@inline
def is_capitalised(text: Text, at: int) -> bool:
    return text.kinds[at] & (KIND | CAPITAL) == WORD | CAPITAL


@step
def half_words(text: Text, start: int, end: int) -> int:
    """A length that is fair across scripts: a word counts two, a character of a script without spaces one."""
    count = 0
    for at in range(start, end):
        # Words that ran together, or a blob of code, count by their size.
        count += 1 if kind_of(text, at) == UNSPACED else 2 + (text.ends[at] - text.starts[at]) // 48 * 8
    return count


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
        # Text taken from web pages often lacks the space, but so do initials.
        runs_on = flags & CAPITAL and (kind_of(text, at - 1) != WORD or text.ends[at - 1] - text.starts[at - 1] > 1)
        return bool(spaced or runs_on) and not follows_colon(text, at)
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
    """The first place of a token in a range, which may reach beyond the text, or -1."""
    for at in range(max(0, start), min(end, text.size)):
        if text.hashes[at] == token:
            return at
    return -1


@inline
def run_length(one: Text, at: int, other: Text, there: int) -> int:
    """How many tokens are equal from those places on."""
    count, most = 0, min(one.size - at, other.size - there)
    while count < most and one.hashes[at + count] == other.hashes[there + count]:
        count += 1
    return count


@inline
def grow(lost: Span, gained: Span, before: int, after: int) -> tuple[Span, Span]:
    return (
        Span(lost.text, lost.start - before, lost.end + after),
        Span(gained.text, gained.start - before, gained.end + after),
    )
