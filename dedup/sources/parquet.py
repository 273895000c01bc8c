"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import BATCH_BYTES, Reading
from dedup.sources.rows import Rows, gathered

# The footer's sizes say little about repeated texts, which are stored once: so read few rows at a time.
MAX_PIECE_ROWS = 2048


def read(path: Path, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((group.total_byte_size // group.num_rows for group in groups if group.num_rows), default=0)
        piece_rows = min(MAX_PIECE_ROWS, BATCH_BYTES // 8 // (row_bytes + 1) + 1)
        pieces = file.iter_batches(piece_rows, use_threads=False)
        yield from gathered(str(path), pieces, file.schema_arrow, file.metadata.num_rows)
