"""Looking after a store: verify it, vacuum it and back it up."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from dedup.arrays import from_arrow, to_arrow
from dedup.compiled import Array
from dedup.disk import is_file
from dedup.errors import DedupError
from dedup.parallel import Progress
from dedup.results import Health, Vacuumed
from dedup.sources.batch import BATCH_ROWS
from dedup.store import block, replay
from dedup.store.block import Block
from dedup.store.catalog import NAME, Catalog, Connection, quoted, value
from dedup.store.draft import Draft
from dedup.store.files import FOLDERS, LOG, File, checksum, sync
from dedup.store.log import Log
from dedup.store.record import DELETE
from dedup.store.snapshot import Snapshot
from dedup.store.storage import Storage
from dedup.verdict import STATUSES

_LIVE = "(FROM verdicts WHERE retired IS NULL)"
_FAULTS = {
    "ids have more than one document": f"SELECT count(*) - count(DISTINCT id) FROM {_LIVE}",
    "duplicates have no live keeper": f"""
        SELECT count(*) FROM {_LIVE} d ANTI JOIN {_LIVE} k ON (k.number, k.id, k.status) = (d.match, d.match_id, 'kept')
        WHERE d.status = 'duplicate'""",
    "documents have no fingerprint": f"SELECT count(*) FROM {_LIVE} ANTI JOIN fingerprints USING (origin)",
    "clusters have the wrong size": f"""
        SELECT count(*) FROM clusters FULL JOIN (
            SELECT match AS keeper, count(*) + 1 AS real FROM {_LIVE} WHERE status = 'duplicate' GROUP BY match
        ) USING (keeper) WHERE size IS DISTINCT FROM real""",
    "partitions have the wrong counts": f"""
        SELECT count(*) FROM partitions FULL JOIN (
            SELECT partition, count(*) AS real, count(*) FILTER (status = 'duplicate') AS copies
            FROM {_LIVE} GROUP BY ALL
        ) USING (partition) WHERE (documents, duplicates) IS DISTINCT FROM (real, copies)""",
}


def verify(storage: Storage, progress: Progress) -> Health:
    """Check the files, the catalog and the index against each other, and rebuild the index if it is at fault."""
    with storage.folder.turn():
        files = [File(**row) for row in storage.catalog.query("FROM files")]
        damaged = []
        for n, file in enumerate(files):
            if not is_file(storage.root / file.name) or checksum(storage.root / file.name) != file.checksum:
                damaged.append(file)
            progress((n + 1) / len(files))
        if lost := [f"{file.name} is missing or damaged" for file in damaged if file.part == LOG]:
            return Health(lost, [])
        with storage.catalog.read() as connection:
            state = storage.load(connection, index=not damaged)
            faults = [f"{count:,} {fault}" for fault, sql in _FAULTS.items() if (count := value(connection, sql))]
            disagree, unindexed = _compare(connection, state)
        if disagree:
            faults.append(f"{disagree:,} verdicts differ between the catalog and the log")
        repairs = [f"{file.name} was missing or damaged" for file in damaged]
        if not damaged and (unindexed or sum(s.count for s in state.index.segments) != state.log.next - 1):
            repairs.append("the index did not cover the log")
        if repairs:
            with storage.drafting(state) as draft:
                replay.reindex(draft, state.engine, progress)
                storage.commit(draft, "repair")
        return Health(faults, repairs)


def _compare(connection: Connection, state: Snapshot) -> tuple[int, int]:
    """How many current verdicts are not the log's, and how many the index does not lead to."""
    sql = (
        f"SELECT number, origin, enum_code(status)::UINTEGER, if(status = 'duplicate', match, 0)::UINTEGER FROM {_LIVE}"
    )
    seen = disagree = unindexed = 0
    for batch in connection.sql(sql).to_arrow_reader(BATCH_ROWS):
        numbers, origins, statuses, keepers = (from_arrow(column, np.uint32) for column in batch.columns)
        numbers = numbers * (numbers < state.log.next)
        records = state.log.records(numbers)
        right = (records["origin"] == origins) & (records["status"] == statuses) & (state.until[numbers] == 0)
        right &= records["match"] * (statuses == STATUSES.index("duplicate")) == keepers
        seen, disagree = seen + int(right.sum()), disagree + int((~right).sum())
        unindexed += int((state.latest(records)["entry"] != numbers).sum())
    for each in state.log.blocks:
        numbers = np.arange(each.first, each.first + each.count)
        seen -= int(((each.records["entry"] == numbers) & (state.until[numbers] == 0)).sum())
    return disagree - seen, unindexed


