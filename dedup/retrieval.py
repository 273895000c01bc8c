"""After retrieval: the best hits that differ, in rank order. All of it happens in memory."""

import dataclasses
import functools
import json
from collections.abc import Container, Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numba
import numpy as np

from dedup import verify
from dedup.compiled import Array, kernel
from dedup.config import Config
from dedup.engine import Engine, Verdicts
from dedup.errors import DedupError
from dedup.hits import Key, matrix, rows_of, texts_of
from dedup.layers.minhash import choose_scheme
from dedup.semantic.embedder import embed
from dedup.store.index import Index
from dedup.store.log import Log
from dedup.store.snapshot import SAME_CONTENT, Snapshot
from dedup.text.texts import Texts
from dedup.verdict import DUPLICATE, EMPTY, EXACT, LAYERS, SEMANTIC

# Passages from one template are all close and all contradict each other. Trying every pair would be quadratic.
_MOST_CANDIDATES = 4
_FEWEST_TRIED = 16


class Dropped(NamedTuple):
    """Ranks are places among the hits that were given, from 0."""

    rank: int
    duplicate_of: int
    layer: str | None
    score: float
    reason: str


class Unique[Hit](list[Hit]):
    """The hits to use. `dropped` says what each hit that was passed over repeats."""

    dropped: list[Dropped]


