import random

import numba
import numpy as np
import pytest

from dedup.compiled import address, u64
from dedup.config import Config
from dedup.index import bloom, cuckoo, table
from dedup.index.table import Shape
from dedup.layers.chunks import Chunks
from dedup.layers.layer import Documents
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

BLOOM, CUCKOO = Shape(), Shape(cuckoo=True)
MASK = table.key_mask(BLOOM)


@numba.njit
def _admitted(gate, words, keys, is_cuckoo):
    count = 0
    for key in keys:
        count += cuckoo.may_hold(gate, words, key) if is_cuckoo else bloom.may_hold(gate, words, key)
    return count


def share_admitted(gate, keys, shape):
    return _admitted(address(gate), len(gate), keys & MASK, shape.cuckoo) / len(keys)


def random_keys(count, seed):
    return np.random.default_rng(seed).integers(0, 2**64, count, np.uint64)


def gate_of(keys, shape, error_rate=0.001):
    return dict(table.build([np.sort(keys)], len(keys), shape, Config().bloom.capacity, error_rate))["gate"]


@pytest.mark.parametrize("shape", [BLOOM, CUCKOO], ids=["bloom", "cuckoo"])
@pytest.mark.parametrize("count", [1, 100, 1000, 30_000, 1_000_000])
def test_a_filter_admits_all_its_keys_and_one_stranger_in_a_thousand_at_most(shape, count):
    """The larger counts are far past `bloom.capacity`."""
    keys = random_keys(count, seed=count)
    gate = gate_of(keys, shape)
    assert share_admitted(gate, keys, shape) == 1
    assert share_admitted(gate, random_keys(1_000_000, seed=0), shape) <= 0.001


@pytest.mark.parametrize("error_rate", [0.2, 0.01, 0.0001])
def test_the_bloom_gate_keeps_to_other_error_rates(error_rate):
    gate = gate_of(random_keys(100_000, seed=1), BLOOM, error_rate)
    assert error_rate / 5 < share_admitted(gate, random_keys(2_000_000, seed=0), BLOOM) <= error_rate


def test_an_overfull_cuckoo_filter_still_admits_all_its_keys():
    keys, gate = random_keys(300, seed=1), cuckoo.empty(100)
    cuckoo.add(gate, keys, MASK)
    assert share_admitted(gate, keys, CUCKOO) == 1


def test_a_repeated_key_takes_one_place_in_a_cuckoo_filter():
    gate = cuckoo.empty(100)
    cuckoo.add(gate, np.full(1000, u64(12345 << 40)), MASK)
    assert np.count_nonzero(gate.view(np.uint16)) == 1


@pytest.mark.parametrize(
    ("vocabulary", "space"),
    [
        ([f"{n:x}".translate(str.maketrans("0123456789", "ghijklmnop")) for n in range(5000)], " "),
        ([chr(0x4E00 + n) for n in range(3000)], ""),
    ],
    ids=["words", "han"],
)
def test_the_bloom_gate_turns_away_nine_in_ten_look_ups_of_unrelated_text(vocabulary, space):
    rng, zipf = random.Random(0), np.cumsum(1 / np.arange(1, len(vocabulary) + 1)).tolist()

    def keys(count):
        texts = [space.join(rng.choices(vocabulary, cum_weights=zipf, k=200)) for _ in range(count)]
        return Chunks(Config()).keys(Documents(0, tokenize(Texts.from_strings(texts)), np.zeros(count, np.uint64)))

    assert share_admitted(gate_of(keys(2000).postings, BLOOM), keys(200).probes, BLOOM) <= 0.1
