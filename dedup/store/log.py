"""The log of events, read by entry number across its blocks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from dedup.compiled import Array, copy, i64, inline, kernel, load64
from dedup.index.segment import due
from dedup.store import block
from dedup.store.block import Block
from dedup.store.files import LOG, NewFiles
from dedup.store.record import blank
from dedup.text.texts import Texts

# The columns of the layout. Each kind of string has the address of its offsets, then that of its bytes.
_FIRST, _RECORDS, _IDS, _TEXTS = 0, 1, 2, 4
_JOINED_BYTES = 8 << 20


class Log:
    """Immutable. Entry 0 stands for none: its record is blank and its strings are empty."""

    def __init__(self, blocks: Sequence[Block] = ()) -> None:
        self.blocks = tuple(blocks)
        self.next = blocks[-1].first + blocks[-1].count if blocks else 1
        self._layout = np.array([each.layout for each in blocks], np.int64).reshape(-1, 6)
        self._any_cold = any(each.cold for each in blocks)

    def records(self, numbers: Array) -> Array:
        records = blank(len(numbers))
        _records(self._layout, numbers.astype(np.int64), records)
        return records

    def ids(self, origins: Array) -> Texts:
        return self._strings(origins, _IDS)

    def texts(self, origins: Array) -> Texts:
        texts, copies = self._strings(origins, _TEXTS), []
        for each, which, places in self.by_block(origins) if self._any_cold else ():
            if each.cold:
                # Copied out, so that memory holds the wanted texts and not each whole block.
                copies.append(Texts.of(each.texts[places].to_arrow()))
                texts.addresses[which] = copies[-1].addresses
        texts.owner = self, copies
        return texts

    def sizes(self, origins: Array) -> Array:
        return self._strings(origins, _TEXTS).sizes

    def signatures(self, origins: Array, layer: str, words: int) -> Array:
        """What a store without texts has in their place."""
        signatures = np.zeros((len(origins), words), np.uint64)
        for each, which, places in self.by_block(origins):
            signatures[which] = block.signatures_of(each)[layer][places]
        return signatures

    def by_block(self, numbers: Array) -> Iterator[tuple[Block, Array, Array]]:
        """Each block that holds some of the entries, which those are, and their places in it."""
        owners = self._layout[:, _FIRST].searchsorted(numbers, "right") - 1
        order = owners.argsort(kind="stable")
        cuts = np.flatnonzero(np.diff(owners[order], prepend=-1, append=len(self.blocks)))
        for start, stop in pairwise(cuts):
            each, which = self.blocks[owners[order[start]]], order[start:stop]
            yield each, which, numbers[which].astype(np.int64) - each.first

    def with_block(self, new: Block, files: NewFiles) -> Log:
        """Small blocks are joined as they pile up, since a process can map only so many files."""
        blocks = [*self.blocks, new]

        def fits(n: int) -> bool:
            small = sum(each.file.size for each in blocks[-n:]) <= _JOINED_BYTES
            return small and not blocks[-n].cold

        if count := due([each.file.size for each in blocks], fits, factor=7):
            old = blocks[-count:]
            blocks[-count:] = [Block(files.write(LOG, old[0].first, sum(b.count for b in old), block.joined(old)))]
            for each in old:
                files.discard(each.file)
        return Log(blocks)

    def _strings(self, numbers: Array, column: int) -> Texts:
        spans = np.zeros((2, len(numbers)), np.int64)
        _spans(self._layout, numbers.astype(np.int64), column, spans)
        return Texts(spans[0], spans[1], self)


@inline
def _block_of(layout: Array, number: int) -> int:
    low, high = 0, len(layout)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if layout[middle, _FIRST] <= number else (low, middle)
    return low


@kernel
def _records(layout: Array, numbers: Array, records: Array) -> None:
    size = records.itemsize
    for n in range(len(numbers)):
        if numbers[n]:
            where = layout[_block_of(layout, numbers[n])]
            copy(i64(records.ctypes.data) + size * n, where[_RECORDS] + size * (numbers[n] - where[_FIRST]), size)


@kernel
def _spans(layout: Array, numbers: Array, column: int, spans: Array) -> None:
    for n in range(len(numbers)):
        if numbers[n]:
            where = layout[_block_of(layout, numbers[n])]
            offset = where[column] + 8 * (numbers[n] - where[_FIRST])
            start, end = np.int64(load64(offset)), np.int64(load64(offset + 8))
            spans[0, n], spans[1, n] = where[column + 1] + start, end - start
