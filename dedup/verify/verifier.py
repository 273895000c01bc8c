"""Compare new texts with keepers: coverage first, and the guards only where it is high."""

import numpy as np

from dedup.compiled import Array, kernel
from dedup.config import Config
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.coverage import coverage, index_runs
from dedup.verify.evidence import DUPLICATE, EVIDENCE, RELATED
from dedup.verify.text import Text, pointer


def compare(new: Texts, kept: Texts, config: Config) -> Array:
    """The evidence on each pair (new[i], kept[i]). It depends on nothing but the two texts and the settings."""
    evidence, spans = np.zeros(len(new), EVIDENCE), np.empty((3, 2 * len(new)), np.int64)
    count, longest = _line_up(new.addresses, new.sizes, kept.addresses, kept.sizes, spans)
    tokens = tokenize(Texts(spans[0, :count], spans[1, :count], None))
    rules = config.verify
    limits = rules.min_coverage, rules.related_coverage, rules.related_short_coverage, config.short.max_words
    _compare(*tokens, spans, *limits, np.empty(9 * longest + 2, np.int32), evidence)
    return evidence


@kernel
def _line_up(new: Array, new_sizes: Array, kept: Array, kept_sizes: Array, spans: Array) -> tuple[int, int]:
    count = longest = 0
    for n in range(len(new)):
        if n == 0 or new[n] != new[n - 1] or new_sizes[n] != new_sizes[n - 1]:
            spans[0, count], spans[1, count], spans[2, count], count = new[n], new_sizes[n], -1, count + 1
        spans[0, count], spans[1, count], spans[2, count], count = kept[n], kept_sizes[n], n, count + 1
        longest = max(longest, new_sizes[n], kept_sizes[n])
    return count, longest


@kernel
def _compare(
    hashes: Array,
    kinds: Array,
    starts: Array,
    ends: Array,
    bounds: Array,
    words: Array,
    spans: Array,
    min_coverage: float,
    related: float,
    related_short: float,
    short: int,
    scratch: Array,
    evidence: Array,
) -> None:
    for n in range(len(words)):
        at = bounds[n]
        text = Text(
            pointer(hashes, at),
            pointer(kinds, at),
            pointer(starts, at),
            pointer(ends, at),
            spans[0, n],
            bounds[n + 1] - at,
        )
        if spans[2, n] < 0:
            new, length = text, words[n]
            continue
        found = evidence[spans[2, n]]
        share = coverage(new, text, index_runs(text, pointer(scratch, text.size + 1), pointer(scratch, 0)))
        found.coverage = share
        if share >= min_coverage:
            found.outcome = DUPLICATE
        elif share >= (related_short if length < short else related):
            found.outcome = RELATED
