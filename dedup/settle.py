"""The one serial step: decide a batch in arrival order, as if its documents had come one at a time.

Who a document's candidates are depends on which earlier ones were kept. So a pass guesses where it
lacks evidence and lists the pairs it wants. Those are verified in parallel, and the next pass
starts at the first guess. Evidence is only a cache, so no verdict depends on the passes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dedup import verify
from dedup.candidates import MOST_CANDIDATES, elect, empty_ballot, slots_for, vote
from dedup.compiled import Array, i64, inline, kernel, load64, prefetch, step, u64
from dedup.index import search
from dedup.index.search import MOST_HITS, Found, is_live, is_near
from dedup.index.table import PLACE
from dedup.verdict import COMPARED, DUPLICATE, EMPTY, EXACT, FILTERED, KEPT, MET

# The columns that describe each of the batch's tables. From SPARE_BITS on they are its Shape.
LAYER_OF, POSTINGS, SIGNATURES, FIRST_SKIP, SPARE_BITS, _, DEPTH, WORDS, MAX_DISTANCE = range(9)
# The columns of a document. PAIR is the evidence for its verdict, and PAIRS begins a linked list of all it has.
# Its last election read the earlier documents up to WATCHED, holds up to EXPIRES, and chose the pairs from CHOSEN on.
MATCH, LAYER, PAIR, STAGE, TWIN, PAIRS, WATCHED, EXPIRES, CHOSEN = range(9)
# The columns of a pair. Row 0 is unused, so that 0 can mean none.
NEW, KEEPER, NEXT, PROPOSER, OUTCOME, COVERAGE = range(6)
# What all passes count: the pairs, the passes, and the documents that were guessed duplicates and then kept.
_PAIRS, _PASSES, _REVIVALS = range(3)

_UNKNOWN, _UNRELATED, _ACCEPTED = -1, verify.UNRELATED, verify.DUPLICATE
_NEVER = 1 << 62
_FREE_PASSES = 3

Compare = Callable[[Array, Array], Array]
"""From places in the batch and keepers' numbers to evidence."""


class _Board(NamedTuple):
    base: int
    until: Array
    tables: Array
    leads: Array
    """By document: those of the place n run from bounds[n] to bounds[n + 1]."""
    bounds: Array
    hits: Array
    keys_needed: Array
    statuses: Array
    documents: Array
    counts: Array
    skips: Array
    watched: Array
    ballot: Array
    scratch: Array


