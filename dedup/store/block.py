"""A block is a file of consecutive log entries: their records, and the ids, texts and other columns they brought."""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dedup.arrays import Arrays, Pieces
from dedup.compiled import Array, address
from dedup.store.files import LOG, Mapped, NewFiles
from dedup.store.record import RECORD
from dedup.store.widening import common_type, widened
from dedup.text.texts import Texts

_COLD = pa.Codec("zstd", 7)


class Block:
    def __init__(self, mapped: Mapped) -> None:
        self.file, self.arrays, _ = mapped
        self.first, self.count, self.cold = self.file.first, self.file.count, "texts.zstd" in self.arrays
        where = [address(self.arrays[name]) for name in ("records", "ids.offsets", "ids.data", "texts.offsets")]
        self.layout = [self.first, *where, 0 if self.cold else address(self.arrays["texts.data"])]

    @property
    def records(self) -> Array:
        return self.arrays["records"].view(RECORD)

    @property
    def ids(self) -> Texts:
        return self._strings("ids", self.arrays["ids.data"])

    @property
    def texts(self) -> Texts:
        return self._strings("texts", _thawed(self) if self.cold else self.arrays["texts.data"])

    @functools.cached_property
    def schema(self) -> pa.Schema:
        return pa.ipc.open_stream(pa.py_buffer(self.arrays["rows"])).schema

    @property
    def rows(self) -> pa.Table:
        """The user's other columns. A block whose entries brought none has no rows."""
        return pa.ipc.open_stream(pa.py_buffer(self.arrays["rows"])).read_all()

    def _strings(self, name: str, data: Array) -> Texts:
        offsets = self.arrays[f"{name}.offsets"]
        return Texts(offsets[:-1] + address(data), np.diff(offsets), data)


@functools.lru_cache(8)
def _thawed(block: Block) -> Array:
    return np.frombuffer(_COLD.decompress(block.arrays["texts.zstd"], int(block.arrays["texts.offsets"][-1])), np.uint8)


def encoded(
    records: Array,
    ids: Texts,
    texts: Texts,
    rows: pa.Table,
    signatures: Arrays,
    cold: bool = False,
) -> Pieces:
    """The arrays of a block. Only a store without texts keeps `signatures` here, to build its index from."""
    yield "records", records.view(np.uint8)
    yield from zip(("ids.offsets", "ids.data"), _packed(ids), strict=True)
    offsets, data = _packed(texts)
    yield "texts.offsets", offsets
    yield ("texts.zstd", np.frombuffer(_COLD.compress(data), np.uint8)) if cold else ("texts.data", data)
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=_COLD if cold else None)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
        writer.write_table(rows)
    yield "rows", np.frombuffer(sink.getvalue(), np.uint8)
    yield from ((f"signatures.{layer}", array) for layer, array in signatures.items())


def write(
    files: NewFiles, first: int, records: Array, ids: Texts, texts: Texts, rows: pa.Table, signatures: Arrays
) -> Mapped:
    return files.write(LOG, first, len(records), encoded(records, ids, texts, rows, signatures))


def _packed(texts: Texts) -> tuple[Array, Array]:
    """Offsets and bytes. Texts that lie end to end already, as a batch's do, are not copied."""
    offsets = np.concatenate([[0], texts.sizes.cumsum()])
    if offsets[-1] and np.array_equal(texts.addresses - texts.addresses[0], offsets[:-1]):
        data = pa.foreign_buffer(int(texts.addresses[0]), int(offsets[-1]), texts)
    else:
        data = texts.to_arrow().buffers()[2]
    return offsets, np.frombuffer(data or b"", np.uint8)


def signatures_of(block: Block) -> Arrays:
    found = ((name.split("."), array) for name, array in block.arrays.items())
    return {name[1]: array.reshape(block.count, -1) for name, array in found if name[0] == "signatures"}


def joined(blocks: Sequence[Block]) -> Pieces:
    """The arrays of one block that replaces these neighbours."""
    tables, columns = [block.rows for block in blocks], {}
    for name in dict.fromkeys(name for table in tables for name in table.column_names):
        parts = [
            table[name] if name in table.column_names else pa.chunked_array([pa.nulls(block.count)])
            for block, table in zip(blocks, tables, strict=True)
        ]
        wide = common_type((part.type for part in parts), parts.copy)
        columns[name] = pa.concat_arrays([chunk for part in parts for chunk in widened(part, wide).chunks])
    signatures = [signatures_of(block) for block in blocks]
    return encoded(
        np.concatenate([block.records for block in blocks]),
        Texts.join([block.ids for block in blocks]),
        Texts.join([block.texts for block in blocks]),
        pa.Table.from_arrays(list(columns.values()), list(columns)),
        {layer: np.concatenate([each[layer] for each in signatures]) for layer in signatures[0]},
    )
