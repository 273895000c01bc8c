"""When punctuation carries meaning. Most of it only separates words, but -5 is not 5, nor 2*(3+4) 2*3+4.

Texts with the same tokens are dropped as exact copies with no further check, so a doubtful mark
counts. Rules see each character as its shape: `a` for a letter, `0` for a digit, `u` for a letter
of a script without spaces, a space for white space and for the ends of the text, itself for ASCII
punctuation, `$` for any other symbol and `"` for any other punctuation.
"""

import string
from typing import NamedTuple

import numpy as np

from dedup.compiled import Array

SHAPES = "a0u " + string.punctuation
REACH = 4
"""How many characters a rule can see on each side."""


class Rule(NamedTuple):
    """A mark is a token if the characters before and after it, in reading order, each have one of these shapes."""

    before: list[str]
    mark: str
    after: list[str]


def _but(shapes: str) -> str:
    return "".join(shape for shape in SHAPES if shape not in shapes)


_SYMBOL = "#$%&*+/<=>@\\^"
_OPERATOR = "*+/^="
_OPEN, _CLOSE = "([{", ")]}"
_NO_LETTER, _NO_WORD = _but("a"), _but("a0u")
# A number or a letter on its own, as it ends before a mark and as it starts after one.
_LEFT = [["0"], [_but("a'"), "a"]]
_RIGHT = [["0"], ["a", _but("a'")]]

RULES = [
    Rule([_but("a-")], "-", ["0" + _SYMBOL]),  # -5 and 3-5, but not COVID-19
    Rule([_but("a-")], "-", [".", "0"]),
    Rule([" ,:" + _OPEN + _OPERATOR], "-", ["a"]),  # ls -l, f(-x)
    Rule(["0" + _CLOSE + _OPEN + _OPERATOR], "-", [_OPEN]),  # 1-(2+3)
    Rule(["<"], "-", []),  # x <- 1
    Rule([], "-", [">"]),
    *(Rule([_NO_LETTER, *"a" * size], "-", [_but("a0u-")]) for size in (1, 2, 3)),  # Rh-
    *(Rule(left, "-:", right) for left in _LEFT for right in _RIGHT),  # x-1, 3:1, a[i:j]
    Rule([_CLOSE], "-", _RIGHT[1]),
    *(Rule([*left, " "], "-:", [" ", *right]) for left in _LEFT for right in [*_RIGHT, ["-("]]),  # 5 - -3
    *(Rule(left, "-", ["-", _but("au-")]) for left in _LEFT),  # i--, 5--3
    Rule(["0", "-"], "-", ["0"]),
    Rule([" "], "-", ["-", "a"]),  # --force
    Rule([" ", "-"], "-", ["a"]),
    Rule([" ,:-~" + _OPEN + _SYMBOL], ".", ["0"]),  # .5
    Rule(["0", "."], ".", ["0"]),  # 1..5
    Rule([_NO_WORD], ".", ["/*"]),  # ./a
    Rule([_NO_WORD], ".", [".", "/"]),
    Rule(["["], ":", []),  # a[:1]
    Rule([], ":", ["]"]),
    Rule([], ":!", ["="]),
    Rule([" &|=" + _OPEN], "!", ["a("]),  # !done
    *(Rule(left, "!", after) for left in _LEFT for after in ([_OPERATOR + ")?."], [" ", _OPERATOR])),  # 5!/3!
    *(Rule(left, "'", [_but("a0")]) for left in [*_LEFT, ["a0", "'"]]),  # 6', f''(x)
    Rule([], "~", ["0="]),  # 3~5 is not 3, 5
    Rule([_but(" ")], "|", []),  # |x|, but not "Title | Site"
    Rule([], "|", [_but(" ")]),
    Rule([_NO_WORD], "_", []),  # __init__ and -_-, but not snake_case
    Rule([], "_", [_NO_WORD]),
    Rule([_OPERATOR + "-"], _OPEN, []),  # 2*(3+4)
    Rule([_OPERATOR, " "], _OPEN, []),
    Rule([], _CLOSE, [_OPERATOR]),
    *(Rule([], _CLOSE, ["-", *right]) for right in [*_RIGHT, [_OPEN]]),
    Rule([], _CLOSE, [" ", _OPERATOR]),
    Rule([":;="], "()", [_NO_WORD]),  # :) and :(
    Rule([":;=", "-'"], "()", [_NO_WORD]),
]


def accepting() -> Array:
    """For each distance from the mark and each shape there, a bit for every rule that accepts it."""
    table = np.zeros((2 * REACH + 1, 128), np.uint64)
    for bit, (before, mark, after) in enumerate(RULES):
        window = [SHAPES] * (REACH - len(before)) + [*before, mark, *after] + [SHAPES] * (REACH - len(after))
        for row, shapes in zip(table, window, strict=True):
            row[list(shapes.encode())] |= np.uint64(1 << bit)
    return table
