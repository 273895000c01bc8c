"""How much a token says about its text, from 1 to 4: by its document frequency if fitted, else by its size.

A fitted table is text in the configuration, so that it is versioned with it. Each entry is eight
hex digits: the top 30 bits of a common token's hash, then its weight less one.
"""

from collections.abc import Iterable

import numpy as np

from dedup.compiled import Array, kernel, u64
from dedup.text.texts import Texts, slices
from dedup.text.tokeniser import Tokens, tokenize

HEAVIEST = 4
# Least share of the documents that a token of weight 1, 2 and 3 is in: about equal steps of IDF.
_SHARES = (0.3, 0.1, 0.03)
_MOST_ENTRIES = 4096


def fit(sample: Iterable[Texts]) -> str:
    documents, seen = 0, [np.empty(0, np.uint64)]
    for texts in sample:
        for share in slices(texts.sizes):
            tokens = tokenize(texts[share])
            owners = np.repeat(np.arange(len(tokens.words), dtype=np.uint64), np.diff(tokens.bounds))
            seen.append(np.unique(tokens.hashes[: len(owners)] >> u64(34) << u64(34) | owners) >> u64(34))
        documents += len(texts)
    prefixes, counts = np.unique(np.concatenate(seen), return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_ENTRIES]
    lighter = sum(counts[common] < max(2, share * documents) for share in _SHARES)
    entries = (prefixes[common] << u64(2) | np.asarray(lighter, np.uint64))[lighter < len(_SHARES)]
    return np.sort(entries).astype(">u4").tobytes().hex()


def parse(fitted: str) -> Array:
    """A hash table of the entries, empty if there are none."""
    entries = np.frombuffer(bytes.fromhex(fitted), ">u4").tolist()
    table = np.zeros(8 << len(entries).bit_length() if entries else 0, np.uint32)
    for entry in entries:
        slot = entry >> 2 & len(table) - 1
        while table[slot]:
            slot = slot + 1 & len(table) - 1
        table[slot] = entry
    return table


@kernel
def _weigh(table: Array, hashes: Array, starts: Array, ends: Array, weights: Array) -> None:
    if not len(table):
        # The commonest words are the shortest, and left alone they make all long texts look alike.
        for i in range(len(weights)):
            weights[i] = max(np.int32(1), min(np.int32(ends[i] - starts[i] - 2), np.int32(HEAVIEST)))
        return
    for i in range(len(weights)):
        prefix = np.int64(hashes[i] >> u64(34))
        slot = prefix & len(table) - 1
        while table[slot] and table[slot] >> 2 != prefix:
            slot = slot + 1 & len(table) - 1
        weights[i] = (table[slot] & 3) + 1 if table[slot] else HEAVIEST


def weigh(tokens: Tokens, table: Array) -> Array:
    weights = np.empty(tokens.bounds[-1], np.uint8)
    _weigh(table, tokens.hashes, tokens.starts, tokens.ends, weights)
    return weights
