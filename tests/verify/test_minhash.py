import random

import datasketch
import numpy as np
import pytest

from dedup.config import Config
from dedup.layers.minhash import MinHash, choose_scheme
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize


def plain_shingle(tokens):
    value = 0
    for token in tokens:
        value = ((value << 23 | value >> 41) * 5 + token) % 2**64
    return value % 2**32


@pytest.mark.parametrize(("ngram", "permutations", "seed"), [(2, 64, 0), (1, 16, 1), (3, 100, 7)])
def test_signatures_equal_datasketchs_for_the_same_shingle_hashes(ngram, permutations, seed):
    config = Config().changed({"minhash.ngram": ngram, "minhash.permutations": permutations, "hash.seed": seed})
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(["tide", "quay", "港", "12", "boat"], k=rng.randint(1, 40))) for _ in range(50)]
    tokens = tokenize(Texts.from_strings(texts))
    signatures = MinHash(config, choose_scheme(config)).signatures(tokens, np.arange(len(texts)))
    for n, signature in enumerate(signatures):
        own = tokens.hashes[tokens.bounds[n] : tokens.bounds[n + 1]].tolist()
        expected = datasketch.MinHash(permutations, seed, hashfunc=plain_shingle, scheme="affine32")
        expected.update_batch([own[at : at + ngram] for at in range(max(1, len(own) - ngram + 1))])
        assert signature.tolist() == expected.hashvalues.tolist()
