"""The vectors of one model or column, in a folder of their own. Needs neither torch nor FAISS.

A vector's key is the entry of the log that brought it: its text, or its columns. Both files only grow,
and a row counts once its key follows it to the disk, so a kill loses no more than the last batch.
"""

import os
import re
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

import mmh3
import numpy as np

from dedup import arrays
from dedup.arrays import Arrays
from dedup.compiled import Array
from dedup.config import Semantic
from dedup.semantic.embedder import Vectors, unit
from dedup.store.files import SCRATCH, sync
from dedup.store.lock import locked
from dedup.store.storage import Storage

INDEX = "index"
_FOLDER = "semantic"
# Half precision moves a cosine by less than 0.0001.
_STORED, _KEY = np.dtype("<f2"), np.dtype("<u4")


def sole_use(storage: Storage) -> AbstractContextManager[None]:
    """Take this before the writer's turn, never inside it."""
    return locked(storage.root / "semantic.lock", waiting=f"Waiting for a semantic pass to finish with {storage.root}.")


class Space:
    def __init__(self, storage: Storage, name: str) -> None:
        self._storage, self.folder = storage, storage.root / _FOLDER / name
        self._keys, self._vectors = self.folder / "keys.u32", self.folder / "vectors.f16"
        self._open()

    def _open(self) -> None:
        self.dimensions = int(self.load("shape").get("dimensions", [0])[0])
        self._lookup: tuple[Array, Array] | None = None
        self._count = 0
        if self.dimensions and self._keys.exists() and self._vectors.exists():
            whole = self._vectors.stat().st_size // (self.dimensions * _STORED.itemsize)
            self._count = min(whole, self._keys.stat().st_size // _KEY.itemsize)

    @classmethod
    def of(cls, storage: Storage, settings: Semantic) -> Space:
        source = f"column {settings.column}" if settings.column else f"model {settings.model}"
        readable = re.sub(r"[^A-Za-z0-9]+", "-", source)[-60:].strip("-")
        return cls(storage, f"{readable}-{mmh3.hash_bytes(source)[:6].hex()}")

    def holds(self, keys: Array) -> Array:
        return np.isin(keys, self._stored_keys()) & (keys > 0)

    def vectors(self, keys: Array) -> Vectors:
        if self._lookup is None:
            stored = self._stored_keys()
            rows = np.zeros(int(stored.max()) + 1, np.uint32)
            rows[stored] = np.arange(self._count)
            self._lookup = rows, np.memmap(self._vectors, _STORED, "r", shape=(self._count, self.dimensions))
        rows, table = self._lookup
        return unit(np.asarray(table[rows[keys]], np.float32))

    def add(self, keys: Array, vectors: Vectors) -> None:
        if not self.dimensions:
            self.dimensions = vectors.shape[1]
            self.save("shape", {"dimensions": np.array([self.dimensions])})
        for path, rows in (self._vectors, vectors.astype(_STORED)), (self._keys, keys.astype(_KEY)):
            with path.open("ab") as file:
                file.truncate(self._count * rows[:1].nbytes)  # what a killed pass left
                file.write(rows.tobytes())
            sync(path)
        self._count, self._lookup = self._count + len(keys), None

    def load(self, name: str) -> Arrays:
        """What `save` kept. All of it can be made again, so a damaged file counts as none."""
        try:
            return arrays.decode(arrays.mapped(self._path(name)))
        except FileNotFoundError, ValueError:
            return {}

    def save(self, name: str, contents: Arrays) -> None:
        # Outside the folder, where a backup might list it and then find it gone.
        draft = self._storage.root / SCRATCH / "semantic.new"
        for folder in draft.parent, self.folder:
            folder.mkdir(parents=True, exist_ok=True)
        arrays.save(draft, contents.items())
        sync(draft)
        draft.replace(self._path(name))
        sync(self.folder)

    def clear(self) -> None:
        with self._storage.folder.turn():
            self._keys.unlink(missing_ok=True)  # first, so that a kill leaves no vector that counts
            shutil.rmtree(self.folder)
        self._open()

    def wipe_erased(self) -> None:
        """Overwrite the vectors of the texts that a vacuum has erased. The index holds traces of them, so it goes."""
        keys, log = self._stored_keys(), self._storage.snapshot().log
        erased = np.concatenate([[0], *(each.first + np.flatnonzero(each.records["erased"]) for each in log.blocks)])
        rows = np.flatnonzero(np.isin(keys, erased) & (keys > 0))
        if len(rows):
            self._path(INDEX).unlink(missing_ok=True)
        for path, width in (self._vectors, self.dimensions * _STORED.itemsize), (self._keys, _KEY.itemsize):
            if path.exists():
                with path.open("r+b") as file:
                    file.truncate(self._count * width)
                    for row in rows.tolist():
                        os.pwrite(file.fileno(), bytes(width), row * width)
                sync(path)

    def _stored_keys(self) -> Array:
        return np.fromfile(self._keys, _KEY, self._count) if self._count else np.empty(0, _KEY)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.arrays"


def vacuum(storage: Storage) -> None:
    """Erase the vectors of erased texts, under every model that the store has used."""
    with sole_use(storage), storage.folder.turn():
        (storage.root / SCRATCH / "semantic.new").unlink(missing_ok=True)
        for folder in storage.root.glob(f"{_FOLDER}/*/"):
            Space(storage, folder.name).wipe_erased()
