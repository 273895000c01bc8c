"""Line a new text up with a keeper, as blocks of equal tokens in the new text's order.

Greedy, with a bounded search at each token, and so linear even where a text repeats itself. Blocks
may come from anywhere in the keeper, since copies leave sentences out and move them.
"""

from dedup.compiled import inline, step
from dedup.text.normaliser import UNSPACED
from dedup.verify.coverage import RUN, Runs, slot_of
from dedup.verify.text import LONGEST_SENTENCE, Pointer, Text, kind_of, run_length, starts_sentence

# The columns of a block: where it begins in each text, and its length.
NEW, KEPT, LENGTH, COLUMNS = range(4)

_DRIFT = 4
_WINDOW = 20
_OCCURRENCES = 16


@inline
def _is_anchor(new: Text, at: int, kept: Text, place: int, run: int, skipped: int, dropped: int) -> bool:
    """The further a run lies from where the texts parted, the longer it must be to rule out chance."""
    if skipped == dropped == 0 or (at + run == new.size and place + run == kept.size):
        return True
    needed = 2 if 0 <= dropped <= min(skipped + _DRIFT, _WINDOW) else 4 if 0 <= dropped <= LONGEST_SENTENCE else 8
    return run >= (needed * 3 // 2 if kind_of(new, at) == UNSPACED else needed)


@step
def _anchor(new: Text, at: int, kept: Text, runs: Runs, skipped: int, parted: int) -> tuple[int, int]:
    """The place and length of the longest run of the keeper that the new text goes on with at `at`."""
    best = longest = 0
    nearby = min(skipped + _DRIFT + 1, _WINDOW, kept.size - parted)
    listed = runs.first[slot_of(runs, kept, new, at)] if at + RUN <= new.size else 0
    for attempt in range(nearby + _OCCURRENCES):
        place = parted + attempt
        if attempt >= nearby:
            if not listed:
                break
            place, listed = listed - 1, runs.later[listed]
        run = run_length(new, at, kept, place)
        is_nearer = run == longest and best < parted <= place
        if run and (run > longest or is_nearer) and _is_anchor(new, at, kept, place, run, skipped, place - parted):
            best, longest = place, run
    return best, longest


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
    used = at = done = parted = 0
    while at < new.size:
        place, run = _anchor(new, at, kept, runs, at - done, parted)
        if not run:
            at += 1
            continue
        end = at + run
        while at > done and place > 0 and place != parted and new.hashes[at - 1] == kept.hashes[place - 1]:
            at, place = at - 1, place - 1
        if used and (at == done or place == parted):
            # Two sentences that begin alike would otherwise seem to be cut after their first words.
            shift = _slide(new, at, kept, place, blocks[used - COLUMNS + LENGTH] + 0)
            at, place = at - shift, place - shift
            blocks[used - COLUMNS + LENGTH] -= shift
            if not blocks[used - COLUMNS + LENGTH]:
                used -= COLUMNS
        blocks[used + NEW], blocks[used + KEPT], blocks[used + LENGTH] = at, place, end - at
        used, parted, done, at = used + COLUMNS, place + end - at, end, end
    blocks[used + NEW], blocks[used + KEPT], blocks[used + LENGTH] = new.size, kept.size, 0
    return used + COLUMNS
