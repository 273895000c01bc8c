"""Texts as kernels see them: the address and size of each one's UTF-8 bytes, wherever those lie."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from dedup.compiled import Array, copy, kernel

# Small enough that a slice's tokens stay in the processor's cache, large enough to hide Python.
SLICE_BYTES = 1 << 20


@dataclass(slots=True)
class Texts:
    addresses: Array
    sizes: Array
    owner: object
    """Whatever keeps the bytes alive."""

    @classmethod
    def of(cls, strings: pa.LargeStringArray) -> Texts:
        """Without copying. A null is an empty text."""
        _, offsets, data = strings.buffers()
        if not len(strings) or data is None:
            return cls.empty(len(strings))
        bounds = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
        sizes = bounds[1:] - bounds[:-1]
        if strings.null_count:
            valid = np.unpackbits(np.frombuffer(strings.buffers()[0], np.uint8), bitorder="little")
            sizes *= valid[strings.offset : strings.offset + len(strings)]
        return cls(bounds[:-1] + data.address, sizes, strings)

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> Texts:
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        sizes, data = list(map(len, encoded)), pa.py_buffer(b"".join(encoded))
        addresses = list(accumulate(sizes, initial=data.address))[:-1]
        return cls(np.array(addresses, np.int64), np.array(sizes, np.int64), data)

    @classmethod
    def empty(cls, count: int) -> Texts:
        return cls(np.zeros(count, np.int64), np.zeros(count, np.int64), None)

    @classmethod
    def join(cls, parts: Sequence[Texts]) -> Texts:
        return cls(np.concatenate([p.addresses for p in parts]), np.concatenate([p.sizes for p in parts]), parts)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, which: slice | Array) -> Texts:
        return Texts(self.addresses[which], self.sizes[which], self.owner)

    def string(self, n: int) -> str:
        return ctypes.string_at(int(self.addresses[n]), int(self.sizes[n])).decode()

    def strings(self) -> list[str]:
        return list(map(self.string, range(len(self))))

    def total_size(self) -> int:
        # For a few texts, setting up numpy's reduction costs more than all the rest of tokenising.
        return sum(self.sizes.tolist()) if len(self.sizes) < 32 else int(self.sizes.sum())

    def to_arrow(self) -> pa.LargeStringArray:
        offsets = np.zeros(len(self) + 1, np.int64)
        self.sizes.cumsum(out=offsets[1:])
        data = pa.allocate_buffer(offsets[-1])  # Arrow's pool reuses memory that numpy would fault in anew
        _copy(self.addresses, offsets, data.address)
        return pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(offsets), data)


@kernel
def _copy(addresses: Array, offsets: Array, data: int) -> None:
    for text in range(len(addresses)):
        copy(data + offsets[text], addresses[text], offsets[text + 1] - offsets[text])


def slices(sizes: Array, size: int = SLICE_BYTES) -> list[slice]:
    """Cut consecutive items of these sizes into shares of work of about `size` bytes."""
    ends = sizes.cumsum()
    if not len(ends) or ends[-1] <= size:
        return [slice(0, len(sizes))]
    cuts = {0, len(sizes), *ends.searchsorted(np.arange(size, ends[-1], size)).tolist()}
    return [slice(start, stop) for start, stop in pairwise(sorted(cuts))]
