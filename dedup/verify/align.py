"""Line a new text up with a keeper, as blocks of equal tokens in the new text's order.

Greedy, with a bounded search at each token, and so linear even where a text repeats itself. Blocks
may come from anywhere in the keeper, since copies leave sentences out and move them.
"""

from dedup.compiled import inline, step
from dedup.text.normaliser import UNSPACED
from dedup.verify.coverage import RUN, Runs, slot_of
from dedup.verify.text import LONGEST_SENTENCE, Pointer, Text, kind_of, run_length, shifted, starts_sentence

# The columns of a block: where it begins in each text, and its length.
NEW, KEPT, LENGTH, COLUMNS = range(4)

# In tokens: how far a small edit shifts a text, how far ahead the keeper is searched place by place,
# and how far a run is measured before the best is chosen.
_DRIFT, _WINDOW, _HORIZON = 4, 20, 128
_OCCURRENCES = 16
# A run this long is no chance, and then the nearest is the best.
_CONVINCING = 16


@inline
def _is_anchor(new: Text, at: int, kept: Text, place: int, run: int, skipped: int, dropped: int) -> bool:
    """The further a run lies from where the texts parted, the longer it must be to rule out chance."""
    if skipped == dropped == 0 or (at + run == new.size and place + run == kept.size):
        return True
    if -2 * _DRIFT <= dropped < 0:
        return False  # an inserted word that happens to repeat its neighbour
    needed = 2 if 0 <= dropped <= min(skipped + _DRIFT, _WINDOW) else 4 if 0 <= dropped <= LONGEST_SENTENCE else 8
    return run >= (needed * 3 // 2 if kind_of(new, at) == UNSPACED else needed)


@step
def _anchor(new: Text, at: int, kept: Text, runs: Runs, skipped: int, parted: int) -> tuple[int, int]:
    """The best place in the keeper for the new text to go on at `at`, and its merit, which is 0 if there is none."""
    best = merit = 0
    nearby = min(skipped + _DRIFT + 1, _WINDOW, kept.size - parted)
    listed = runs.first[slot_of(runs, kept, new, at)] if at + RUN <= new.size else 0
    ahead = shifted(new, 0, min(new.size, at + _HORIZON))
    for attempt in range(nearby + _OCCURRENCES):
        place = parted + attempt
        if attempt >= nearby:
            if not listed:
                break
            place, listed = listed - 1, runs.later[listed]
        run = run_length(ahead, at, kept, place)
        if run and _is_anchor(new, at, kept, place, run, skipped, place - parted):
            nearness = 2 * _DRIFT - min(abs(place - parted - skipped), 2 * _DRIFT)
            worth = (min(run, _CONVINCING) + nearness) * 2 * _HORIZON + 2 * run + (place >= parted)
            if worth > merit:
                best, merit = place, worth
    return best, merit


@step
def _next_block(new: Text, done: int, kept: Text, runs: Runs, parted: int) -> tuple[int, int]:
    """Where the texts agree again after they parted, or the end of the new one."""
    at, best, place, merit, patience = done, new.size, 0, 0, RUN
    # The first anchor may begin with an inserted word that fits elsewhere, so the next two are heard too.
    while at < new.size and patience:
        there, worth = _anchor(new, at, kept, runs, at - done, parted)
        if worth > merit:
            best, place, merit = at, there, worth
        at, patience = at + 1, patience - (merit > 0)
    while done < best < new.size and 0 < place != parted and new.hashes[best - 1] == kept.hashes[place - 1]:
        best, place = best - 1, place - 1
    return best, place


@step
def _slide(new: Text, at: int, kept: Text, place: int, most: int) -> int:
    """How far a block can grow backwards so as to begin a sentence in both texts, or 0."""
    for shift in range(min(most, place, LONGEST_SENTENCE) + 1):
        if shift and new.hashes[at - shift] != kept.hashes[place - shift]:
            break
        if starts_sentence(new, at - shift) and starts_sentence(kept, place - shift):
            return shift
    return 0


@step
def align(new: Text, kept: Text, runs: Runs, blocks: Pointer) -> int:
    """Write the blocks, then an empty one at the end of both texts, and return how many values that makes."""
    used = done = parted = 0
    while True:
        at, place = _next_block(new, done, kept, runs, parted)
        if at == new.size:
            break
        if used and (at == done or place == parted):
            # Two sentences that begin alike would otherwise seem to be cut after their first words.
            shift = _slide(new, at, kept, place, blocks[used - COLUMNS + LENGTH])
            at, place = at - shift, place - shift
            blocks[used - COLUMNS + LENGTH] -= shift
            if not blocks[used - COLUMNS + LENGTH]:
                used -= COLUMNS
        run = run_length(new, at, kept, place)
        blocks[used + NEW], blocks[used + KEPT], blocks[used + LENGTH] = at, place, run
        used, done, parted = used + COLUMNS, at + run, place + run
    blocks[used + NEW], blocks[used + KEPT], blocks[used + LENGTH] = new.size, kept.size, 0
    return used + COLUMNS
