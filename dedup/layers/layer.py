"""The shape that all layers share: documents in, keys out."""

from typing import NamedTuple, Protocol

import numpy as np

from dedup.compiled import Array
from dedup.index.table import Shape
from dedup.text.tokeniser import Tokens

NO_SIGNATURES = np.empty(0, np.uint64)


class Documents(NamedTuple):
    """Consecutive documents of a batch, the first of them at the place `first`."""

    first: int
    tokens: Tokens
    urls: Array
    """Hashes, 0 for none."""


class Keys(NamedTuple):
    postings: Array
    """What a document is indexed under if it is kept."""
    probes: Array | None = None
    """What it is looked up with, if that is more."""
    signatures: Array = NO_SIGNATURES


class Layer(Protocol):
    name: str
    shape: Shape

    def keys(self, documents: Documents) -> Keys: ...
