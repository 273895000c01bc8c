"""Batch, keepers and layers in; verdicts out. Layers propose, and one verifier decides."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from dedup import settle, verify
from dedup.arrays import Arrays
from dedup.candidates import MOST_CANDIDATES
from dedup.compiled import Array, address
from dedup.config import Config
from dedup.index import shards
from dedup.index.search import Found, search
from dedup.index.table import Shape
from dedup.layers.chunks import Chunks, votes_needed
from dedup.layers.exact import Exact
from dedup.layers.layer import Documents, Keys, Layer
from dedup.layers.minhash import MinHash, Scheme
from dedup.layers.simhash import SimHash
from dedup.layers.url import Url
from dedup.parallel import each
from dedup.text.texts import Texts, slices
from dedup.text.tokeniser import tokenize
from dedup.verdict import LAYERS

NO_PAIRS = np.empty((0, 2), np.int64)


class Keepers(Protocol):
    """What came before a batch. Documents are numbered from 1, in order of arrival."""

    @property
    def until(self) -> Array:
        """For each number, the batch's included, the number at which it stops standing, or 0."""

    def layout(self, table: str) -> Array: ...

    def texts(self, numbers: Array) -> Texts: ...

    def signatures(self, numbers: Array, layer: str, words: int) -> Array:
        """Asked only of a store without texts."""


class Table(NamedTuple):
    """The keys of one layer that fall to one shard."""

    name: str
    layer: str
    shard: int
    shape: Shape


class Fingerprints(NamedTuple):
    """Of consecutive documents."""

    words: Array
    keys: list[Keys]
    """One for each table."""


@dataclass
class Verdicts:
    status: Array
    match: Array
    """The number of the keeper that a document repeats or is related to, or 0."""
    layer: Array
    stage: Array
    evidence: Array
    postings: Arrays
    """Sorted, by table, and of every document."""
    signatures: Arrays
    search_seconds: float


