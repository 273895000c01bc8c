"""What can be said of a document, in words and in the codes that kernels and files use."""

from typing import NamedTuple

# A code is its word's place in the list. Stores hold the codes, so new words go at the end.
STATUSES = ("kept", "duplicate", "empty")
KEPT, DUPLICATE, EMPTY = range(3)

LAYERS = (None, "exact", "simhash", "minhash", "chunks", "url", "semantic")
NO_LAYER, EXACT, SIMHASH, MINHASH, CHUNKS, URL, SEMANTIC = range(7)

# How far a document got: turned away by the filters, met a keeper's key, was compared with a candidate.
FILTERED, MET, COMPARED = range(3)


class Verdict(NamedTuple):
    status: str
    duplicate_of: str | None = None
    related_to: str | None = None
    layer: str | None = None
    score: float | None = None
    reason: str | None = None
