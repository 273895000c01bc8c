"""Verdicts with the user's own columns, as a stream of tables."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup.arrays import from_arrow, mapped, to_arrow
from dedup.errors import DedupError
from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS
from dedup.store import fields
from dedup.store.arrivals import id_records
from dedup.store.catalog import value
from dedup.store.fields import VERDICT_COLUMNS
from dedup.store.log import Log
from dedup.store.spool import Spool
from dedup.store.storage import Storage
from dedup.verdict import DUPLICATE, KEPT

_TYPES = dict.fromkeys(("action", "id", *VERDICT_COLUMNS), pa.large_string())
_TYPES |= {"partition": pa.date32(), "score": pa.float64()}
_COLUMNS = f"id, {', '.join(VERDICT_COLUMNS)}, origin, fields"

# Removals come first, so that a consumer can apply the rows in order. An id that changed has both.
_CHANGES = f"""
    WITH
        before AS (FROM verdicts WHERE status = 'kept' AND born <= {{since}} AND retired > {{since}}),
        after AS (FROM verdicts WHERE status = 'kept' AND born > {{since}} AND retired IS NULL)
    SELECT 'remove' AS action, id, partition, 0::UINTEGER AS origin, 0::UINTEGER AS fields
    FROM before ANTI JOIN after USING (origin, fields)
    UNION ALL BY NAME
    SELECT 'add' AS action, {_COLUMNS} FROM documents
    WHERE number IN (SELECT number FROM after ANTI JOIN before USING (origin, fields))
    ORDER BY action DESC, origin, id
"""


@contextmanager
def documents(
    storage: Storage, kept: bool, partition: date | None, ids: Iterable[str] | None = None
) -> Iterator[tuple[Iterator[pa.Table], int]]:
    """The current documents in order of arrival, and the number of the last change that they reflect."""
    where = ["status = 'kept'" if kept else "true", f"partition = DATE '{partition}'" if partition else "true"]
    if ids is not None:
        wanted = id_records(ids)
        where.append(f"origin IN ({', '.join(map(str, [0, *storage.snapshot().latest(wanted)['origin']]))})")
    with _queried(storage, f"SELECT {_COLUMNS} FROM documents WHERE {' AND '.join(where)} ORDER BY origin") as found:
        yield found


@contextmanager
def changes(storage: Storage, since: int) -> Iterator[tuple[Iterator[pa.Table], int]]:
    """What a copy of the kept documents, as of the change `since`, must remove and add."""
    with _queried(storage, _CHANGES.format(since=int(since))) as (tables, change):
        if not 0 <= since <= change:
            raise DedupError(
                f"There is no change {since}: the store is at change {change}. Use --since 0 for everything."
            )
        yield tables, change


@contextmanager
def _queried(storage: Storage, sql: str) -> Iterator[tuple[Iterator[pa.Table], int]]:
    with tempfile.TemporaryDirectory(prefix="layered-dedup-") as folder:
        # Set aside at once, so that no writer waits while the texts are fetched and written.
        with storage.catalog.read() as connection:
            log, change = storage.snapshot_in(connection).log, value(connection, "SELECT count(*) FROM changes")
            reader = connection.sql(sql).to_arrow_reader(BATCH_ROWS)
            with pa.ipc.new_file(str(Path(folder, "verdicts")), reader.schema) as writer:
                for batch in reader:
                    writer.write_batch(batch)
        spooled = pa.ipc.open_file(mapped(Path(folder, "verdicts")))
        yield _tables(log, spooled.schema.names, map(spooled.get_batch, range(spooled.num_record_batches))), change


def judged(log: Log, verdicts: Spool, kept_only: bool) -> Iterator[pa.Table]:
    """The rows of a draft in which nothing was replaced."""

    def shown(batch: pa.RecordBatch) -> pa.RecordBatch:
        status, nobody = from_arrow(batch["status"].indices, np.int8), pa.nulls(batch.num_rows, pa.large_string())
        for name, code in ("duplicate_of", DUPLICATE), ("related_to", KEPT):
            batch = batch.append_column(name, pc.if_else(to_arrow(status == code), batch["match_id"], nobody))
        return batch.filter(to_arrow(status == KEPT)) if kept_only else batch

    return _tables(log, _TYPES.keys() - {"action"}, map(shown, verdicts.read() if verdicts.count else ()))


def _tables(log: Log, given: Iterable[str], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """One table at least, even if it is empty."""
    theirs, ours = fields.common_schema(log.blocks), [name for name in _TYPES if name in set(given)]
    lead = ours.index("id") + 1
    names = [*ours[:lead], *(fields.free_name(name, ours, theirs.names) for name in theirs.names), *ours[lead:]]
    types = [*(_TYPES[name] for name in ours[:lead]), *theirs.types, *(_TYPES[name] for name in ours[lead:])]
    yield pa.Table.from_arrays([pa.nulls(0, kind) for kind in types], names)
    for whole in batches:
        shares = log.sizes(from_arrow(whole["origin"], np.uint32)).cumsum() // BATCH_BYTES
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(shares)) + 1), whole.num_rows]):
            batch = whole[start:stop]
            own = [batch[name].cast(_TYPES[name]) for name in ours]
            restored = fields.restored(
                log, theirs, *(from_arrow(batch[name], np.uint32) for name in ("fields", "origin"))
            )
            yield pa.Table.from_arrays([*own[:lead], *restored, *own[lead:]], names)
