"""The engine for one text alone. With no batch to sort and settle, its keys vote as they are looked up."""

from typing import NamedTuple

import numpy as np

from dedup import verify
from dedup.candidates import MOST_CANDIDATES, elect, empty_ballot, vote
from dedup.compiled import Array, i64, kernel
from dedup.engine import Engine, Keepers
from dedup.index import shards
from dedup.index.search import KEEPER, MOST_HITS, stored_hits
from dedup.index.table import Shape
from dedup.layers.chunks import votes_needed
from dedup.layers.layer import Documents
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verdict import DUPLICATE, EMPTY, EXACT, KEPT, LAYERS, NO_LAYER, URL

_NO_URL = np.zeros(1, np.uint64)
_FIRST_PLACE = np.zeros(MOST_CANDIDATES, np.int64)


class Outcome(NamedTuple):
    status: int
    keeper: int = 0
    layer: int = NO_LAYER
    evidence: Array | None = None
    """One record, unless the match is exact."""


def judge_alone(engine: Engine, number: int, text: Texts, keepers: Keepers) -> Outcome:
    document, count = Documents(0, tokenize(text), _NO_URL), engine.config.store.shards
    if not document.tokens.words[0]:
        return Outcome(EMPTY)
    hits, chosen = np.empty((MOST_HITS, 2), np.int64), np.empty((2, MOST_CANDIDATES), np.int64)
    signatures, searches, keys = {}, [], 0
    for layer in engine.layers:
        if (code := LAYERS.index(layer.name)) == URL:
            continue
        postings, probes, signatures[layer.name] = layer.keys(document)
        probes = postings if probes is None else probes
        probes.sort()
        for shard, own in enumerate(shards.split(probes, layer.shape, count)):
            if len(own):
                table = keepers.layout(f"{layer.name}.{shard}"), keepers.until, number, tuple(layer.shape)
                searches.append((*table, own, signatures[layer.name].ravel(), code, hits))
                keys += len(own)
        if code == EXACT and layer.shape.signature_words and (twin := _vote(*searches.pop(), empty_ballot(1), 0)[1]):
            return Outcome(DUPLICATE, twin, EXACT)
    ballot, used = empty_ballot(keys), 0
    for search in searches:
        used, _ = _vote(*search, ballot, used)
    found = _elect(ballot, used, votes_needed(text.sizes.item()), chosen) if used else 0
    if not found:
        return Outcome(KEPT)
    evidence = engine.evidence(number, text, signatures, keepers, _FIRST_PLACE[:found], chosen[0, :found])
    ranks = zip(evidence["outcome"].tolist(), evidence["coverage"].tolist(), chosen[0].tolist(), strict=False)
    outcome, _, keeper, best = max((kind, share, -keeper, n) for n, (kind, share, keeper) in enumerate(ranks))
    if outcome == verify.UNRELATED:
        return Outcome(KEPT)
    return Outcome(
        DUPLICATE if outcome == verify.DUPLICATE else KEPT, -keeper, chosen[1, best], evidence[best : best + 1]
    )


@kernel
def _vote(
    layout: Array,
    until: Array,
    number: int,
    fields: tuple,
    probes: Array,
    signature: Array,
    layer: int,
    hits: Array,
    ballot: Array,
    used: int,
) -> tuple[int, int]:
    """Returns the ballot's slots in use, and the earliest keeper that has the last key."""
    found, own, shape = 0, i64(signature.ctypes.data), Shape(*fields)
    for n in range(len(probes)):
        if n == 0 or probes[n] != probes[n - 1]:
            found = stored_hits(layout, until, number, probes[n], own, shape, 0, hits, 0)
            used = vote(ballot, used, hits[:, KEEPER], found, layer)
    return used, hits[found - 1, KEEPER] if found else 0


@kernel
def _elect(ballot: Array, used: int, keys_needed: int, chosen: Array) -> int:
    return elect(ballot, used, keys_needed, chosen[0], chosen[1])
