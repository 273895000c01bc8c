"""Two texts side by side, token by token, for people to read."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from dedup.compiled import Array
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

# An exact comparison costs the product of the lengths. Beyond this, texts are compared a part at a time.
_MOST_CELLS = 5000**2
_ANCHOR = 8

Kind = Literal["equal", "delete", "insert"]


class Piece(NamedTuple):
    kind: Kind
    text: str


class _Side:
    def __init__(self, text: str) -> None:
        self.data = text.encode(errors="surrogatepass")
        tokens = tokenize(Texts.from_strings([text]))
        count = tokens.bounds[-1]
        self.hashes, self.ends = tokens.hashes[:count], tokens.ends[:count]
        self.cuts = np.append(tokens.starts[:count], len(self.data))

    def between(self, start: int, end: int) -> bytes:
        """Those tokens, each with the spaces and punctuation after it."""
        return self.data[self.cuts[start] : self.cuts[end]]

    def before(self, token: int) -> bytes:
        return self.data[self.ends[token - 1] if token else 0 : self.cuts[token]]


def word_diff(kept: str, new: str) -> list[Piece]:
    """The equal and inserted pieces spell `new` exactly. The equal and deleted ones have the tokens of `kept`."""
    old, now = _Side(kept), _Side(new)
    pieces: list[tuple[Kind, bytes]] = [("equal" if len(now.hashes) and len(old.hashes) else "insert", now.before(0))]
    there = at = 0
    for old_start, new_start, size in [*_blocks(old.hashes, now.hashes), (len(old.hashes), len(now.hashes), 0)]:
        if (there, at) != (old_start, new_start):
            # Without the keeper's own space, its words would run together.
            space = old.before(there) if at and not now.before(at) else b""
            pieces += [("delete", space + old.between(there, old_start)), ("insert", now.between(at, new_start))]
        there, at = old_start + size, new_start + size
        pieces.append(("equal", now.between(new_start, at)))
    runs = groupby((piece for piece in pieces if piece[1]), lambda piece: piece[0])
    return [Piece(kind, b"".join(data for _, data in run).decode(errors="surrogatepass")) for kind, run in runs]


def edit_distance(kept: str, new: str) -> int:
    """Levenshtein's, in tokens. For texts beyond 5,000 tokens it may be a little too high."""
    old, now = _Side(kept).hashes, _Side(new).hashes
    return sum(Levenshtein.distance(old[a].tolist(), now[b].tolist()) for a, b in _parts(old, now))


def _blocks(old: Array, new: Array) -> Iterator[tuple[int, int, int]]:
    for a, b in _parts(old, new):
        for block in Indel.editops(old[a].tolist(), new[b].tolist()).as_matching_blocks()[:-1]:
            yield a.start + block.a, b.start + block.b, block.size


def _parts(old: Array, new: Array) -> Iterator[tuple[slice, slice]]:
    """Corresponding parts, in order: halved at a run that both texts have, or else in the middle."""
    anchors = _anchors(old, new) if len(old) * len(new) > _MOST_CELLS else np.empty((2, 0))
    pending = [(0, len(old), 0, len(new), anchors)]
    while pending:
        a, a_end, b, b_end, anchors = pending.pop()
        if (a_end - a) * (b_end - b) <= _MOST_CELLS:
            yield slice(a, a_end), slice(b, b_end)
            continue
        anchors = anchors[:, (a < anchors[0]) & (anchors[0] < a_end) & (b < anchors[1]) & (anchors[1] < b_end)]
        x, y = anchors[:, anchors.shape[1] // 2].tolist() if anchors.size else ((a + a_end) // 2, (b + b_end) // 2)
        pending += [(x, a_end, y, b_end, anchors), (a, x, b, y, anchors)]


def _anchors(old: Array, new: Array) -> Array:
    """Where each text first has some of the runs that they share, in the order of the new text."""
    places, runs = [], []
    for hashes in old, new:
        value = hashes[: max(0, len(hashes) - _ANCHOR + 1)].copy()
        for shift in range(1, _ANCHOR):
            value = value * np.uint64(31) + hashes[shift : shift + len(value)]
        places.append((value >> np.uint64(60) == 0).nonzero()[0])
        runs.append(value[places[-1]])
    _, there, here = np.intersect1d(*runs, return_indices=True)
    order = here.argsort()
    return np.array([places[0][there[order]], places[1][here[order]]])
