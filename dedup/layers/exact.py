"""The same tokens in the same order, and so the same content up to case, width, spacing and punctuation."""

from dedup.compiled import Array, address
from dedup.config import Config
from dedup.index.table import Shape, pack_all
from dedup.layers.layer import Documents, Keys
from dedup.text.murmur import murmur
from dedup.text.tokeniser import Tokens


class Exact:
    name = "exact"
    # A posting holds 40 bits of the hash; the signature holds all 128 and has to be equal.
    shape = Shape(cuckoo=True, signature_words=2)

    def __init__(self, config: Config) -> None:
        self.seed = config.hash.seed

    def signatures(self, tokens: Tokens) -> Array:
        bounds = tokens.bounds * tokens.hashes.itemsize
        return murmur(address(tokens.hashes) + bounds[:-1], bounds[1:] - bounds[:-1], self.seed)

    def keys(self, documents: Documents) -> Keys:
        signatures, places = self.signatures(documents.tokens), documents.tokens.words.nonzero()[0]
        return Keys(pack_all(signatures[places, 0], documents.first + places), None, signatures)
