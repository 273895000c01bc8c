"""A file of named numpy arrays that is written as a stream and read by memory map.

The arrays lie one after another, each on a 64-byte boundary. A JSON footer gives their types and
places, and the last eight bytes give the footer's length.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

Arrays = dict[str, np.ndarray[Any, Any]]
Pieces = Iterable[tuple[str, np.ndarray[Any, Any]]]

MAPPED: WeakValueDictionary[str, pa.Buffer] = WeakValueDictionary()
"""The files that are mapped now."""
_RESIDENT: dict[Path, Arrays] = {}


def encode(pieces: Pieces) -> Iterator[bytes | memoryview]:
    """The file's bytes. Consecutive pieces with one name form one array."""
    places: dict[str, list[Any]] = {}
    size = 0
    for name, piece in pieces:
        if name not in places:
            yield bytes(-size % 64)
            size += -size % 64
            places[name] = [piece.dtype.str, size, 0]
        yield np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
        places[name][2] += piece.size
        size += piece.nbytes
    footer = json.dumps(places).encode()
    yield footer + len(footer).to_bytes(8, "little")


def save(path: Path, pieces: Pieces) -> None:
    with path.open("wb") as file:
        file.writelines(encode(pieces))


def decode(data: pa.Buffer) -> Arrays:
    length = int.from_bytes(data[-8:].to_pybytes(), "little")
    places = json.loads(data[-8 - length : -8].to_pybytes())
    return {name: np.frombuffer(data, dtype, count, start) for name, (dtype, start, count) in places.items()}


def mapped(path: Path) -> pa.Buffer:
    # Unlike the standard mmap, this holds no file descriptor, and a store has thousands of files.
    with pa.memory_map(str(path)) as file:
        buffer = MAPPED[str(path.absolute())] = file.read_buffer()
    return buffer


def resident(path: Path) -> Arrays:
    """The arrays of a file that stays mapped for good, so that kernels may keep their addresses."""
    return _RESIDENT.setdefault(path, decode(mapped(path)))  # of two threads that race here, both get the first


def to_arrow(values: np.ndarray[Any, Any], valid: np.ndarray[Any, Any] | None = None) -> pa.Array:
    """Numbers as an Arrow array. `pa.array` would import pandas, which takes longer than a small job."""
    mask = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    buffers = [mask, pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_arrow(values: pa.Array, dtype: Any) -> np.ndarray[Any, Any]:
    """The numbers of an Arrow array, without copying. Where it has a null they mean nothing."""
    return np.frombuffer(values.buffers()[1] or b"", dtype, values.offset + len(values))[values.offset :]
