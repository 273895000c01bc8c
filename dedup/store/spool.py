"""Rows for the catalog wait in a file until the commit, so that a call of any size takes bounded memory."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from dedup.arrays import mapped, to_arrow
from dedup.compiled import Array
from dedup.text.texts import Texts


class Spool:
    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        self._writer: pa.ipc.RecordBatchStreamWriter | None = None

    def add(self, **columns: pa.Array | Array) -> None:
        arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
        batch = pa.RecordBatch.from_arrays(arrays, list(columns))
        if batch.num_rows:
            self._writer = self._writer or pa.ipc.new_stream(pa.OSFile(str(self.path), "wb"), batch.schema)
            self._writer.write_batch(batch)
            self.count += batch.num_rows

    def read(self) -> pa.RecordBatchReader:
        """All that was added so far, which must be something."""
        return pa.ipc.open_stream(mapped(self.path))


def nullable(texts: Texts | pa.LargeStringArray, valid: Array) -> pa.LargeStringArray:
    strings = texts.to_arrow() if isinstance(texts, Texts) else texts
    mask = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(strings.type, len(strings), [mask, *strings.buffers()[1:]])


def named(codes: Array, words: tuple[str | None, ...]) -> pa.DictionaryArray:
    """The words for these codes. Code 0 is null if it has none."""
    dictionary = Texts.from_strings([word or words[-1] or "" for word in words]).to_arrow()
    return pa.DictionaryArray.from_arrays(to_arrow(codes.astype(np.int8), None if words[0] else codes > 0), dictionary)
