"""Each document meets the kept ones that came before it, in order of arrival. So similarity never chains."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from dedup.compiled import Array
from dedup.parallel import Progress
from dedup.semantic.embedder import Vectors
from dedup.semantic.space import Space

# Inside a window all pairs are compared. An index could not tell a document's elders from the rest.
_WINDOW = 1024


class Index(Protocol):
    def admit(self, keys: Array) -> None: ...
    def search(self, vectors: Vectors) -> Array: ...


class Match(NamedTuple):
    keeper: int
    """A place among the keys."""
    score: float
    drop: bool


Choose = Callable[[int, Array, Array], Match | None]
"""Is given a document's place, and the places and cosines of its candidates, best first."""


def matches(
    space: Space, index: Index, keys: Array, pending: Array, threshold: float, choose: Choose, progress: Progress
) -> Iterator[tuple[int, Match]]:
    """The match of each pending place that has one. `keys` are in order of arrival."""
    place_of, kept = np.zeros(int(keys.max()) + 1, np.uint32), np.ones(len(keys), bool)
    place_of[keys] = np.arange(len(keys))
    done, total = 0, int(pending.sum())
    for start in range(0, len(keys), _WINDOW):
        if done == total:
            return
        window = np.arange(start, min(start + _WINDOW, len(keys)))
        if len(asked := window[pending[window]]):
            own = space.vectors(keys[window])
            vectors = own[asked - start]
            found = index.search(vectors)
            inside = np.where(window < asked[:, None], vectors @ own.T, -1)
            scores = np.hstack([_cosines(space, vectors, found), inside]).astype(np.float64).round(4)
            for row in np.flatnonzero(scores.max(axis=1) >= threshold):
                places = np.concatenate([place_of[found[row]], window])
                close = np.flatnonzero((scores[row] >= threshold) & kept[places])
                close = close[np.lexsort((places[close], -scores[row, close]))]
                if match := choose(int(asked[row]), places[close], scores[row, close]):
                    kept[asked[row]] = not match.drop
                    yield int(asked[row]), match
            done += len(asked)
            progress(done / total)
        index.admit(keys[window[kept[window]]])


def _cosines(space: Space, vectors: Vectors, found: Array) -> Array:
    cosines = np.full(found.shape, -1, np.float32)
    for column, keys in enumerate(found.T):
        real = keys >= 0
        cosines[real, column] = np.einsum("ij,ij->i", vectors[real], space.vectors(keys[real]))
    return cosines
