"""What a format's reader yields, before any column has a role."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS
from dedup.sources.values import array_of


class Rows(NamedTuple):
    origin: str
    """The file, sheet or data, as messages name it. Consecutive rows of one origin share their column roles."""
    table: pa.Table
    place: Callable[[int], str]
    """Where a row stands, such as "line 17". It may be slow the first time: only bad rows need it."""
    done: float = 0.0
    """The share of the input that these rows complete."""
    source: str = ""

    def take(self, positions: Sequence[int]) -> Rows:
        if len(positions) == self.table.num_rows:
            return self
        table = self.table.take(array_of(list(positions)).cast(pa.int64()))
        return self._replace(table=table, place=lambda row: self.place(positions[row]))

    def slice(self, start: int, stop: int) -> Rows:
        return self._replace(table=self.table.slice(start, stop - start), place=lambda row: self.place(start + row))


def numbered(unit: str, numbers: Sequence[int]) -> Callable[[int], str]:
    return lambda row: f"{unit} {numbers[row]}"


def gathered(origin: str, pieces: Iterable[pa.RecordBatch], schema: pa.Schema, total: int | None) -> Iterator[Rows]:
    """Join a stream's pieces, which can be tiny, into tables of about a batch."""
    held: list[pa.RecordBatch] = []
    start = count = size = 0

    def joined() -> Rows:
        place = numbered("row", range(start + 1, start + count + 1))
        return Rows(origin, pa.Table.from_batches(held, schema), place, (start + count) / total if total else 0.0)

    for piece in pieces:
        if held and (count + len(piece) > BATCH_ROWS or size + piece.nbytes > BATCH_BYTES):
            yield joined()
            held, start, count, size = [], start + count, 0, 0
        held.append(piece)
        count += len(piece)
        size += piece.nbytes
    yield joined()
