"""CSV and TSV: find the delimiter and the header, then hand the rest to the row parser."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources.bad_rows import NAME_ENCODING, NOT_UTF8, BadRows
from dedup.sources.batch import Reading
from dedup.sources.blocks import read_blocks
from dedup.sources.columns import count_known
from dedup.sources.csv_rows import LINE, NO_DELIMITER, RowParser
from dedup.sources.header import HEAD_ROWS, find_header, name_columns
from dedup.sources.rows import Rows

HEAD_BYTES = 64 << 10


class Layout(NamedTuple):
    delimiter: str
    cells: list[str]
    first_line: int
    last_line: int
    known: int
    """How many of the header's names are known ones."""
    even: int
    """How many of the first rows are as wide as the header."""


def read(path: Path, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    blocks = read_blocks(path, reading.encoding)
    first = next(blocks)
    layout = find_layout(first.data, reading, ",\t;|" if ".tsv" not in path.name.lower() else "\t,;|")
    if layout is None:
        if not first.last or first.data.decode(errors="replace").strip(" \t\r\n,;|"):
            raise DedupError(f"{path}: no header in the first {HEAD_ROWS} rows. Remove the blank rows above it.")
        yield Rows(str(path), pa.Table.from_arrays([]), str, 1.0)
        return
    where = f"{path}, line {layout.first_line}"
    if re.search("[\0\udc80-\udcff]", "".join(layout.cells)):
        raise DedupError(f"{where}: {NOT_UTF8}. {NAME_ENCODING}.")
    names = name_columns(where, layout.cells, reading)
    *_, header = islice(LINE.finditer(first.data), layout.last_line)
    parser = RowParser(str(path), layout.delimiter.encode(), names, header[0], layout.last_line + 1, bad)
    for block in chain([first._replace(data=first.data[header.end() :])], blocks):
        yield parser.parse(block)


def find_layout(data: bytes, reading: Reading, delimiters: str) -> Layout | None:
    """The delimiter and header that give the most known names, and then the most rows of one width."""
    head = data[:HEAD_BYTES].decode(errors="surrogateescape")
    layouts = [layout for delimiter in delimiters if (layout := _layout(head, delimiter, reading))]
    if not layouts:
        return None
    best = max(layouts, key=lambda it: (it.known, len(it.cells) > 1, -it.first_line * bool(it.known), it.even))
    return best if len(best.cells) > 1 else best._replace(delimiter=NO_DELIMITER)


def _layout(head: str, delimiter: str, reading: Reading) -> Layout | None:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        ends.append(reader.line_num)
    at = find_header(rows, reading)
    if at is None:
        return None
    even = sum(len(row) == len(rows[at]) for row in rows[at:])
    return Layout(delimiter, rows[at], ends[at] + 1, ends[at + 1], count_known(rows[at], reading), even)
