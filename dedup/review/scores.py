"""What each layer and the verifier make of given pairs. Text b arrives after text a was kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dedup import verify
from dedup.compiled import Array
from dedup.config import Config
from dedup.index.table import places
from dedup.layers.chunks import Chunks, votes_needed
from dedup.layers.exact import Exact
from dedup.layers.layer import Documents
from dedup.layers.minhash import MinHash, Scheme
from dedup.layers.simhash import SimHash
from dedup.parallel import each
from dedup.semantic import embedder
from dedup.semantic.guards import may_drop
from dedup.text.texts import Texts, slices
from dedup.text.tokeniser import tokenize


class Scores(NamedTuple):
    """Each has a row for each pair."""

    distance: Array
    agreeing: Array
    """Which values of the two MinHash signatures are equal."""
    coverage: Array
    unopposed: Array
    """No guard objects."""
    exact: Array
    for_simhash: Array
    for_minhash: Array
    """The layer is on, and takes texts of these lengths."""
    by_chunks: Array

    def by_simhash(self, max_distance: float) -> Array:
        return self.for_simhash & (self.distance <= max_distance)

    def by_minhash(self, scheme: Scheme) -> Array:
        bands = self.agreeing[:, : scheme.bands * scheme.rows].reshape(-1, scheme.bands, scheme.rows)
        return self.for_minhash & np.any(bands.all(axis=2), axis=1)


def score(a: Texts, b: Texts, config: Config, scheme: Scheme) -> Scores:
    parts = each(lambda share: _score(a[share], b[share], config, scheme), slices(a.sizes + b.sizes))
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def by_meaning(a: Sequence[str], b: Sequence[str], config: Config) -> tuple[Array, Array]:
    """Each pair's cosine, and whether the guards would let it match. They have no say in a link."""
    rows = {text: n for n, text in enumerate(dict.fromkeys([*a, *b]))}
    vectors = embedder.embed(list(rows), config.semantic.model)
    cosines = (vectors[[rows[text] for text in a]] * vectors[[rows[text] for text in b]]).sum(axis=1)
    links = config.semantic.action == "link"
    possible = [
        bool(kept.strip() and new.strip()) and (links or may_drop(new, kept, config))
        for kept, new in zip(a, b, strict=True)
    ]
    return rounded(np.minimum(cosines, 1)), np.array(possible)


def rounded(shares: Array) -> Array:
    """Down to four places, so that a pair meets its own score as a threshold. The margin is for float32."""
    return np.floor(shares.astype(float) * 1e4 + 1e-3) / 1e4


def _score(a: Texts, b: Texts, config: Config, scheme: Scheme) -> Scores:
    kept, new = (Documents(0, tokenize(texts), np.zeros(len(a), np.uint64)) for texts in (a, b))
    both, everyone = (kept.tokens, new.tokens), np.arange(len(a))
    shorter, longer = np.sort([kept.tokens.words, new.tokens.words], axis=0)
    simhash, minhash, chunks = SimHash(config), MinHash(config, scheme), Chunks(config)
    # The guards only speak about pairs that reach the threshold.
    evidence = verify.compare(b, a, config.changed({"verify.min_coverage": 1e-9}))
    # A posting holds its document's place, so only the keys of one pair can be equal.
    shared = np.intersect1d(np.asarray(chunks.keys(new).probes), chunks.keys(kept).postings)
    votes = np.bincount(places(shared, chunks.shape).astype(np.int64), minlength=len(a))
    return Scores(
        distance=np.bitwise_count(np.bitwise_xor(*map(simhash.signatures, both))).sum(axis=1).astype(np.int64),
        agreeing=np.equal(*(minhash.signatures(tokens, everyone) for tokens in both)),
        coverage=rounded(evidence["coverage"]),
        unopposed=evidence["outcome"] == verify.DUPLICATE,
        exact=np.equal(*map(Exact(config).signatures, both)).all(axis=1) & (shorter > 0) & config.exact.enabled,
        for_simhash=(shorter >= simhash.min_words) & config.simhash.enabled,
        for_minhash=(shorter >= minhash.min_words) & (longer < minhash.max_words) & config.minhash.enabled,
        by_chunks=(votes >= votes_needed(b.sizes)) & config.chunks.enabled,
    )
