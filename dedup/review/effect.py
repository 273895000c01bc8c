"""How a replay's verdicts differ from those it replaces."""

from collections import Counter
from typing import Any

import numpy as np

from dedup import verify
from dedup.compiled import Array
from dedup.config import Config
from dedup.results import Effect
from dedup.sources.batch import BATCH_ROWS
from dedup.store.arrivals import day_of
from dedup.store.draft import Draft
from dedup.store.record import MERGE
from dedup.store.snapshot import Snapshot
from dedup.text.texts import Texts
from dedup.verdict import DUPLICATE, KEPT, STATUSES

_EXAMPLES = 10


def effect_of(draft: Draft) -> Effect:
    old, new = draft.start, draft.state
    start, stop = draft.void or (old.log.next, old.log.next)
    shares = [np.arange(first, min(first + BATCH_ROWS, stop)) for first in range(start, stop, BATCH_ROWS)]
    shares.append(new.tombstones[(new.tombstones[:, 0] < start) & (new.tombstones[:, 1] >= stop), 0])
    moves, examples = np.zeros((len(STATUSES), len(STATUSES)), np.int64), list[dict[str, Any]]()
    by_day = Counter[int]()
    for numbers in shares:
        before = old.log.records(numbers)
        before = before[(before["entry"] == numbers) & (old.until[numbers] == 0)]
        after = new.log.records(new.latest(before)["entry"])
        np.add.at(moves, (before["status"], after["status"]), 1)
        moved = np.flatnonzero(before["status"] != after["status"])
        by_day.update(after["partition"][moved][after["status"][moved] == DUPLICATE].tolist())
        at_ingest = (before["status"][moved] == DUPLICATE) & (before["event"][moved] != MERGE)
        by_day.subtract(before["partition"][moved][at_ingest].tolist())
        some = moved[: _EXAMPLES - len(examples)]
        examples += _examples(new, before[some], after[some])
    counts = (
        moves.sum(),
        moves[DUPLICATE, KEPT],
        moves[KEPT, DUPLICATE],
        moves[DUPLICATE].sum(),
        moves[:, DUPLICATE].sum(),
    )
    judged, restored, dropped, duplicates_before, duplicates_after = map(int, counts)
    by_partition = {str(day_of(day)): more for day, more in sorted(by_day.items()) if more}
    return Effect(judged, restored, dropped, duplicates_before, duplicates_after, examples, by_partition)


def _examples(state: Snapshot, before: Array, after: Array) -> list[dict[str, Any]]:
    keepers = np.where(after["status"] == DUPLICATE, after["match"], before["match"])
    texts, theirs = state.log.texts(after["origin"]), state.texts(keepers)
    evidence = verify.compare(texts, theirs, Config())  # with the guards on, which say what a drop would lose
    columns = {
        "id": _strings(state.log.ids(after["origin"])),
        "before": [STATUSES[status] for status in before["status"]],
        "after": [STATUSES[status] for status in after["status"]],
        "match_id": _strings(state.ids(keepers)),
        "reason": verify.reasons(texts, theirs, evidence).strings(),
        "text": _strings(texts),
        "match_text": _strings(theirs),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _strings(texts: Texts) -> list[str]:
    return texts.to_arrow().to_pylist()
