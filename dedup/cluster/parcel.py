"""Pickles for machines that share a file system. Large arrays travel as places in files, never through a socket."""

import copyreg
import io
import pickle
import secrets
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dedup.arrays import MAPPED, mapped
from dedup.compiled import Array
from dedup.text.texts import Texts

SUFFIX = ".parcel"
_INLINE_BYTES = 4096


class Parcel(NamedTuple):
    pickled: bytes
    places: list[tuple[str, int, int]]
    """The file, offset and size of each buffer that was left out."""
    file: str
    """The new file among those, or ""."""
    size: int
    """The bytes pickled and written."""


def pack(value: object, folder: Path) -> Parcel:
    """What lies in a mapped file stays there, and the rest goes into a new one."""
    path, places, stream, files = folder / f"{secrets.token_hex(8)}{SUFFIX}", [], io.BytesIO(), _MappedFiles()
    with path.open("wb") as file:

        def inline(buffer: pickle.PickleBuffer) -> bool:
            data = pa.py_buffer(buffer.raw())
            if data.size < _INLINE_BYTES:
                return True
            if (owner := int(files.holding(data.address, data.size))) >= 0:
                places.append((files.paths[owner], data.address - int(files.starts[owner]), data.size))
            else:
                places.append((str(path), file.tell(), data.size))
                file.writelines([data, bytes(-data.size % 64)])
            return False

        pickler = pickle.Pickler(stream, 5, buffer_callback=inline)
        pickler.dispatch_table = copyreg.dispatch_table | {Texts: partial(_reduced, files)}
        pickler.dump(value)
        written = file.tell()
    if not written:
        path.unlink()
    return Parcel(stream.getvalue(), places, str(path) if written else "", stream.tell() + written)


def unpack(parcel: Parcel) -> Any:
    """The arrays are read-only."""
    whole = {path: _opened(path) for path, _, _ in parcel.places}
    return pickle.loads(
        parcel.pickled, buffers=[np.frombuffer(whole[p], np.uint8, n, at) for p, at, n in parcel.places]
    )


def _opened(path: str) -> pa.Buffer:
    return MAPPED.get(path) or mapped(Path(path))


class _MappedFiles:
    def __init__(self) -> None:
        # Taken in one step, since other threads map files meanwhile.
        alive = ((held.key, held()) for held in MAPPED.valuerefs())
        self._buffers = {path: buffer for path, buffer in alive if buffer is not None}
        spans = sorted((buffer.address, buffer.size, path) for path, buffer in self._buffers.items())
        self.paths = [path for _, _, path in spans]
        self.starts = np.array([start for start, _, _ in spans], np.int64)
        self._ends = np.array([*(start + size for start, size, _ in spans), 0], np.int64)

    def holding(self, addresses: Array | int, sizes: Array | int) -> Array:
        """The file that each range of memory lies in, or -1."""
        owners = self.starts.searchsorted(addresses, "right") - 1
        return (owners + 1) * (addresses + sizes <= self._ends[owners]) - 1


def _reduced(files: _MappedFiles, texts: Texts) -> tuple[Any, ...]:
    owners = files.holding(texts.addresses, texts.sizes)
    loose = owners < 0
    used = np.flatnonzero(np.bincount(owners := owners[~loose]))
    offsets, paths = texts.addresses[~loose] - files.starts[owners], [files.paths[owner] for owner in used]
    which = used.searchsorted(owners).astype(np.int32)
    return _texts, (paths, which, offsets, texts.sizes, loose, texts[loose].to_arrow())


def _texts(paths: list[str], which: Array, offsets: Array, sizes: Array, loose: Array, copied: pa.Array) -> Texts:
    buffers, addresses = [_opened(path) for path in paths], np.empty(len(sizes), np.int64)
    addresses[~loose] = np.array([buffer.address for buffer in buffers], np.int64)[which] + offsets
    addresses[loose] = Texts.of(copied).addresses
    return Texts(addresses, sizes.copy(), (buffers, copied))
