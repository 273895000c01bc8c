"""The one serial step: decide a batch in arrival order, as if its documents had come one at a time.

Who a document's candidates are depends on which earlier ones were kept. So a pass guesses where it
lacks evidence and lists the pairs it wants. Those are verified in parallel, and the next pass
starts at the first guess. Evidence is only a cache, so no verdict depends on the passes.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dedup import verify
from dedup.candidates import MOST_CANDIDATES, elect, empty_ballot, vote
from dedup.compiled import Array, inline, kernel, load64, step, u64
from dedup.index import search
from dedup.index.search import MOST_HITS, Found, is_live, is_near
from dedup.index.table import PLACE
from dedup.verdict import COMPARED, DUPLICATE, EMPTY, EXACT, FILTERED, KEPT, MET

# The columns that describe each of the batch's tables. From SPARE_BITS on they are its Shape.
LAYER_OF, POSTINGS, SIGNATURES, FIRST_SKIP, SPARE_BITS, _, DEPTH, WORDS, MAX_DISTANCE = range(9)
# The columns of a document. PAIR is the evidence for its verdict; LEADS and PAIRS begin linked lists.
STATUS, MATCH, LAYER, PAIR, STAGE, KEYS_NEEDED, LEADS, PAIRS = range(8)
# The columns of a pair. Row 0 is unused, so that 0 can mean none.
NEW, KEEPER, NEXT, OUTCOME, COVERAGE = range(5)

_UNKNOWN = -1
_ACCEPTED = verify.DUPLICATE
_FREE_PASSES = 3

Compare = Callable[[Array, Array], Array]
"""From places in the batch and keepers' numbers to evidence."""


