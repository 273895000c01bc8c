"""The store's immutable files. One counts only once the catalog names it, so a crash can only leave strays."""

import os
import secrets
import shutil
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import mmh3

from dedup.arrays import Arrays, Pieces, decode, encode, mapped

LOG, INDEX, SCRATCH = FOLDERS = "log", "index", "scratch"


class File(NamedTuple):
    """A row of the catalog's `files`: one part of the entries from `first` on."""

    name: str
    part: str
    first: int
    count: int  # type: ignore[assignment]
    size: int
    checksum: str


class Mapped(NamedTuple):
    file: File
    arrays: Arrays
    root: Path

    def __reduce__(self) -> tuple[object, tuple[Path, File]]:
        return open_file, (self.root, self.file)


def open_file(root: Path, file: File) -> Mapped:
    """Raises OSError if it is missing, and ValueError if it is cut short."""
    data = mapped(root / file.name)
    if data.size != file.size:
        raise ValueError(f"{data.size} bytes instead of {file.size}")
    return Mapped(file, decode(data), root)


def checksum(path: Path) -> str:
    digest = mmh3.mmh3_x64_128()
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            digest.update(piece)
    return digest.digest().hex()


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sweep(root: Path, named: Iterable[File]) -> None:
    """Remove what the catalog does not name. Only the writer may."""
    names = {file.name for file in named}
    for folder in FOLDERS:
        for name in os.listdir(root / folder):  # noqa: PTH208 (there can be thousands)
            if f"{folder}/{name}" not in names and name.endswith((".arrays", ".arrow")):
                (root / folder / name).unlink(missing_ok=True)
    for left in root.glob(f"{SCRATCH}/cluster-*"):
        shutil.rmtree(left, ignore_errors=True)


class NewFiles:
    """The files of one commit. `durable` is false for work that is never committed."""

    def __init__(self, root: Path, durable: bool, committed: Iterable[File]) -> None:
        self.root, self.durable, self._committed = root, durable, set(committed)
        self._syncs: dict[str, Future[None]] = {}
        self._disk = ThreadPoolExecutor(4, "dedup-sync")
        for folder in FOLDERS:
            (root / folder).mkdir(exist_ok=True)

    def __reduce__(self) -> tuple[type, tuple[Path, bool, list[File]]]:
        return NewFiles, (self.root, self.durable, [])  # a cluster's workers only write

    def write(self, part: str, first: int, count: int, pieces: Pieces) -> Mapped:
        name = f"{LOG if part == LOG else INDEX}/{first:010}-{part}-{secrets.token_hex(4)}.arrays"
        digest = mmh3.mmh3_x64_128()
        with (self.root / name).open("xb") as target:
            for data in encode(pieces):
                target.write(data)
                if self.durable:
                    digest.update(data)
            file = File(name, part, first, count, target.tell(), digest.digest().hex())
        # The disk works on the log meanwhile. Most of the index is merged away before it need be synced.
        if self.durable and part == LOG:
            self._syncs[name] = self._disk.submit(self._sync, name)
        return open_file(self.root, file)

    def scratch(self) -> Path:
        return self.root / SCRATCH / f"{secrets.token_hex(8)}.arrow"

    def discard(self, file: File) -> None:
        """Free the space of a file that was replaced, if it was never committed."""
        if file not in self._committed:
            (self.root / file.name).unlink()

    def sync(self, files: Iterable[File]) -> None:
        names = [file.name for file in files if file not in self._committed]
        waits = [self._syncs.get(name) or self._disk.submit(self._sync, name) for name in names]
        for wait in waits + [self._disk.submit(self._sync, folder) for folder in (LOG, INDEX) if waits]:
            wait.result()

    def close(self) -> None:
        self._disk.shutdown(cancel_futures=True)

    def _sync(self, name: str) -> None:
        with suppress(FileNotFoundError):  # discarded meanwhile
            sync(self.root / name)
