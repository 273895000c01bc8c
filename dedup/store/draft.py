"""A commit in the making: events are judged and written to new files, which nobody sees until it is committed."""

import dataclasses
from pathlib import Path

import numpy as np
import pyarrow as pa

from dedup.arrays import Arrays, to_arrow
from dedup.compiled import Array
from dedup.engine import Fingerprints, Verdicts, texts_of
from dedup.errors import DedupError
from dedup.store import block
from dedup.store.block import Block
from dedup.store.files import LOG, NewFiles
from dedup.store.plan import Events, Plan, make_plan, no_orphans, orphans_of
from dedup.store.record import AGAIN, DELETE, EDIT, MERGE, OWN, PUT
from dedup.store.snapshot import SAME_CONTENT, Snapshot, no_pairs
from dedup.store.spool import Spool, named, nullable
from dedup.text.texts import Texts
from dedup.textless import Textless
from dedup.verdict import DUPLICATE, EXACT, LAYERS, SEMANTIC, STATUSES

_STOCK_REASONS = Texts.from_strings(["", SAME_CONTENT, "same meaning"])


class Draft:
    def __init__(self, start: Snapshot, folder: Path, durable: bool = True) -> None:
        self.start, self.state, self.files = start, dataclasses.replace(start), NewFiles(folder, durable)
        self.verdicts, self.fingerprints, self.edits, self.ended = (Spool(self.files.scratch()) for _ in range(4))
        self.statuses = np.zeros(len(STATUSES), np.int64)
        """How many new documents and updates got each status."""
        self.partitions: set[int] = set()
        self.void: tuple[int, int] | None = None
        """The range of entries that a replay withdraws."""
        self.reindexed = False

    def apply(self, events: Events) -> None:
        if not len(events.records):
            return
        state = self.state
        plan, own, fingerprints, verdicts = self._settled(events)
        records, first = plan.records, state.log.next
        if first + len(records) >= OWN:
            raise DedupError(f"A store holds {OWN - 1:,} events at most. Export it and start a new one.")
        state.log = state.log.with_block(self._block(plan, events, own, fingerprints), self.files)
        state.index = state.index.with_entries(first, records, verdicts.postings, verdicts.signatures, self.files)
        self._spool(first, plan, events, verdicts, own)
        if len(enders := np.flatnonzero(plan.ended)):
            state.tombstones = np.concatenate([state.tombstones, np.stack([plan.ended[enders], first + enders], 1)])
            gone = np.isin(records["event"][enders], (PUT, DELETE)).astype(np.uint8)
            self.ended.add(number=plan.ended[enders], until=first + enders, gone=gone)

    def _settled(self, events: Events) -> tuple[Plan, Texts, list[Fingerprints], Verdicts]:
        """Who is orphaned depends on the verdicts, and they on the orphans. Each round fixes a longer prefix."""
        state, base = self.state, self.state.log.next
        plan, guessed = make_plan(state, events, no_orphans()), False
        while True:
            records = plan.records
            until = self._until(plan)
            if guessed:
                own = self._own_texts(plan, events)
                judged = texts_of(records["origin"].astype(np.int64), base, own, state.log.texts)
                judged.sizes *= (records["event"] == PUT) | (records["event"] == AGAIN)
                ahead = None if len(plan.orphans) else events.fingerprints
                fingerprints = self._completed(
                    ahead or state.engine.fingerprint(judged, records["url"].copy()), records
                )
                verdicts = state.engine.judge(base, judged, fingerprints, state, self._different(records))
                merged = records["event"] == MERGE
                verdicts.status[merged], verdicts.layer[merged] = DUPLICATE, SEMANTIC
                verdicts.match[merged] = records["match"][merged]
                records["status"], records["match"] = verdicts.status, verdicts.match
            orphans = orphans_of(state, plan, until)
            if guessed and np.array_equal(orphans, plan.orphans):
                return plan, own, fingerprints, verdicts
            until[plan.ended] = 0
            plan, guessed = make_plan(state, events, orphans) if len(orphans) or len(plan.orphans) else plan, True

    def _until(self, plan: Plan) -> Array:
        state, enders = self.state, np.flatnonzero(plan.ended)
        if len(state.until) <= state.log.next + len(plan.records):
            state.make_room(state.log.next + 2 * len(plan.records))
        state.until[plan.ended[enders]] = state.log.next + enders
        return state.until

    def _own_texts(self, plan: Plan, events: Events) -> Texts:
        if events.texts is None:
            return Texts(*np.zeros((2, len(plan.records)), np.int64), None)
        own = events.texts[plan.sources]
        own.sizes *= plan.records["origin"] == self.state.log.next + np.arange(len(own))
        return own

    def _completed(self, fingerprints: list[Fingerprints], records: Array) -> list[Fingerprints]:
        """Without texts, an orphan's fingerprints come from the log."""
        engine, log = self.state.engine, self.state.log
        places = np.flatnonzero((records["event"] == AGAIN) & (records["origin"] < log.next))
        if not isinstance(engine, Textless) or not len(places):
            return fingerprints
        summary = engine.summary(fingerprints)
        for layer, signatures in summary.items():
            signatures[places] = log.signatures(records["origin"][places], layer, signatures.shape[1])
        return engine.from_summary(summary)

    def _different(self, records: Array) -> Array:
        """The pairs of place and keeper that an analyst has ruled out."""
        state, origins = self.state, records["origin"]
        pairs = np.concatenate([state.different, state.different[:, ::-1]])
        pairs = pairs[np.isin(pairs[:, 0], origins)] if len(pairs) else pairs
        if not len(pairs):
            return no_pairs()
        found = []
        for (ours, theirs), now in zip(pairs, state.latest(state.log.records(pairs[:, 1])), strict=True):
            keepers = [
                *(state.log.next + np.flatnonzero(origins == theirs)),
                *[now["entry"]] * int(now["origin"] == theirs),
            ]
            found += [(place, keeper) for place in np.flatnonzero(origins == ours) for keeper in keepers]
        return np.array(found, np.int64).reshape(-1, 2)

    def _block(self, plan: Plan, events: Events, own: Texts, fingerprints: list[Fingerprints]) -> Block:
        first, engine, count = self.state.log.next, self.state.engine, len(plan.records)
        nothing = Texts(own.addresses, np.zeros(count, np.int64), None)
        ids, rows = nothing.to_arrow(), pa.table({})
        if events.ids is not None and events.rows is not None:
            ids, rows = events.ids, events.rows
            if (others := plan.records["fields"] != first + np.arange(count)).any():
                ids = (
                    Texts.of(ids)[plan.sources]
                    .cut(0, np.where(others, 0, Texts.of(ids).sizes[plan.sources]))
                    .to_arrow()
                )
                rows = rows.take(to_arrow(plan.sources, ~others))
        summary: Arrays = engine.summary(fingerprints) if isinstance(engine, Textless) else {}
        pieces = block.encoded(plan.records, ids, nothing if summary and self.files.durable else own, rows, summary)
        return Block(self.files.write(LOG, first, count, pieces))

    def _spool(self, first: int, plan: Plan, events: Events, verdicts: Verdicts, own: Texts) -> None:
        state, all_records = self.state, plan.records
        edits = np.flatnonzero((all_records["event"] == EDIT) & (events.records["fields"][plan.sources] > 0))
        self.edits.add(number=all_records["entry"][edits], fields=all_records["fields"][edits], edit=first + edits)
        places = np.flatnonzero((all_records["event"] != EDIT) & (all_records["event"] != DELETE))
        records, layer, match = all_records[places], verdicts.layer[places], verdicts.match[places]
        texts, evidence = state.log.texts(records["origin"]), verdicts.evidence[places]
        score, compared = np.where(layer == EXACT, 1, evidence["coverage"].astype(float)), evidence["outcome"] > 0
        if events.scores is not None:
            score = np.where(layer == SEMANTIC, events.scores[plan.sources[places]], score)
        reasons = _STOCK_REASONS[(layer == EXACT) + 2 * (layer == SEMANTIC)]
        given = Texts.of(state.engine.reasons(texts[compared], state.texts(match[compared]), evidence[compared]))
        reasons.addresses[compared], reasons.sizes[compared] = given.addresses, given.sizes
        self.verdicts.add(
            number=(first + places).astype(np.uint32),
            id=state.log.ids(records["origin"]).to_arrow(),
            partition=to_arrow(records["partition"]).view(pa.date32()),
            status=named(records["status"], STATUSES),
            match=to_arrow(records["match"], match > 0),
            match_id=nullable(state.ids(match), match > 0),
            layer=named(layer, LAYERS),
            score=to_arrow(score.round(4), match > 0),
            reason=nullable(reasons, match > 0),
            origin=records["origin"],
            fields=records["fields"],
            bytes=np.maximum(texts.sizes, own.sizes[places]).astype(np.uint32),
            stage=verdicts.stage[places].astype(np.uint8),
        )
        self.add_fingerprints(first, all_records, verdicts.signatures)
        put = records["event"] == PUT
        self.statuses += np.bincount(records["status"][put], minlength=len(STATUSES))
        self.partitions.update(np.unique(records["partition"][put]).tolist())

    def add_fingerprints(self, first: int, records: Array, signatures: Arrays) -> None:
        places = np.flatnonzero((records["origin"] == first + np.arange(len(records))) & (records["erased"] == 0))
        columns = {"origin": records["origin"][places]}
        for layer in ("exact", "simhash"):
            own = signatures.get(layer, np.empty((len(records), 0), np.uint64))
            for word, name in enumerate((layer, f"{layer}_high")):
                columns[name] = own[places, word] if word < own.shape[1] else pa.nulls(len(places), pa.uint64())
        self.fingerprints.add(**columns)
