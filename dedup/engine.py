"""Batch, keepers and layers in; verdicts out. Layers propose, and one verifier decides."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from dedup import settle, verify
from dedup.arrays import Arrays
from dedup.candidates import MOST_CANDIDATES
from dedup.compiled import Array, address, kernel, u64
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
from dedup.parallel import each, even_share
from dedup.text.texts import Texts, slices
from dedup.text.tokeniser import tokenize
from dedup.verdict import LAYERS

NO_PAIRS = np.empty((0, 2), np.int64)
# What one task takes on.
_PROBES, _COMPARED_BYTES = 1 << 16, 4 << 20
_WORTH_THREADS = 1 << 19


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
    """Of a batch. Postings and probes go by table, sorted and each once; signatures go by layer."""

    words: Array
    postings: Arrays
    probes: Arrays
    signatures: Arrays


class Share(NamedTuple):
    """Of consecutive documents, before the batch's keys are sorted."""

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

    def __reduce__(self) -> tuple[type, tuple[Config, Scheme]]:
        return type(self), (self.config, self.scheme)  # quicker than its layers, and it goes with each cluster task

    def judge(
        self, base: int, texts: Texts, fingerprints: Fingerprints, keepers: Keepers, different: Array = NO_PAIRS
    ) -> Verdicts:
        """Decide each text, in arrival order. The first has the number `base`."""
        began, counts = time.perf_counter(), [len(fingerprints.probes[table.name]) for table in self.tables]
        starts = [(n, start) for n, count in enumerate(counts) for start in range(0, max(count, 1), _PROBES)]
        found = each(partial(self._look_up, base, fingerprints, keepers), starts, sum(counts) > _PROBES // 4)
        search_seconds = time.perf_counter() - began
        compare = partial(self.evidence, base, texts, fingerprints.signatures, keepers)
        needed, tables = votes_needed(texts.sizes) * (fingerprints.words > 0), self._described(fingerprints)
        status, rows, evidence = settle.settle(base, keepers.until, tables, found, needed, different, compare)
        match, layer, pair, stage = rows[:, : settle.STAGE + 1].T
        return Verdicts(status, match, layer, stage, evidence.take(pair), search_seconds)

    def fingerprint(self, texts: Texts, urls: Array) -> Fingerprints:
        return self._gathered(each(partial(self._share, texts, urls), slices(texts.sizes)))

    def compare(self, new: Texts, kept: Texts) -> Array:
        if len(new) <= MOST_CANDIDATES or new.total_size() + kept.total_size() < _WORTH_THREADS:
            return verify.compare(new, kept, self.config)
        # Pages with the same boilerplate meet again and again, so large shares by keeper have the fewest texts.
        order = kept.addresses.argsort()
        new, kept, evidence = new[order], kept[order], np.empty(len(order), verify.EVIDENCE)
        sizes = new.sizes + kept.sizes * (np.diff(kept.addresses, prepend=0) != 0)
        shares = slices(sizes, even_share(int(sizes.sum()), _WORTH_THREADS // 2, _COMPARED_BYTES))
        evidence[order] = _joined(each(partial(self._compared, new, kept), shares))
        return evidence

    def reasons(self, new: Texts, kept: Texts, evidence: Array) -> Texts:
        return verify.reasons(new, kept, evidence)

    def unrelated(self, new: Texts, old: Texts, numbers: Array, keepers: Keepers) -> Array:
        """Whether each new text has little to do with the old one, which has that number, that it would replace."""
        shared = np.maximum(self.compare(new, old)["coverage"], self.compare(old, new)["coverage"])
        return (shared < self.config.verify.related_coverage) & (old.sizes > 0)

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

    def _compared(self, new: Texts, kept: Texts, share: slice) -> Array:
        return verify.compare(new[share], kept[share], self.config)

    def _share(self, texts: Texts, urls: Array, share: slice) -> Share:
        documents = Documents(share.start, tokenize(texts[share]), urls[share])
        return self._sharded(documents.tokens.words, [layer.keys(documents) for layer in self.layers])

    def _sharded(self, words: Array, by_layer: list[Keys]) -> Share:
        keys: list[Keys] = []
        count = self.config.store.shards
        for layer, (postings, probes, signatures) in zip(self.layers, by_layer, strict=True):
            asked = [None] * count if probes is None else shards.split(probes, layer.shape, count)
            keys += map(Keys, shards.split(postings, layer.shape, count), asked, [signatures] * count, strict=True)
        return Share(words, keys)

    def _gathered(self, shares: Sequence[Share]) -> Fingerprints:
        postings, probes, signatures = {}, {}, {}
        for table, *keys in zip(self.tables, *(share.keys for share in shares), strict=True):
            postings[table.name] = [part.postings for part in keys]
            if keys[0].probes is not None:
                probes[table.name] = [part.probes for part in keys]
            if keys[0].signatures.ndim > 1 and not table.shard:
                signatures[table.layer] = _joined([part.signatures for part in keys])
        done = iter(each(_sorted, [*probes.values(), *postings.values()], len(shares) > 1))
        asked, posted = ({name: next(done) for name in names} for names in (probes, postings))
        return Fingerprints(_joined([share.words for share in shares]), posted, posted | asked, signatures)

    def _look_up(self, base: int, fingerprints: Fingerprints, keepers: Keepers, part: tuple[int, int]) -> Found:
        (n, start), table = part, self.tables[part[0]]
        probes, postings = fingerprints.probes[table.name][start : start + _PROBES], fingerprints.postings[table.name]
        own = fingerprints.signatures.get(table.layer, postings)
        return search(keepers.layout(table.name), keepers.until, base, probes, postings, own, n, table.shape)

    def _described(self, fingerprints: Fingerprints) -> Array:
        """The batch's tables as `settle` reads them, and a last row that counts their postings."""
        rows, before = [], 0
        for table in self.tables:
            own = fingerprints.postings[table.name]
            signatures = fingerprints.signatures.get(table.layer, own)
            rows.append([LAYERS.index(table.layer), address(own), address(signatures), before, *table.shape])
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
    """Each key once."""
    keys = np.concatenate(parts)
    keys.sort()
    return keys[: _squeeze(keys)]


@kernel
def _squeeze(keys: Array) -> int:
    count = min(1, len(keys))
    for n in range(1, len(keys)):
        key, is_new = keys[u64(n)], keys[u64(n)] != keys[u64(count - 1)]
        keys[u64(count)], count = key, count + is_new
    return count