def settle(
    base: int,
    until: Array,
    tables: Array,
    found: Sequence[Found],
    keys_needed: Array,
    different: Array,
    compare: Compare,
) -> tuple[Array, Array, Array]:
    """Each document's status, its row, and the evidence that the rows' PAIR column points into.

    A document that needs no keys is empty. `different` lists pairs of place and keeper that never match,
    and with the keeper 0, places that are never dropped.
    """
    count, known = len(keys_needed), 1 + len(different)
    given, hits = np.concatenate([part.leads for part in found]), np.concatenate([part.hits for part in found])
    leads, bounds, statuses = np.empty_like(given), np.zeros(count + 2, np.int64), np.empty(count, np.uint8)
    documents = np.zeros((count, CHOSEN + MOST_CANDIDATES), np.int64)
    pairs, counts = np.empty((known + MOST_CANDIDATES * count, 6), np.int64), np.array([known, 0, 0])
    ballot = empty_ballot(_prepare(given, keys_needed, different, leads, bounds, statuses, documents, pairs))
    skips, watched = np.zeros(tables[-1, FIRST_SKIP], np.int64), np.empty(MOST_HITS * len(leads), np.int32)
    state = statuses, documents, counts, skips, watched, ballot, np.empty((2, MOST_HITS), np.int64)

    evidence, start, reach = [np.zeros(known, verify.EVIDENCE)], 0, count
    while start < count:
        stop = min(start + reach, count)
        if known + MOST_CANDIDATES * (stop - start) > len(pairs):
            filled, pairs = pairs[:known], np.empty((2 * known + MOST_CANDIDATES * (stop - start), 6), np.int64)
            pairs[:known] = filled
        guessed, wanted = _pass((base, until, tables, leads, bounds, hits, keys_needed, *state), pairs, start, stop)
        if wanted > known:
            evidence.append(compare(pairs[known:wanted, NEW], pairs[known:wanted, KEEPER]))
            pairs[known:wanted, OUTCOME] = evidence[-1]["outcome"]
            pairs[known:wanted, COVERAGE] = evidence[-1]["coverage"].view(np.int32)  # keeps the order
        # In a long chain of near copies, guesses far ahead are wasted.
        if counts[_PASSES] > _FREE_PASSES:
            reach = 2 * reach if guessed == stop else max(8, reach // 2, 4 * (guessed - start))
        known, start = wanted, guessed
    # Joined as bytes, since numpy is slow to compare the types of records.
    return statuses, documents, np.concatenate([part.view(np.uint8) for part in evidence]).view(verify.EVIDENCE)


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
def _prepare(
    given: Array,
    keys_needed: Array,
    different: Array,
    leads: Array,
    bounds: Array,
    statuses: Array,
    documents: Array,
    pairs: Array,
) -> int:
    """Sort the leads by document, and return the most that one has."""
    for pair in range(len(different)):
        _add_pair(documents, pairs, pair + 1, different[pair, 0], different[pair, 1], _UNRELATED)
    for n in range(len(given)):
        bounds[given[n, search.DOCUMENT] + 2] += 1
    most = 0
    for place in range(len(documents)):
        most, bounds[place + 2] = max(most, bounds[place + 2]), bounds[place + 2] + bounds[place + 1]
        statuses[place] = KEPT if keys_needed[place] else EMPTY
    hit = 0
    for n in range(len(given)):
        place = given[n, search.DOCUMENT]
        lead, bounds[place + 1] = leads[bounds[place + 1]], bounds[place + 1] + 1
        for column in range(len(lead)):
            lead[column] = given[n, column]
        # Each table numbered its hits from 0.
        lead[search.HITS_FROM], lead[search.HITS_TO] = hit, hit + lead[search.HITS_TO] - lead[search.HITS_FROM]
        hit = lead[search.HITS_TO]
    return most


@inline
def _hits(board: _Board, table: Array, lead: Array, document: Array, keepers: Array) -> int:
    """Write the newest live keepers that have a lead's key, first the batch's and then the store's."""
    base, place, skip = board.base, lead[search.DOCUMENT], board.skips[table[FIRST_SKIP] :]
    postings, shift, depth, words = table[POSTINGS], u64(table[SPARE_BITS]), table[DEPTH], table[WORDS]
    floor, watching, found, read = i64(lead[search.FLOOR]), document[WATCHED], 0, 0
    at = run = i64(lead[search.CEILING]) - 1
    while at >= floor and read < depth and found < MOST_HITS:
        other = i64(load64(postings + 8 * at) >> shift) & PLACE
        if board.statuses[other] == KEPT and is_live(board.until, base + other, base + place):
            if not words or is_near(words, table[MAX_DISTANCE], table[SIGNATURES], place, table[SIGNATURES], other):
                keepers[u64(found)], board.watched[u64(watching + found)] = base + other, other
                found += 1
            read, at, run = read + 1, at - 1, at - 1
        else:
            # Remember for this pass where a run of duplicates ends, or a flood of them would be quadratic.
            at = (skip[at] & 0xFFFFFFFF) - 1 if skip[at] >> 32 == board.counts[_PASSES] else at - 1
            skip[run] = board.counts[_PASSES] << 32 | at + 1
            document[EXPIRES] = min(document[EXPIRES], board.counts[_REVIVALS] + 1)
    document[WATCHED] = watching + found
    cut_short = read == depth and found < MOST_HITS
    for hit in range(lead[search.HITS_FROM], lead[search.HITS_TO]):
        if found == MOST_HITS:
            break
        if read + board.hits[u64(hit), search.DEPTH] >= depth:
            cut_short = True
            break
        keepers[u64(found)], found = board.hits[u64(hit), search.KEEPER], found + 1
    if cut_short and read > 0 and words:  # by documents that are no hits, and so are not watched
        document[EXPIRES] = 0
    return found


@step
def _elect(board: _Board, pairs: Array, place: int) -> None:
    """Find a document's twin, which has the same tokens, or else its candidates."""
    document, keepers, layers = board.documents[place], board.scratch[0], board.scratch[1]
    document[WATCHED], document[EXPIRES] = MOST_HITS * board.bounds[place], _NEVER
    ballot, used, twin = board.ballot[: slots_for(board.bounds[place + 1] - board.bounds[place])], 0, 0
    for n in range(board.bounds[place], board.bounds[place + 1]):
        coming = board.leads[min(n + 8, len(board.leads) - 1)]
        prefetch(board.tables[coming[search.TABLE], POSTINGS] + 8 * (coming[search.CEILING] - 1))
        prefetch(i64(board.hits.ctypes.data) + 8 * coming[search.HITS_FROM])
        table = board.tables[board.leads[n, search.TABLE]]
        found = _hits(board, table, board.leads[n], document, keepers)
        if table[LAYER_OF] != EXACT or not table[WORDS]:
            used = vote(ballot, used, keepers, found, table[LAYER_OF])
            continue
        for keeper in keepers[:found]:
            pair = _find_pair(board.documents, pairs, place, keeper)
            twin = twin if pair and pairs[pair, OUTCOME] == _UNRELATED else keeper
        twin = 0 if _find_pair(board.documents, pairs, place, 0) else twin
        if twin:
            break
    count = elect(ballot, used, board.keys_needed[place], keepers, layers)
    document[TWIN], document[STAGE] = twin, COMPARED if twin or count else MET if used else FILTERED
    for n in range(MOST_CANDIDATES):
        pair = _find_pair(board.documents, pairs, place, keepers[n]) if n < count else 0
        if n < count and not pair:
            pair, board.counts[_PAIRS] = board.counts[_PAIRS], board.counts[_PAIRS] + 1
            _add_pair(board.documents, pairs, pair, place, keepers[n], _UNKNOWN)
        document[CHOSEN + n], pairs[pair, PROPOSER] = pair, layers[n]


@inline
def _election_holds(board: _Board, place: int) -> bool:
    holds = board.counts[_REVIVALS] < board.documents[place, EXPIRES]
    for n in range(MOST_HITS * board.bounds[place], board.documents[place, WATCHED]):
        holds &= board.statuses[board.watched[n]] == KEPT
    return holds


@inline
def _beats(pairs: Array, pair: int, best: int) -> bool:
    ours, theirs = pairs[pair], pairs[best]
    return (ours[OUTCOME], ours[COVERAGE], theirs[KEEPER]) > (theirs[OUTCOME], theirs[COVERAGE], ours[KEEPER])


@kernel
def _pass(arrays: tuple, pairs: Array, start: int, stop: int) -> tuple[int, int]:
    """Returns the first document that is only a guess, and the new count of pairs."""
    board, guessed = _Board(*arrays), stop
    board.counts[_PASSES] += 1
    for place in range(start, stop):
        if board.bounds[place] == board.bounds[place + 1]:
            continue
        if not _election_holds(board, place):
            _elect(board, pairs, place)
        document, best, unsure = board.documents[place], 0, False
        for pair in document[CHOSEN:]:
            unsure |= pair > 0 and pairs[pair, OUTCOME] == _UNKNOWN
            if pair and pairs[pair, OUTCOME] > _UNRELATED and (not best or _beats(pairs, pair, best)):
                best = pair
        accepted = document[TWIN] > 0 or (best > 0 and pairs[best, OUTCOME] == _ACCEPTED)
        # The guess: a copy of one earlier text is a copy of whichever keeper that text repeats.
        pair, guessed = (document[PAIRS], min(guessed, place)) if unsure else (0, guessed)
        while pair:
            accepted, pair = accepted or pairs[pair, OUTCOME] == _ACCEPTED, pairs[pair, NEXT]
        accepted = accepted and not _find_pair(board.documents, pairs, place, 0)
        board.counts[_REVIVALS] += board.statuses[place] == DUPLICATE and not accepted
        board.statuses[place], document[PAIR] = DUPLICATE if accepted else KEPT, best
        document[MATCH] = pairs[best, KEEPER] if best else document[TWIN]
        document[LAYER] = pairs[best, PROPOSER] if best else EXACT * (document[TWIN] > 0)
    return guessed, board.counts[_PAIRS]
