"""Which keepers a document is compared with. Each key that it shares votes, and rare keys count for more."""

import numpy as np

from dedup.compiled import Array, i64, inline, step, u64
from dedup.index.search import MOST_HITS
from dedup.verdict import CHUNKS, SIMHASH

MOST_CANDIDATES = 4
# A text that needs more keys than this is a long page.
_USUAL_KEYS_NEEDED = 2
# Divisible by any number of hits, so that sums do not depend on the order of the keys.
_VOTE = 720_720
_KEY_SUPPORT = 4
_RUNNER_UP = 2
# A key with this many keepers is probably boilerplate, and gives little support.
_COMMON = 8
# What a key adds to the rarity of its only keeper. Two keepers get a quarter each, and more get nothing.
_SOLE_KEY = 4
# By the number of a key's keepers, the votes and the rarity that each gets.
_SHARES = np.array([(0, 0)] + [(_VOTE // n, _SOLE_KEY // n**2) for n in range(1, MOST_HITS + 1)])

# The columns of a ballot, a hash table of keepers. Its ORDER column lists the slots in use.
KEEPER, VOTES, SUPPORT, RARITY, LAYER, ORDER = range(6)


def empty_ballot(most_leads: int) -> Array:
    return np.zeros((2 << (most_leads * MOST_HITS).bit_length(), 6), np.int64)


@inline
def slots_for(leads: int) -> int:
    """How much of a ballot that many leads need. The less is used, the more stays in the cache."""
    slots = 2 * MOST_HITS
    while slots < 2 * MOST_HITS * leads:
        slots *= 2
    return slots


@inline
def vote(ballot: Array, used: int, keepers: Array, found: int, layer: int) -> int:
    """Count one key, which `found` keepers have. Returns how many slots are in use."""
    votes, rarity = _SHARES[found, 0] * (2 if layer == SIMHASH else 1), _SHARES[found, 1]
    support, mask = 1 if found >= _COMMON else _KEY_SUPPORT, u64(len(ballot) - 1)
    for n in range(found):
        keeper = i64(keepers[n])
        slot = u64(keeper * 0x9E3779B1 >> 12) & mask
        while ballot[slot, KEEPER] != keeper and ballot[slot, KEEPER]:
            slot = slot + u64(1) & mask
        entry = ballot[slot]
        if not entry[KEEPER]:
            entry[KEEPER], entry[VOTES], entry[SUPPORT], entry[RARITY], entry[LAYER] = keeper, 0, 0, 0, layer
            ballot[u64(used), ORDER], used = slot, used + 1
        entry[VOTES] += votes
        entry[SUPPORT] += support
        entry[RARITY] += rarity
        entry[LAYER] = min(entry[LAYER], layer)
    return used


@step
def _leader(ballot: Array, used: int, column: int, support: int) -> int:
    """The slot with the most in a column, or -1. Ties go to the earliest, and chunks alone need that much support."""
    best, most, keeper = -1, 0, 0
    for n in range(used):
        entry = ballot[u64(ballot[n, ORDER])]
        score = entry[u64(column)] * ((entry[LAYER] != CHUNKS) | (entry[SUPPORT] >= support))
        if score >= max(most, 1) and (score > most or entry[KEEPER] < keeper):
            best, most, keeper = ballot[n, ORDER], score, entry[KEEPER]
    return best


@step
def elect(ballot: Array, used: int, keys_needed: int, keepers: Array, layers: Array) -> int:
    """Write the best few keepers and the layers that proposed them, return their count, and clear the ballot."""
    count = most = 0
    # A crowd of pages with the same boilerplate outvotes the one that also has this page's few words of its own.
    rarest = _leader(ballot, used, RARITY, 0) if keys_needed > _USUAL_KEYS_NEEDED else -1
    while count < MOST_CANDIDATES:
        if count == 1 and rarest >= 0 and ballot[rarest, VOTES]:
            best = rarest
        else:
            # The first is tried for a link. The others matter only if they cover the text, and then share more.
            best = _leader(ballot, used, VOTES, _KEY_SUPPORT * keys_needed * (_RUNNER_UP if count else 1))
            # A short keeper has its keys closer together than a long one that holds the same passage.
            if best < 0 or 4 * ballot[best, VOTES] < most:
                break
        most = max(most, ballot[best, VOTES])
        keepers[count], layers[count], ballot[best, VOTES] = ballot[best, KEEPER], ballot[best, LAYER], 0
        count += 1
    for slot in ballot[:used, ORDER]:
        ballot[slot, KEEPER] = 0
    return count
