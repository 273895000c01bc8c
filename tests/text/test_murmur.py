import mmh3
import numpy as np
import pytest

from dedup.compiled import address
from dedup.config import Config
from dedup.index.table import places
from dedup.layers.exact import Exact
from dedup.layers.layer import Documents
from dedup.text.murmur import murmur
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize


@pytest.mark.parametrize("seed", [0, 7, 2**32 - 1])
def test_murmur_equals_mmh3_at_every_size_and_alignment(seed):
    data, sizes = np.random.default_rng(0).integers(0, 256, 400, np.uint8), np.arange(200)
    found = murmur(address(data) + sizes, sizes, seed)
    assert [row.tobytes() for row in found] == [mmh3.hash_bytes(data[n : 2 * n].tobytes(), seed) for n in sizes]


def test_the_exact_layer_hashes_the_tokens_and_does_not_index_blank_text():
    tokens = tokenize(Texts.from_strings(["One two three", " ", "二"]))
    keys = Exact(Config().changed({"hash.seed": 7})).keys(Documents(10, tokens, np.zeros(3, np.uint64)))
    expected = [mmh3.hash_bytes(tokens.hashes[start:end].tobytes(), 7) for start, end in [(0, 3), (3, 3), (3, 4)]]
    assert [row.tobytes() for row in keys.signatures] == expected
    assert places(keys.postings, Exact.shape).tolist() == [10, 12]
