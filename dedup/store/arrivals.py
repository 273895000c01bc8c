"""Batches as they reach the log: each row with its id, its day and its hashes."""

import time
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import mmh3
import numpy as np
import pyarrow as pa

from dedup.arrays import from_arrow, to_arrow
from dedup.compiled import Array, address
from dedup.engine import Engine, Fingerprints
from dedup.index.segment import due
from dedup.parallel import streamed
from dedup.sources import Batch
from dedup.stopwatch import Stopwatch
from dedup.store import fields
from dedup.store.plan import Events
from dedup.store.record import OWN, PUT, blank
from dedup.text.murmur import murmur
from dedup.text.texts import Texts

_EPOCH = date(1970, 1, 1).toordinal()
_HEX = np.frombuffer(b"".join(b"%02x" % byte for byte in range(256)), np.uint16)


def day_number(day: date) -> int:
    return day.toordinal() - _EPOCH


def day_of(number: int) -> date:
    return date.fromordinal(number + _EPOCH)


def identified(ids: Texts) -> Array:
    """Blank records with these ids."""
    records = blank(len(ids))
    records["id_low"], records["id_high"] = murmur(ids.addresses, ids.sizes).T
    return records


def id_records(ids: Any) -> Array:
    """The same, for one id or several as a caller gives them: text or numbers."""
    if isinstance(ids, pa.LargeStringArray):
        return identified(Texts.of(ids))
    several = isinstance(ids, Iterable) and not isinstance(ids, str)
    return identified(Texts.from_strings([str(id).strip() for id in (ids if several else [ids])]))


class _Hashes(NamedTuple):
    content: Array
    urls: Array
    fingerprints: Fingerprints | None
    seconds: float


def _hashes(engine: Engine, job: tuple[Batch, bool]) -> _Hashes:
    """All that reads a batch's texts, which needs no store and so can be done anywhere."""
    (batch, fingerprint), began = job, time.perf_counter()
    texts, links = Texts.of(batch.texts), Texts.empty(len(batch)) if batch.urls is None else Texts.of(batch.urls)
    urls = murmur(links.addresses, links.sizes)[:, 0].copy()  # no bytes hash to 0, which means none
    content, fingerprints = (
        murmur(texts.addresses, texts.sizes),
        engine.fingerprint(texts, urls) if fingerprint else None,
    )
    return _Hashes(content, urls, fingerprints, time.perf_counter() - began)


class Arrivals:
    """Turns each row into an event that puts a new document. `Admission` then finds those that do not."""

    def __init__(self, engine: Engine, partition: date | None, watch: Stopwatch, number_rows: bool = False) -> None:
        self.watch = watch
        self.engine, self.partition, self.number_rows = engine, partition, number_rows
        self.look_ahead = True
        """Whether to fingerprint rows before it is known that they are new."""
        self._today, self._count, self._seen = date.today(), 0, list[Array]()

    def __call__(self, batches: Iterable[Batch]) -> Iterator[Events]:
        jobs = ((batch, self.look_ahead) for batch in self.watch.each("read", batches))
        for (batch, _), hashes in streamed(partial(_hashes, self.engine), jobs):
            self.watch.seconds["fingerprint"] += hashes.seconds
            yield self._events(batch, hashes)

    def _events(self, batch: Batch, hashes: _Hashes) -> Events:
        texts, days, (content, urls, fingerprints, _) = Texts.of(batch.texts), self._days(batch), hashes
        ids = batch.ids if batch.ids is not None else self._made_ids(batch.source, days, content)
        records = identified(Texts.of(ids))
        records["event"], records["origin"], records["fields"], records["url"] = PUT, OWN, OWN, urls
        records["text"], records["day"], records["partition"] = content[:, 0], days, days
        if self.number_rows:
            records["id_low"], records["id_high"] = _hashed(self._count + np.arange(len(batch)).reshape(-1, 1)).T
        self._count += len(batch)
        rows = fields.carried(batch, ids, self.engine.config.store.texts or self.number_rows)
        return Events(records, blank(len(batch)), ids, texts, rows, fingerprints, batch.source)

    def _days(self, batch: Batch) -> Array:
        if self.partition or batch.days is None or not len(batch):
            return np.full(len(batch), day_number(self.partition or self._today))
        dated = from_arrow(batch.days.is_valid().cast(pa.uint8()), np.uint8)
        return np.where(dated, from_arrow(batch.days, np.int32), day_number(self._today))

    def _made_ids(self, source: str, days: Array, content: Array) -> pa.LargeStringArray:
        if self.number_rows:
            return to_arrow(self._count + np.arange(len(days))).cast(pa.large_string())
        parts = np.zeros((len(days), 5), np.uint64)
        parts[:, :2], parts[:, 2] = content, days.astype(np.int64).view(np.uint64)
        parts[:, 3] = mmh3.hash64(source.encode(errors="surrogateescape"), signed=False)[0]
        parts[:, 4] = self._repeats(_hashed(parts)[:, 0])
        digits = _HEX[_hashed(parts).view(np.uint8)]
        offsets = np.arange(len(days) + 1) * 32
        return pa.LargeStringArray.from_buffers(len(days), pa.py_buffer(offsets), pa.py_buffer(digits.reshape(-1)))

    def _repeats(self, keys: Array) -> Array:
        """How often each key came before it in this call."""
        order = keys.argsort(kind="stable")
        keys, repeats = keys[order], np.empty(len(keys), np.int64)
        before = sum(run.searchsorted(keys, "right") - run.searchsorted(keys) for run in self._seen)
        repeats[order] = before + np.arange(len(keys)) - keys.searchsorted(keys)
        self._seen.append(keys)
        if count := due([len(run) for run in self._seen], lambda _: True):
            self._seen[-count:] = [np.sort(np.concatenate(self._seen[-count:]))]
        return repeats


def _hashed(rows: Array) -> Array:
    width = rows.shape[1] * rows.itemsize
    return murmur(address(rows) + width * np.arange(len(rows)), np.full(len(rows), width))
