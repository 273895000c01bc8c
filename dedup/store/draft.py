"""A commit in the making: events are judged and written to new files, which nobody sees until it is committed."""

import dataclasses
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from dedup.arrays import Arrays, to_arrow
from dedup.compiled import Array
from dedup.errors import DedupError
from dedup.parallel import together
from dedup.stopwatch import Stopwatch
from dedup.store import block
from dedup.store.block import Block
from dedup.store.files import Mapped, NewFiles
from dedup.store.index import WORTH_THREADS
from dedup.store.judging import Judged, judge
from dedup.store.plan import Events
from dedup.store.record import DELETE, EDIT, OWN, PUT
from dedup.store.snapshot import SAME_CONTENT, Snapshot
from dedup.store.spool import Spool, named, nullable
from dedup.text.texts import Texts
from dedup.textless import Textless
from dedup.verdict import EXACT, LAYERS, SEMANTIC, STATUSES

_STOCK_REASONS = Texts.from_strings(["", SAME_CONTENT, "same meaning"])


class Draft:
    def __init__(self, start: Snapshot, folder: Path, durable: bool = True) -> None:
        self.start, self.state, self.watch = start, dataclasses.replace(start), Stopwatch()
        self.files = NewFiles(folder, durable, start.files)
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
        state, first, began = self.state, self.state.log.next, time.perf_counter()
        judged = judge(state, events)
        records, verdicts = judged.plan.records, judged.verdicts
        self.watch.seconds["search"] += verdicts.search_seconds
        self.watch.seconds["verify"] += time.perf_counter() - began - verdicts.search_seconds
        if first + len(records) >= OWN:
            raise DedupError(f"A store holds {OWN - 1:,} events at most. Export it and start a new one.")
        with self.watch("write"):
            tasks = state.index.writers(first, records, judged.fingerprints, self.files)
            written, *segment = together([self._block(first, judged, events), *tasks], len(records) > WORTH_THREADS)
            state.log = state.log.with_block(Block(written), self.files)
            state.index = state.index.with_segment(segment, self.files)
            self._add_verdicts(first, judged, events)
            self.add_fingerprints(first, records, judged.fingerprints.signatures)
            self._add_consequences(first, judged, events)

    def add_fingerprints(self, first: int, records: Array, signatures: Arrays) -> None:
        places = np.flatnonzero((records["origin"] == first + np.arange(len(records))) & (records["erased"] == 0))
        columns = {"origin": records["origin"][places]}
        for layer in ("exact", "simhash"):
            own = signatures.get(layer, np.empty((len(records), 0), np.uint64))
            for word, name in enumerate((layer, f"{layer}_high")):
                columns[name] = own[places, word] if word < own.shape[1] else pa.nulls(len(places), pa.uint64())
        self.fingerprints.add(**columns)

    def _block(self, first: int, judged: Judged, events: Events) -> Callable[[], Mapped]:
        """The task that writes the entries to the log."""
        records, sources, engine = judged.plan.records, judged.plan.sources, self.state.engine
        ids, rows, texts, summary = Texts.empty(len(records)), pa.table({}), judged.own, {}
        if events.ids is not None and events.rows is not None:
            brings = records["fields"] == first + np.arange(len(records))
            ids = Texts.of(events.ids)[sources]
            ids.sizes *= brings
            rows = events.rows if brings.all() else events.rows.take(to_arrow(sources, brings))
        if isinstance(engine, Textless):
            # A run that stores nothing still hands its texts back.
            summary = engine.summary(judged.fingerprints)
            texts = Texts.empty(len(records)) if self.files.durable else texts
        return partial(block.write, self.files, first, records, ids, texts, rows, summary)

    def _add_verdicts(self, first: int, judged: Judged, events: Events) -> None:
        state, verdicts, kinds = self.state, judged.verdicts, judged.plan.records["event"]
        places = np.flatnonzero((kinds != EDIT) & (kinds != DELETE))
        records, layer, match = judged.plan.records.take(places), verdicts.layer[places], verdicts.match[places]
        texts, evidence = state.log.texts(records["origin"]), verdicts.evidence.take(places)
        score = np.where(layer == EXACT, 1, evidence["coverage"].astype(float))
        compared = (evidence["outcome"] > 0) & (layer != EXACT)
        if events.scores is not None:
            score = np.where(layer == SEMANTIC, events.scores[judged.plan.sources[places]], score)
        reasons = _STOCK_REASONS[(layer == EXACT) + 2 * (layer == SEMANTIC)]
        given = state.engine.reasons(texts[compared], state.texts(match[compared]), evidence[compared])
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
            bytes=np.maximum(texts.sizes, judged.own.sizes[places]).astype(np.uint32),
            stage=verdicts.stage[places].astype(np.uint8),
        )
        put = records["event"] == PUT
        self.statuses += np.bincount(records["status"][put], minlength=len(STATUSES))
        self.partitions.update(np.unique(records["partition"][put]).tolist())

    def _add_consequences(self, first: int, judged: Judged, events: Events) -> None:
        """What the entries do to earlier verdicts: give them other columns, or end them."""
        state, (records, sources, ended, _) = self.state, judged.plan
        edits = np.flatnonzero((records["event"] == EDIT) & (events.records["fields"][sources] > 0))
        self.edits.add(number=records["entry"][edits], fields=records["fields"][edits], edit=first + edits)
        if len(enders := np.flatnonzero(ended)):
            state.bury()
            gone = np.isin(records["event"][enders], (PUT, DELETE))
            self.ended.add(number=ended[enders], until=first + enders, gone=gone)
