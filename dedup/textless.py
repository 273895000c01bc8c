"""The engine of a store that keeps fingerprints only. With no text to verify, SimHash's distance decides."""

import numpy as np

from dedup import verify
from dedup.arrays import Arrays
from dedup.compiled import Array
from dedup.config import Config
from dedup.engine import Engine, Fingerprints, Keepers
from dedup.index.table import pack_all
from dedup.layers.exact import Exact
from dedup.layers.layer import Keys, Layer
from dedup.layers.minhash import Scheme
from dedup.layers.simhash import SimHash
from dedup.text.texts import Texts

WORDS = "words"


def engine_for(config: Config, scheme: Scheme) -> Engine:
    return (Engine if config.store.texts else Textless)(config, scheme)


class Textless(Engine):
    def summary(self, fingerprints: Fingerprints) -> Arrays:
        """All that is kept of some texts."""
        return fingerprints.signatures | {WORDS: fingerprints.words.astype(np.uint64).reshape(-1, 1)}

    def from_summary(self, summary: Arrays) -> Fingerprints:
        words, keys = summary[WORDS][:, 0].astype(np.int64), []
        for layer in self.layers:
            signatures = summary[layer.name]
            if isinstance(layer, SimHash):
                postings = layer.postings(signatures, np.flatnonzero(words >= layer.min_words), 0)
            else:
                postings = pack_all(signatures[words > 0, 0], np.flatnonzero(words))
            keys.append(Keys(postings, None, signatures))
        return self._gathered([self._sharded(words, keys)])

    def reasons(self, new: Texts, kept: Texts, evidence: Array) -> Texts:
        bits = self.config.simhash.bits
        sentences = Texts.from_strings([f"fingerprints differ in {n} of {bits} bits" for n in range(bits + 1)])
        return sentences[np.rint((1 - evidence["coverage"]) * bits).astype(np.int64)]

    def unrelated(self, new: Texts, old: Texts, numbers: Array, keepers: Keepers) -> Array:
        unrelated, stored = super().unrelated(new, old, numbers, keepers), old.sizes == 0
        if self.config.simhash.enabled and stored.any():
            own = self.fingerprint(new[stored], np.zeros(stored.sum(), np.uint64)).signatures[SimHash.name]
            distances = np.bitwise_count(own ^ keepers.signatures(numbers[stored], SimHash.name, own.shape[1]))
            unrelated[stored] = distances.sum(axis=1) > self.config.simhash.bits / 4
        return unrelated

    def evidence(
        self, base: int, texts: Texts, signatures: Arrays, keepers: Keepers, places: Array, numbers: Array
    ) -> Array:
        evidence, stored = np.zeros(len(places), verify.EVIDENCE), numbers < base
        for layer in reversed(self.layers):
            own = signatures[layer.name]
            theirs = own[np.maximum(numbers - base, 0)]
            theirs[stored] = keepers.signatures(numbers[stored], layer.name, own.shape[1])
            distances = np.bitwise_count(own[places] ^ theirs).sum(axis=1)
            close = distances <= layer.shape.max_distance
            evidence["outcome"][close] = verify.DUPLICATE
            evidence["coverage"][close] = 1 - distances[close] / (64 * own.shape[1])
        return evidence

    def _layers(self) -> list[Layer]:
        layers = [layer for layer in super()._layers() if isinstance(layer, Exact | SimHash)]
        for layer in layers:
            if isinstance(layer, Exact):
                # The log has the whole hash, so the index saves 16 bytes a document and only proposes.
                layer.shape = layer.shape._replace(signature_words=0)
        return list(layers)