def vacuum(storage: Storage, archive_before: int | None, progress: Progress) -> Vacuumed:
    """Erase what deleted documents left, merge the segments, and compress the blocks older than a day."""
    with storage.folder.turn():
        before, archived = _size(storage.root), 0
        with storage.drafting() as draft:
            state, blocks = draft.state, []
            erased = _erasable(state)
            for old in state.log.blocks:
                cold = old.cold or (archive_before is not None and old.records["day"].max() < archive_before)
                own = erased[slice(*erased.searchsorted([old.first, old.first + old.count]))] - old.first
                blocks.append(_rewritten(draft, old, own, cold) if len(own) or cold != old.cold else old)
                archived += old.count * bool(cold != old.cold)
                progress(0.5 * len(blocks) / len(state.log.blocks))
            documents = int(np.count_nonzero(state.log.records(erased)["origin"] == erased))
            state.log = Log(blocks)
            if len(erased):
                replay.reindex(draft, state.engine, lambda done: progress(0.5 + done / 2))
            state.index = state.index.compacted(draft.files)
            storage.commit(draft, "vacuum", lambda connection: _forget(connection, erased))
        _rewrite_catalog(storage)
        return Vacuumed(documents, archived, before, _size(storage.root))


def _erasable(state: Snapshot) -> Array:
    """The entries that still hold a text or columns of a document that was deleted after them."""
    found = [np.empty(0, np.int64)]
    for each in state.log.blocks:
        ends = each.first + np.flatnonzero(each.records["event"] == DELETE)
        ends = ends[~state.is_void(ends)]
        which, numbers = state.history(state.log.records(ends))
        # By the live entries, since a replay puts its copy of a deletion after later documents' texts.
        records = state.log.records(numbers[(numbers < ends[which]) & ~state.is_void(numbers)])
        found += [records["origin"], records["fields"]]
    entries = np.unique(np.concatenate(found))
    holding = np.zeros(len(entries), bool)
    for each, which, places in state.log.by_block(entries):
        holding[which] = each.records["erased"][places] == 0
    return entries[holding]


def _rewritten(draft: Draft, old: Block, erased: Array, cold: bool) -> Block:
    stays, records = np.ones(old.count, bool), old.records.copy()
    stays[erased], records["erased"][erased], records["url"][erased] = False, 1, 0
    texts, rows = old.texts, old.rows
    texts.sizes *= stays
    if rows.num_rows:
        rows = rows.take(to_arrow(np.arange(old.count), stays))
    signatures = {layer: array * stays[:, None] for layer, array in block.signatures_of(old).items()}
    return Block(
        draft.files.write(LOG, old.first, old.count, block.encoded(records, old.ids, texts, rows, signatures, cold))
    )


def _forget(connection: Connection, erased: Array) -> None:
    """Reasons quote their texts."""
    connection.register("erased", pa.table({"origin": to_arrow(erased)}))
    connection.execute("""
        DELETE FROM fingerprints WHERE origin IN (FROM erased);
        DELETE FROM different WHERE origin_a IN (FROM erased) OR origin_b IN (FROM erased);
        UPDATE verdicts SET reason = NULL
        WHERE origin IN (FROM erased) OR match IN (SELECT number FROM verdicts WHERE origin IN (FROM erased));
    """)


def _rewrite_catalog(storage: Storage) -> None:
    """DuckDB frees deleted rows' blocks without wiping them, so only a fresh file is sure to be clean."""
    catalog, fresh = storage.catalog, storage.catalog.path.with_suffix(".new")
    try:
        with catalog.lock(shared=False):
            _copy_catalog(storage, fresh)
            fresh.replace(catalog.path)
            sync(storage.root)
    finally:
        _remove(storage.root.glob(f"{fresh.name}*"))


def _copy_catalog(storage: Storage, target: Path) -> None:
    _remove(target.parent.glob(f"{target.name}*"))
    with storage.catalog.connect(storage.catalog.path) as connection:
        connection.execute("CHECKPOINT")
        connection.execute(f"ATTACH {quoted(target)} AS fresh; COPY FROM DATABASE catalog TO fresh; DETACH fresh")
    sync(target)


def backup(storage: Storage, target: Path) -> None:
    """Copy the store as it is between two commits. The copy appears whole or not at all."""
    if target.exists() or storage.root.resolve() in target.resolve().parents:
        raise DedupError(f"{target} exists already or lies inside the store. Name a new folder for the backup.")
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with storage.folder.turn():
            for folder in FOLDERS:
                (draft / folder).mkdir(parents=True)
            extras = [
                str(path.relative_to(storage.root)) for path in storage.root.glob("semantic/**/*") if is_file(path)
            ]
            for name in [*(file.name for file in storage.snapshot().files), *extras]:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                sync(Path(shutil.copy(storage.root / name, draft / name)))
            with storage.catalog.lock(shared=False):
                _copy_catalog(storage, draft / NAME)
        with Catalog(draft).read():  # which makes the lock files, so that a read-only copy opens too
            pass
        for folder in (*FOLDERS, "."):
            sync(draft / folder)
        draft.rename(target)
    except OSError as error:
        raise DedupError(f"Cannot write {target}: {error.strerror}. Free some space or name another folder.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink()


def _size(root: Path) -> int:
    return sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