def settle(
    base: int,
    until: Array,
    tables: Array,
    found: Sequence[Found],
    keys_needed: Array,
    different: Array,
    compare: Compare,
) -> tuple[Array, Array]:
    """A row for each document, and the evidence that their PAIR columns point into.

    A document that needs no keys is empty. `different` lists pairs of place and keeper that never match.
    """
    leads, hits = _joined(found)
    documents, chain = np.zeros((len(keys_needed), 8), np.int64), np.empty(len(leads), np.int32)
    pairs = np.empty((1 + len(different) + MOST_CANDIDATES * len(documents), 5), np.int64)
    ballot = empty_ballot(_prepare(documents, keys_needed, leads, chain, different, pairs))
    skips, scratch = np.zeros(tables[-1, FIRST_SKIP], np.int64), np.empty((2, MOST_HITS), np.int64)
    evidence = [np.zeros(1 + len(different), verify.EVIDENCE)]
    known, start, reach, passes = 1 + len(different), 0, len(documents), 0
    while start < len(documents):
        stop, passes = min(start + reach, len(documents)), passes + 1
        if known + MOST_CANDIDATES * (stop - start) > len(pairs):
            pairs = np.resize(pairs[:known], (2 * known + MOST_CANDIDATES * (stop - start), 5))
        board = base, until, tables, leads, hits, chain, documents, pairs, skips, ballot, scratch
        guessed, wanted = _pass(*board, start, stop, known, passes)
        if wanted > known:
            evidence.append(compare(pairs[known:wanted, NEW], pairs[known:wanted, KEEPER]))
            pairs[known:wanted, OUTCOME] = evidence[-1]["outcome"]
            pairs[known:wanted, COVERAGE] = evidence[-1]["coverage"].view(np.int32)  # keeps the order
        # In a long chain of near copies, guesses far ahead are wasted.
        if passes > _FREE_PASSES:
            reach = 2 * reach if guessed == stop else max(8, reach // 2, 4 * (guessed - start))
        known, start = wanted, guessed
    return documents, np.concatenate(evidence)


def _joined(found: Sequence[Found]) -> Found:
    whole = Found(np.concatenate([part.leads for part in found]), np.concatenate([part.hits for part in found]))
    led = hit = 0
    for leads, hits in found:
        if hit and len(leads):
            whole.leads[led : led + len(leads), search.HITS_FROM :] += hit
        led, hit = led + len(leads), hit + len(hits)
    return whole


@inline
def _add_pair(documents: Array, pairs: Array, pair: int, place: int, keeper: int, outcome: int) -> None:
    row = pairs[pair]
    row[NEW], row[KEEPER], row[NEXT], row[OUTCOME] = place, keeper, documents[place, PAIRS], outcome
    documents[place, PAIRS] = pair


@inline
def _find_pair(documents: Array, pairs: Array, place: int, keeper: int) -> int:
    pair = documents[place, PAIRS]
    while pair and pairs[pair, KEEPER] != keeper:
        pair = pairs[pair, NEXT]
    return pair


@kernel
def _prepare(documents: Array, keys_needed: Array, leads: Array, chain: Array, different: Array, pairs: Array) -> int:
    """Chain each document's leads together, and return the most that one has."""
    for pair in range(len(different)):
        _add_pair(documents, pairs, pair + 1, different[pair, 0], different[pair, 1], verify.UNRELATED)
    most = 0
    for lead in range(len(leads)):
        document = documents[leads[lead, search.DOCUMENT]]
        chain[lead], document[LEADS] = document[LEADS], lead + 1
        document[STAGE] += 1
        most = max(most, document[STAGE])
    for place in range(len(documents)):
        documents[place, KEYS_NEEDED] = keys_needed[place]
        documents[place, STATUS] = KEPT if keys_needed[place] else EMPTY
    return most


@step
def _hits(
    base: int,
    until: Array,
    table: Array,
    lead: Array,
    hits: Array,
    documents: Array,
    skips: Array,
    stamp: int,
    keepers: Array,
) -> int:
    """Write the newest live keepers that have a lead's key, first the batch's and then the store's."""
    place, floor, skip = lead[search.DOCUMENT], lead[search.FLOOR], skips[table[FIRST_SKIP] :]
    found = read = 0
    at = run = np.int64(lead[search.CEILING]) - 1
    while at >= floor and read < table[DEPTH] and found < MOST_HITS:
        other = np.int64(load64(table[POSTINGS] + 8 * at) >> u64(table[SPARE_BITS])) & PLACE
        if documents[other, STATUS] == KEPT and is_live(until, base + other, base + place):
            if is_near(table[WORDS], table[MAX_DISTANCE], table[SIGNATURES], place, table[SIGNATURES], other):
                keepers[found] = base + other
                found += 1
            read, at, run = read + 1, at - 1, at - 1
        else:
            # Remember for this pass where a run of duplicates ends, or a flood of them would be quadratic.
            at = (skip[at] & 0xFFFFFFFF) - 1 if skip[at] >> 32 == stamp else at - 1
            skip[run] = stamp << 32 | at + 1
    for hit in range(lead[search.HITS_FROM], lead[search.HITS_TO]):
        if found < MOST_HITS and read + hits[hit, search.DEPTH] < table[DEPTH]:
            keepers[found] = hits[hit, search.KEEPER]
            found += 1
    return found


@inline
def _beats(pairs: Array, pair: int, best: int) -> bool:
    ours, theirs = pairs[pair], pairs[best]
    return (ours[OUTCOME], ours[COVERAGE], theirs[KEEPER]) > (theirs[OUTCOME], theirs[COVERAGE], ours[KEEPER])


@kernel
def _pass(
    base: int,
    until: Array,
    tables: Array,
    leads: Array,
    hits: Array,
    chain: Array,
    documents: Array,
    pairs: Array,
    skips: Array,
    ballot: Array,
    scratch: Array,
    start: int,
    stop: int,
    wanted: int,
    stamp: int,
) -> tuple[int, int]:
    """Returns the first document that is only a guess, and the new count of pairs."""
    guessed, keepers, layers = stop, scratch[0], scratch[1]
    for place in range(start, stop):
        document = documents[place]
        lead, used, twin = document[LEADS], 0, 0
        if not lead:
            continue
        while lead:
            table = tables[leads[lead - 1, search.TABLE]]
            found = _hits(base, until, table, leads[lead - 1], hits, documents, skips, stamp, keepers)
            if table[LAYER_OF] != EXACT:
                used = vote(ballot, used, keepers, found, table[LAYER_OF])
            else:
                for keeper in keepers[:found]:
                    pair = _find_pair(documents, pairs, place, keeper)
                    twin = twin if pair and pairs[pair, OUTCOME] == verify.UNRELATED else keeper
            lead = chain[lead - 1]
        count = elect(ballot, used, document[KEYS_NEEDED], keepers, layers)
        document[STAGE] = COMPARED if twin or count else MET if used else FILTERED
        best, layer, unsure = 0, EXACT if twin else 0, False
        for n in range(0 if twin else count):
            pair = _find_pair(documents, pairs, place, keepers[n])
            if not pair:
                _add_pair(documents, pairs, wanted, place, keepers[n], _UNKNOWN)
                wanted, guessed, unsure = wanted + 1, min(guessed, place), True
            elif pairs[pair, OUTCOME] != verify.UNRELATED and (not best or _beats(pairs, pair, best)):
                best, layer = pair, layers[n]
        accepted = twin > 0 or (best > 0 and pairs[best, OUTCOME] == _ACCEPTED)
        # The guess: a copy of one earlier text is a copy of whichever keeper that text repeats.
        pair = document[PAIRS] if unsure else 0
        while pair:
            accepted, pair = accepted or pairs[pair, OUTCOME] == _ACCEPTED, pairs[pair, NEXT]
        document[STATUS], document[LAYER], document[PAIR] = DUPLICATE if accepted else KEPT, layer, best
        document[MATCH] = pairs[best, KEEPER] if best else twin
    return guessed, wanted
