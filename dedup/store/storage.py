"""Snapshots to read, and drafts to commit."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dedup.compiled import Array
from dedup.engine import Engine
from dedup.errors import DedupError, writing_to
from dedup.layers.minhash import Scheme
from dedup.store import commit, versions
from dedup.store.block import Block
from dedup.store.catalog import Connection
from dedup.store.draft import Draft
from dedup.store.files import LOG, File, Mapped, open_file, sweep
from dedup.store.folder import Folder
from dedup.store.index import Index
from dedup.store.log import Log
from dedup.store.snapshot import Snapshot
from dedup.textless import engine_for


def engine_of(version: versions.Version) -> Engine:
    return engine_for(version.config, Scheme(*version.scheme))


class Storage:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.root, self.catalog = folder, folder.root, folder.catalog
        self._known: tuple[bytes, Snapshot] | None = None
        self._committing = False
        self._loading = threading.Lock()

    def snapshot(self) -> Snapshot:
        """The store as it is now. The catalog is opened only if another process has committed."""
        committing, known = self._committing, self._known
        if known and (committing or known[0] == self.catalog.generation() or self._committing):
            return known[1]
        with self.catalog.read() as connection:
            return self.snapshot_in(connection)

    def forget(self) -> None:
        self._known = None

    def snapshot_in(self, connection: Connection) -> Snapshot:
        """The snapshot that agrees with what an open connection sees."""
        with self._loading:
            generation = self.catalog.generation()
            if not self._known or self._known[0] != generation:
                self._known = generation, self.load(connection)
            return self._known[1]

    def load(self, connection: Connection, index: bool = True) -> Snapshot:
        files = [File(*row) for row in connection.execute("FROM files ORDER BY first").fetchall()]
        old = self._known[1] if self._known else None
        blocks = {block.file: block for block in old.log.blocks} if old else {}
        parts = {mapped.file: mapped for mapped in old.index.files} if old else {}
        version = versions.current(connection)
        return Snapshot(
            version.version,
            Log([blocks.get(file) or Block(self._open(file)) for file in files if file.part == LOG]),
            Index(engine_of(version), [parts.get(f) or self._open(f) for f in files if index and f.part != LOG]),
            *(_pairs(connection, table) for table in ("tombstones", "voids", "different")),
        )

    @contextmanager
    def drafting(self, start: Snapshot | None = None) -> Iterator[Draft]:
        """Take the writer's turn and begin a draft. Unless it is committed, nothing of it stays."""
        with writing_to(self.root, "Nothing was changed. Check the free space and permissions."), self.folder.turn():
            draft = Draft(start or self.snapshot(), self.root)
            sweep(self.root, draft.start.files)
            generation = self.catalog.generation()
            try:
                yield draft
            finally:
                draft.files.close()
                # After a commit that failed part-way, only the catalog knows which files count.
                untouched = generation == self.catalog.generation()
                sweep(self.root, (draft.start if untouched else self.snapshot()).files)

    def commit(self, draft: Draft, kind: str, also: Callable[[Connection], object] | None = None) -> int:
        """Make the draft the store, in one transaction with whatever `also` writes. Returns the change's number."""
        with draft.watch("write"):
            draft.files.sync(draft.state.files)
        self._committing = True
        try:
            with draft.watch("commit"), self.catalog.write() as connection:
                change = commit.record(connection, draft, kind)
                if also:
                    also(connection)
                generation = self.catalog.next_generation()
            self._known = generation, draft.state
        finally:
            self._committing = False
        return change

    def _open(self, file: File) -> Mapped:
        try:
            return open_file(self.root, file)
        except (OSError, ValueError) as error:
            remedy = "Restore a backup" if file.part == LOG else "`dedup verify` rebuilds the index"
            raise DedupError(f"{self.root / file.name} is missing or damaged. {remedy}.") from error


@contextmanager
def throwaway(start: Snapshot) -> Iterator[Draft]:
    """A draft that is never committed, and so waits for no writer and holds none up."""
    with (
        tempfile.TemporaryDirectory(prefix="layered-dedup-") as folder,
        writing_to(folder, "Set TMPDIR to a folder with room."),
    ):
        yield Draft(start, Path(folder), durable=False)


def _pairs(connection: Connection, table: str) -> Array:
    return np.stack(list(connection.execute(f"FROM {table}").fetchnumpy().values()), axis=1).astype(np.int64)
