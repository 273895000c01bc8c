"""What is taken off a text before it is compared: the tags that apps put round it, and markup."""

from dedup.compiled import load8, step
from dedup.text.normaliser import BRACKET, LINE, PAUSE, SPACE, STOP, SYMBOL, UNSPACED
from dedup.verify.lexicon import BYLINE, MARKUP, TAG, Words, has_role, phrase_at
from dedup.verify.text import Text, is_capitalised, kind_of, shifted

_PUNCTUATION = PAUSE | STOP | LINE | BRACKET
_LONGEST_TAG = 10
_FEWEST_LEFT = 4
# Without punctuation, "via email" at the end of a shorter text may well be what it is about.
_FEWEST_LEFT_UNMARKED = 16


@step
def _is_symbol(text: Text, at: int, symbol: int) -> bool:
    return at < text.size and kind_of(text, at) == SYMBOL and load8(text.address + text.starts[at]) == symbol


@step
def _tag_end(words: Words, text: Text, start: int) -> int:
    """The end of the tag that begins at `start`, with the @name that it may have. "Via" needs one."""
    at = start + phrase_at(words, text, start, text.size, TAG | BYLINE)
    if at == start:
        return start
    while _is_symbol(text, at, ord("/")):
        at += 1
    if not _is_symbol(text, at, ord("@")):
        return start + phrase_at(words, text, start, text.size, TAG)
    end = min(at + 2, text.size)
    while end < text.size and not text.kinds[end] & (SPACE | STOP | BRACKET):
        end += 1
    return end


@step
def _can_cut(text: Text, at: int, left: int) -> bool:
    if left < _FEWEST_LEFT:
        return False
    flags = text.kinds[at]
    if flags & _PUNCTUATION:
        return True
    if kind_of(text, at) == UNSPACED or kind_of(text, at - 1) == UNSPACED:
        return bool(flags & SPACE)
    return left >= _FEWEST_LEFT_UNMARKED or is_capitalised(text, at)


@step
def between_tags(words: Words, text: Text) -> tuple[int, int]:
    """The first token that belongs to no tag, and how many there are from it on."""
    start, end = 0, text.size
    for _ in range(_LONGEST_TAG):
        cut = _tag_end(words, text, start)
        if cut == start or not _can_cut(text, cut, end - cut):
            break
        start = cut
    for cut in range(end - 1, max(start, end - _LONGEST_TAG), -1):
        if _tag_end(words, text, cut) >= end and _can_cut(text, cut, cut - start):
            end = cut
    return start, end - start


@step
def without_markup(words: Words, text: Text) -> Text:
    """Moves the remaining tokens up, in place. A tag in capitals stays, as it may be a ticker symbol."""
    at = count = flags = 0
    while at < text.size:
        if kind_of(text, at) == SYMBOL and _is_symbol(text, at, ord("<")):
            name = at + 1 + _is_symbol(text, at + 1, ord("/"))
            last = name + 1 + _is_symbol(text, name + 1, ord("/"))
            is_tag = _is_symbol(text, last, ord(">")) and not is_capitalised(text, name)
            if is_tag and has_role(words, text, name, MARKUP):
                flags, at = flags | text.kinds[at] & (_PUNCTUATION | SPACE), last + 1
                continue
        if count < at:
            text.hashes[count], text.kinds[count] = text.hashes[at], text.kinds[at] | flags
            text.starts[count], text.ends[count], flags = text.starts[at], text.ends[at], 0
        at, count = at + 1, count + 1
    return shifted(text, 0, count)