class Engine:
    def __init__(self, config: Config, scheme: Scheme) -> None:
        self.config, self.scheme = config, scheme
        self.layers = self._layers()
        self.tables = [
            Table(f"{layer.name}.{shard}", layer.name, shard, layer.shape)
            for layer in self.layers
            for shard in range(config.store.shards)
        ]

    def judge(
        self,
        base: int,
        texts: Texts,
        fingerprints: Sequence[Fingerprints],
        keepers: Keepers,
        different: Array = NO_PAIRS,
    ) -> Verdicts:
        """Decide each text, in arrival order. The first has the number `base`."""
        began, signatures = time.perf_counter(), self.signatures(fingerprints)
        look_up = partial(self._look_up, base, fingerprints, signatures, keepers)
        looked_up = each(look_up, range(len(self.tables)), len(fingerprints) > 1)
        postings = {table.name: own for table, (own, _) in zip(self.tables, looked_up, strict=True)}
        search_seconds = time.perf_counter() - began
        compare = partial(self.evidence, base, texts, signatures, keepers)
        needed = votes_needed(texts.sizes) * (_joined([part.words for part in fingerprints]) > 0)
        tables, found = self._described(postings, signatures), [found for _, found in looked_up]
        status, rows, evidence = settle.settle(base, keepers.until, tables, found, needed, different, compare)
        match, layer, pair, stage = rows[:, : settle.STAGE + 1].T
        return Verdicts(status, match, layer, stage, evidence.take(pair), postings, signatures, search_seconds)

    def fingerprint(self, texts: Texts, urls: Array) -> list[Fingerprints]:
        return each(lambda share: self._fingerprint(share.start, texts[share], urls[share]), slices(texts.sizes))

    def compare(self, new: Texts, kept: Texts) -> Array:
        if len(new) <= MOST_CANDIDATES:
            return verify.compare(new, kept, self.config)
        shares = slices(new.sizes + kept.sizes)
        return _joined(each(lambda share: verify.compare(new[share], kept[share], self.config), shares))

    def reasons(self, new: Texts, kept: Texts, evidence: Array) -> pa.LargeStringArray:
        return verify.reasons(new, kept, evidence)

    def unrelated(self, new: Texts, old: Texts, numbers: Array, keepers: Keepers) -> Array:
        """Whether each new text has little to do with the old one, which has that number, that it would replace."""
        shared = np.maximum(self.compare(new, old)["coverage"], self.compare(old, new)["coverage"])
        return (shared < self.config.verify.related_coverage) & (old.sizes > 0)

    def signatures(self, fingerprints: Sequence[Fingerprints]) -> Arrays:
        return {
            table.layer: _joined([part.keys[n].signatures for part in fingerprints])
            for n, table in enumerate(self.tables)
            if fingerprints[0].keys[n].signatures.ndim > 1 and not table.shard
        }

    def postings(self, table: int, fingerprints: Sequence[Fingerprints]) -> Array:
        """Sorted, and each once."""
        postings = _sorted([part.keys[table].postings for part in fingerprints])
        repeated = postings[1:] == postings[:-1]
        return np.delete(postings, repeated.nonzero()[0]) if np.count_nonzero(repeated) else postings

    def _layers(self) -> list[Layer]:
        config = self.config
        wanted: list[tuple[bool, Layer]] = [
            (config.exact.enabled, Exact(config)),
            (config.simhash.enabled, SimHash(config)),
            (config.minhash.enabled, MinHash(config, self.scheme)),
            (config.chunks.enabled, Chunks(config)),
            (config.exact.enabled and config.exact.urls, Url()),
        ]
        return [layer for enabled, layer in wanted if enabled]

    def evidence(
        self, base: int, texts: Texts, signatures: Arrays, keepers: Keepers, places: Array, numbers: Array
    ) -> Array:
        """On pairs of a place in the batch and a keeper's number."""
        return self.compare(texts[places], texts_of(numbers, base, texts, keepers.texts))

    def _fingerprint(self, first: int, texts: Texts, urls: Array) -> Fingerprints:
        documents = Documents(first, tokenize(texts), urls)
        return self._sharded(documents.tokens.words, [layer.keys(documents) for layer in self.layers])

    def _sharded(self, words: Array, by_layer: list[Keys]) -> Fingerprints:
        keys: list[Keys] = []
        count = self.config.store.shards
        for layer, (postings, probes, signatures) in zip(self.layers, by_layer, strict=True):
            asked = [None] * count if probes is None else shards.split(probes, layer.shape, count)
            keys += map(Keys, shards.split(postings, layer.shape, count), asked, [signatures] * count)
        return Fingerprints(words, keys)

    def _look_up(
        self, base: int, fingerprints: Sequence[Fingerprints], signatures: Arrays, keepers: Keepers, n: int
    ) -> tuple[Array, Found]:
        table, postings = self.tables[n], self.postings(n, fingerprints)
        more = [probes for part in fingerprints if (probes := part.keys[n].probes) is not None]
        probes, own = _sorted(more) if more else postings, signatures.get(table.layer, postings)
        return postings, search(keepers.layout(table.name), keepers.until, base, probes, postings, own, n, table.shape)

    def _described(self, postings: Arrays, signatures: Arrays) -> Array:
        """The batch's tables as `settle` reads them, and a last row that counts their postings."""
        rows, before = [], 0
        for table in self.tables:
            own = postings[table.name]
            rows.append(
                [
                    LAYERS.index(table.layer),
                    address(own),
                    address(signatures.get(table.layer, own)),
                    before,
                    *table.shape,
                ]
            )
            before += len(own)
        return np.array([*rows, [before] * 9], np.int64)


def texts_of(numbers: Array, base: int, batch: Texts, fetch: Callable[[Array], Texts]) -> Texts:
    """The texts of these numbers: from the batch if they are in it, else fetched."""
    stored = numbers < base
    if (count := np.count_nonzero(stored)) == len(numbers):
        return fetch(numbers)
    texts = batch[np.maximum(numbers - base, 0)]
    if count:
        earlier = fetch(numbers[stored])
        texts.addresses[stored], texts.sizes[stored], texts.owner = earlier.addresses, earlier.sizes, (batch, earlier)
    return texts


def _joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _sorted(parts: Sequence[Array]) -> Array:
    whole = np.concatenate(parts)
    whole.sort()
    return whole
