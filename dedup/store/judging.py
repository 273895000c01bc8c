"""The verdicts for some events, and for the orphans that they leave."""

from typing import NamedTuple

import numpy as np

from dedup.compiled import Array
from dedup.engine import NO_PAIRS, Fingerprints, Verdicts, texts_of
from dedup.store.plan import Events, Plan, make_plan, no_orphans, orphans_of
from dedup.store.record import AGAIN, MERGE, PUT
from dedup.store.snapshot import Snapshot
from dedup.text.texts import Texts
from dedup.textless import Textless
from dedup.verdict import DUPLICATE, SEMANTIC


class Judged(NamedTuple):
    plan: Plan
    """Its records hold each entry's status and match."""
    own: Texts
    """The text that each entry brings, if it brings one."""
    fingerprints: Fingerprints
    verdicts: Verdicts


def judge(state: Snapshot, events: Events) -> Judged:
    """Who is orphaned depends on the verdicts, and they on the orphans. Each round gets a longer prefix right.

    Leaves `state.until` marked with what the entries end.
    """
    plan = make_plan(state, events, no_orphans())
    orphans, judged = orphans_of(state, plan, _marked(state, plan)), None
    while not judged or not np.array_equal(orphans, plan.orphans):
        if len(orphans) or len(plan.orphans):
            plan = make_plan(state, events, orphans)
        until = _marked(state, plan)
        judged = _judged(state, plan, events)
        orphans = orphans_of(state, plan, until)
    return judged


def _marked(state: Snapshot, plan: Plan) -> Array:
    if len(state.until) <= state.log.next + len(plan.records):
        state.make_room(state.log.next + 2 * len(plan.records))
    enders = np.flatnonzero(plan.ended)
    state.mark(np.stack([plan.ended[enders], state.log.next + enders], axis=1))
    return state.until


def _judged(state: Snapshot, plan: Plan, events: Events) -> Judged:
    base, records, engine = state.log.next, plan.records, state.engine
    origins, kinds = records["origin"].astype(np.int64), records["event"]
    own = Texts.empty(len(records)) if events.texts is None else events.texts[plan.sources]
    own.sizes *= origins == base + np.arange(len(records))
    texts = texts_of(origins, base, own, state.log.texts)
    texts.sizes *= (kinds == PUT) | (kinds == AGAIN)

    made_ahead = None if len(plan.orphans) else events.fingerprints
    fingerprints = made_ahead or engine.fingerprint(texts, records["url"].copy())
    if isinstance(engine, Textless) and len(stored := np.flatnonzero((kinds == AGAIN) & (origins < base))):
        summary = engine.summary(fingerprints)
        for layer, signatures in summary.items():
            signatures[stored] = state.log.signatures(origins[stored], layer, signatures.shape[1])
        fingerprints = engine.from_summary(summary)

    verdicts, merged = engine.judge(base, texts, fingerprints, state, _different(state, origins)), kinds == MERGE
    verdicts.status[merged], verdicts.layer[merged] = DUPLICATE, SEMANTIC
    verdicts.match[merged] = records["match"][merged]
    records["status"], records["match"] = verdicts.status, verdicts.match
    return Judged(plan, own, fingerprints, verdicts)


def _different(state: Snapshot, origins: Array) -> Array:
    """The pairs of place and keeper that an analyst has ruled out.

    The later text of a pair is not dropped for another keeper either, since the analyst asked to have it back.
    """
    pairs = np.concatenate([state.different, state.different[:, ::-1]])
    if not len(pairs) or not len(pairs := pairs[np.isin(pairs[:, 0], origins)]):
        return NO_PAIRS
    found = []
    for (ours, theirs), now in zip(pairs, state.latest(state.log.records(pairs[:, 1])), strict=True):
        keepers = (state.log.next + np.flatnonzero(origins == theirs)).tolist()
        keepers += [now["entry"]] if now["origin"] == theirs else []
        keepers += [0] if ours > theirs else []
        found += [(place, keeper) for place in np.flatnonzero(origins == ours) for keeper in keepers]
    return np.array(found, np.int64).reshape(-1, 2)
