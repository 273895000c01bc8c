import random
import string

import numpy as np
import pytest

from dedup.compiled import u64
from dedup.config import Config
from dedup.index import table
from dedup.index.search import DOCUMENT, HITS_FROM, HITS_TO, KEEPER, search
from dedup.layers.simhash import SimHash
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

WORD = 2**64 - 1


def layer(**settings):
    return SimHash(Config().changed({name.replace("_", ".", 1): value for name, value in settings.items()}))


def words(rng, count):
    return ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 9))) for _ in range(count)]


def distances(ours, theirs):
    return np.bitwise_count(ours ^ theirs).sum(axis=-1)


def reference(text, word, seed):
    multiplier = word + 1 ^ seed * 0x9E3779B97F4A7C15 & WORD
    for constant in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53, 1):
        multiplier = (multiplier ^ multiplier >> 33) * constant & WORD
    votes = np.zeros(64, int)
    for token, value in zip(text.split(), tokenize(Texts.from_strings([text])).hashes.tolist(), strict=False):
        product, weight = value * (multiplier | 1), min(max(len(token) - 2, 1), 4)
        votes += [weight if (product ^ product >> 64) >> bit & 1 else -weight for bit in range(64)]
    return sum(1 << bit for bit in range(64) if votes[bit] > 0)


@pytest.mark.parametrize(("bits", "seed"), [(64, 0), (128, 0), (128, 2**32 - 1)])
def test_signatures_equal_the_plain_reference(bits, seed):
    rng = random.Random(0)
    texts = [" ".join(words(rng, count)) for count in (0, 1, 2, 62, 63, 64, 127, 700)] + ["heaviest " * 300]
    found = layer(simhash_bits=bits, hash_seed=seed).signatures(tokenize(Texts.from_strings(texts)))
    assert found.tolist() == [[reference(text, word, seed) for word in range(bits // 64)] for text in texts]


def test_a_light_edit_moves_few_bits_and_another_text_half_of_them():
    rng = random.Random(1)
    originals = [words(rng, 400) for _ in range(100)]
    texts = [" ".join(text) for text in originals] + [" ".join(["edited", *text[1:]]) for text in originals]
    before, after = np.split(layer().signatures(tokenize(Texts.from_strings(texts))), 2)
    assert distances(before, after).mean() < 2
    assert 30 < distances(before[1:], before[:-1]).mean() < 34


def flipped(rng, signatures, most):
    """Each signature with up to `most` of its bits changed."""
    changed = signatures.copy()
    for signature in changed:
        for bit in rng.choice(64 * len(signature), rng.integers(most + 1), replace=False):
            signature[bit // 64] ^= u64(1) << u64(bit % 64)
    return changed


@pytest.mark.parametrize(
    ("bits", "distance", "blocks"),
    [
        (64, 0, 1),
        (64, 2, 0),
        (64, 3, 0),
        (64, 5, 0),
        (64, 3, 7),
        (64, 9, 0),
        (128, 0, 1),
        (128, 3, 0),
        (128, 6, 0),
        (128, 12, 0),
    ],
)
def test_the_index_finds_exactly_what_a_full_scan_does(bits, distance, blocks):
    simhash = layer(simhash_bits=bits, simhash_max_distance=distance, simhash_blocks=blocks)
    rng = np.random.default_rng(distance)
    sources = rng.integers(0, 2**64, (600, bits // 64), np.uint64)
    stored = flipped(rng, np.tile(sources, (3, 1)), distance // 2 + 1)
    queries = flipped(rng, sources, distance + 1)

    segments = []
    for part in np.split(stored, 2):
        postings = np.sort(simhash.postings(part, np.arange(len(part)), 0))
        arrays = table.build([postings], len(postings), simhash.shape, 1000, 0.001)
        segments.append({f"simhash.{name}": array for name, array in [*arrays, ("signatures", part)]})
    layout = np.array([table.describe(arrays, "simhash", 900 * n) for n, arrays in enumerate(segments)])
    probes = np.sort(simhash.postings(queries, np.arange(len(queries)), 0))
    until = np.zeros(len(stored) + len(queries), np.uint32)
    leads, hits = search(layout, until, len(stored), probes, probes[:0], queries, 0, simhash.shape)

    found = {
        (lead[DOCUMENT], hit[KEEPER])
        for lead in leads.tolist()
        for hit in hits[lead[HITS_FROM] : lead[HITS_TO]].tolist()
    }
    expected = np.argwhere(distances(queries[:, None], stored) <= distance).tolist()
    assert 300 < len(expected) < len(stored)
    assert found == set(map(tuple, expected))
