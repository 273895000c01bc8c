"""The DuckDB catalog. DuckDB locks other processes out, so every connection is short and waits its turn."""

import os
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from dedup.errors import DedupError
from dedup.store.lock import queued

FORMAT = 1
NAME = "catalog.duckdb"
_PATIENCE_SECONDS = 10

Connection = duckdb.DuckDBPyConnection

_IN_USE = re.compile(r"Could not set lock|already attached|file handle conflict")
_IDLE: list[Connection] = []
# A forked child has the instances but none of their threads, so it can neither use nor close them.
_INHERITED: list[Connection] = []
os.register_at_fork(after_in_child=lambda: _INHERITED.extend(_IDLE.pop() for _ in list(_IDLE)))


def rows(connection: Connection, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
    result = connection.execute(sql, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def value(connection: Connection, sql: str, parameters: Any = None) -> Any:
    """The first column of the first row, or None."""
    return (connection.execute(sql, parameters).fetchall() or [(None,)])[0][0]


class Catalog:
    def __init__(self, root: Path) -> None:
        self.root, self.path = root, root / NAME
        self._generation = str(root / "generation")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Writers wait for it, so only query inside, and never open a second connection."""
        with self.lock(shared=True), self.connect(self.path, read_only=True) as connection:
            self._check_format(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed unless the block raises."""
        with self.lock(shared=False), self.connect(self.path) as connection:
            self._check_format(connection)
            connection.begin()
            yield connection
            connection.commit()

    def query(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        with self.read() as connection:
            return rows(connection, sql, parameters)

    def lock(self, shared: bool) -> Any:
        return queued(self.root / "catalog.lock", shared)

    def create(self, fill: Callable[[Connection], object]) -> None:
        draft = self.path.with_suffix(".new")
        for leftover in self.root.glob(f"{draft.name}*"):
            leftover.unlink()
        with self.connect(draft) as connection:
            connection.execute(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
            fill(connection)
        self.next_generation()
        draft.replace(self.path)

    def generation(self) -> bytes:
        """Changes before each commit that changes the files, so that readers know when theirs are out of date."""
        try:
            descriptor = os.open(self._generation, os.O_RDONLY)  # twice as quick as `open`, and every check calls it
        except FileNotFoundError:
            return b""
        generation = os.read(descriptor, 16)
        os.close(descriptor)
        return generation

    def next_generation(self) -> bytes:
        generation = secrets.token_hex(8).encode()
        Path(self._generation).touch()
        with Path(self._generation).open("r+b") as file:  # in place, which needs no free space
            file.write(generation)
        return generation

    @contextmanager
    def connect(self, path: Path, read_only: bool = False) -> Iterator[Connection]:
        """A bare connection, for a caller that holds the lock."""
        instance = _instance()
        try:
            _attach(instance, path, read_only)
            with instance.cursor() as connection:
                connection.execute("USE catalog; SET enable_progress_bar = false")
                yield connection
            instance.execute("DETACH catalog")
        except BaseException as error:
            instance.close()
            if isinstance(error, duckdb.IOException | duckdb.TransactionException | duckdb.FatalException):
                raise DedupError(f"{path}: {error}. Free some space, or restore a backup if it is damaged.") from error
            raise
        _IDLE.append(instance)

    def _check_format(self, connection: Connection) -> None:
        try:
            found = value(connection, "SELECT version FROM format")
        except duckdb.CatalogException:
            raise DedupError(f"{self.path} is not the catalog of a store. Name another folder with --store.") from None
        if found > FORMAT:
            raise DedupError(
                f"The store {self.root} has format {found}, and this release reads up to {FORMAT}. "
                "Upgrade layered-dedup."
            )


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def _instance() -> Connection:
    """Starting DuckDB takes ten times as long as attaching a file to it, so idle instances are used again."""
    with suppress(IndexError):
        return _IDLE.pop()
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": "768MB",
        "temp_directory": str(Path(tempfile.gettempdir(), f"layered-dedup-{secrets.token_hex(6)}")),
    }
    return duckdb.connect(":memory:", config=settings)


def _attach(instance: Connection, path: Path, read_only: bool) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            instance.execute(f"ATTACH {quoted(path)} AS catalog ({'READ_ONLY' if read_only else 'READ_WRITE'})")
            return
        except duckdb.Error as error:
            if not _IN_USE.search(str(error)):
                raise DedupError(f"Cannot open {path}: {error}. If it is damaged, restore a backup.") from error
            if time.monotonic() > deadline:
                raise DedupError(f"Another program has {path} open. Close it and try again.") from error
            time.sleep(0.1)
