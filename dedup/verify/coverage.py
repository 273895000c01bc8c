"""The share of a new text's tokens that lie in a 3-token run which the keeper has too."""

from typing import NamedTuple

from dedup.compiled import i64, inline, rotate, step, u64
from dedup.verify.text import Pointer, Text, pointer, run_length

RUN = 3
# The values that Runs need for each token and one more. A sparse table spares the processor wrong guesses.
ROOM = 9


class Runs(NamedTuple):
    """Where a text has each of its 3-token runs. Places count from 1, so that 0 is none."""

    first: Pointer
    """An open-addressed table of each run's first place."""
    later: Pointer
    """For each place, the next one with the same run."""
    mask: int


@inline
def slot_of(runs: Runs, kept: Text, text: Text, at: int) -> int:
    """The slot that the run of `text` at that place has, or would have, in the keeper's table."""
    a, b, c = text.hashes[at], text.hashes[at + 1], text.hashes[at + 2]
    slot = i64((a + rotate(b, 21) + rotate(c, 42)) & u64(runs.mask))
    while runs.first[slot]:
        place = runs.first[slot]
        if kept.hashes[place - 1] == a and kept.hashes[place] == b and kept.hashes[place + 1] == c:
            break
        slot = slot + 1 & runs.mask
    return slot


@step
def index_runs(kept: Text, room: Pointer) -> Runs:
    later, first, slots = room, pointer(room, kept.size + 1), 1
    while slots <= 4 * kept.size:
        slots *= 2
    for slot in range(slots):
        first[slot] = 0
    runs = Runs(first, later, slots - 1)
    for at in range(kept.size - RUN, -1, -1):
        slot = slot_of(runs, kept, kept, at)
        later[at + 1], first[slot] = first[slot], at + 1
    return runs


@step
def coverage(new: Text, kept: Text, runs: Runs) -> float:
    if new.size < RUN:
        return 1.0 if 0 < new.size == kept.size == run_length(new, 0, kept, 0) else 0.0
    covered = reach = at = 0
    while at + RUN <= new.size:
        place = runs.first[slot_of(runs, kept, new, at)]
        if place:
            # Copies match for long stretches, and comparing is cheaper than looking up.
            end = at + run_length(new, at, kept, place - 1)
            covered, reach, at = covered + end - max(at, reach), end, end - RUN
        at += 1
    return covered / new.size