def unique[Hit](
    hits: Iterable[Hit],
    k: int | None = None,
    *,
    key: Key | None = None,
    embeddings: Any = None,
    model: str | bool = False,
    threshold: float | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Unique[Hit]:
    """The first `k` hits that repeat no earlier one: strings, dicts or objects, with their text under `key`.

    Wording is always compared. Meaning is too, from the cosine `threshold`, if there are embeddings: the hits' own,
    `embeddings` (a row for each hit, or a key; False for none), or those of `model` (True for the default one).
    """
    if isinstance(hits, str | bytes | Mapping) or hasattr(hits, "columns") or not isinstance(hits, Iterable):
        raise DedupError(f"unique takes a list of hits, not a {type(hits).__name__}. Pass one item for each hit.")
    if k is not None and (not isinstance(k, Integral) or k < 0):
        raise DedupError(f"k is {k!r}. Give a whole number from 0, or leave it out for every hit that differs.")
    if model and embeddings is not None:
        raise DedupError("Both embeddings and a model were given. Leave out one of them.")
    wanted = {**(settings or {}), **({} if threshold is None else {"semantic.drop_threshold": threshold})}
    empty, ranked = _empty_store(json.dumps(wanted, default=str)), list(hits)
    strings = texts_of(ranked, key)
    rows, name = rows_of(ranked, embeddings), model if isinstance(model, str) else empty.engine.config.semantic.model
    k = len(ranked) if k is None else k
    # No verdict depends on a later hit, so the first few usually settle it.
    few = max(_FEWEST_TRIED, 2 * k)
    for count in (few, len(ranked)) if 2 * few <= len(ranked) else (len(ranked),):
        vectors = embed(strings[:count], name) if model and count else None if rows is None else matrix(rows[:count])
        kept, dropped = _sift(empty, Texts.from_strings(strings[:count]), vectors, k)
        if len(kept) == k:
            break
    best = Unique(ranked[rank] for rank in kept)
    best.dropped = dropped
    return best


@functools.lru_cache(maxsize=32)
def _empty_store(settings: str) -> Snapshot:
    config = Config().changed(json.loads(settings))
    return Snapshot(1, Log(), Index(Engine(config, choose_scheme(config))))


def _sift(empty: Snapshot, texts: Texts, vectors: Array | None, k: int) -> tuple[list[int], list[Dropped]]:
    """Walk down the ranks. A hit goes only for one that is returned, so similarity never chains."""
    kept: set[int] = set()
    dropped: dict[int, Dropped] = {}
    verdicts = _judge(empty, texts)
    copies = _copies(texts, verdicts)
    meanings = _Meanings(texts, vectors, verdicts.status == EMPTY, empty.engine.config.semantic.drop_threshold)
    meanings.look_ahead(copies)
    for rank in range(len(texts)):
        if len(kept) == k:
            break
        copy = copies.get(rank)
        if copy and copy.duplicate_of in kept:
            dropped[rank] = copy
        elif copy and copy.duplicate_of in dropped and copy.layer == LAYERS[EXACT]:
            dropped[rank] = dropped[copy.duplicate_of]._replace(rank=rank)
        elif paraphrase := meanings.repeat(rank, kept):
            dropped[rank] = paraphrase
        else:
            if copy:  # of a hit that went for its meaning, so the rest are judged as if that had never come
                rest = Texts(texts.addresses, texts.sizes.copy(), texts.owner)
                rest.sizes[list(dropped)] = 0
                copies = _copies(texts, _judge(empty, rest))
            if rank in copies:
                dropped[rank] = copies[rank]
            else:
                kept.add(rank)
    return sorted(kept), list(dropped.values())


def _judge(empty: Snapshot, texts: Texts) -> Verdicts:
    keepers = dataclasses.replace(empty)
    keepers.make_room(len(texts) + 1)
    return empty.engine.judge(1, texts, empty.engine.fingerprint(texts, np.zeros(len(texts), np.uint64)), keepers)


def _copies(texts: Texts, verdicts: Verdicts) -> dict[int, Dropped]:
    """The engine's duplicates, by rank."""
    ranks = np.flatnonzero(verdicts.status == DUPLICATE)
    keepers, evidence = verdicts.match[ranks] - 1, verdicts.evidence[ranks]
    reasons = verify.reasons(texts[ranks], texts[keepers], evidence).strings()
    columns = ranks, keepers, verdicts.layer[ranks], evidence["coverage"]
    return {
        rank: Dropped(rank, keeper, LAYERS[layer], *((1.0, SAME_CONTENT) if layer == EXACT else (round(score, 4), why)))
        for rank, keeper, layer, score, why in zip(*(column.tolist() for column in columns), reasons, strict=True)
    }


class _Meanings:
    def __init__(self, texts: Texts, vectors: Array | None, blank: Array, threshold: float) -> None:
        self.texts = texts
        self.close: dict[int, list[tuple[float, int]]] = {}
        """For each hit, the cosines and ranks of the earlier ones that reach the threshold."""
        self.differs: dict[tuple[int, int], bool] = {}
        if vectors is None:
            return
        cosines = np.zeros((len(vectors), len(vectors)), np.float32)
        _cosines(vectors, blank, cosines)
        # The margin lets equal vectors reach a threshold of 1.
        ranks, others = (cosines >= threshold * (1 - 1e-6)).nonzero()
        for rank, other, cosine in zip(ranks.tolist(), others.tolist(), cosines[ranks, others].tolist(), strict=True):
            self.close.setdefault(rank, []).append((round(cosine, 4), other))

    def look_ahead(self, copies: Container[int]) -> None:
        """Run the guards on each hit's likeliest pair. One call for all costs little more than a call for one."""
        self._guard([(rank, close[0][1]) for rank, close in self.close.items() if rank not in copies])

    def repeat(self, rank: int, kept: Container[int]) -> Dropped | None:
        """The closest kept hit that this one does not contradict."""
        if rank not in self.close:
            return None
        close = sorted((pair for pair in self.close[rank] if pair[1] in kept), key=lambda pair: -pair[0])
        del close[_MOST_CANDIDATES:]
        self._guard([(rank, other) for _, other in close if (rank, other) not in self.differs])
        for cosine, other in close:
            if not self.differs[rank, other]:
                return Dropped(rank, other, LAYERS[SEMANTIC], cosine, "same meaning")
        return None

    def _guard(self, pairs: list[tuple[int, int]]) -> None:
        if pairs:
            ranks, others = np.array(pairs).T
            self.differs.update(zip(pairs, verify.contradicts(self.texts[ranks], self.texts[others]), strict=True))


@numba.njit(fastmath={"reassoc", "contract"})  # so that the sum can use SIMD
def _dot(vectors: Array, a: int, b: int) -> float:
    total = np.float32(0)
    for n in range(vectors.shape[1]):
        total += vectors[a, n] * vectors[b, n]
    return float(total)


@kernel
def _cosines(vectors: Array, blank: Array, cosines: Array) -> None:
    """Of each row with the earlier ones. A matrix product wakes BLAS's threads, which is slow on a busy machine."""
    for rank in range(len(vectors)):
        cosines[rank, rank] = 0 if blank[rank] else np.sqrt(_dot(vectors, rank, rank))
        for other in range(rank):
            lengths = cosines[rank, rank] * cosines[other, other]
            cosines[rank, other] = _dot(vectors, rank, other) / lengths if lengths else 0
    for rank in range(len(vectors)):
        cosines[rank, rank] = 0
