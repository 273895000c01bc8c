"""CSV and TSV. A strict pattern finds the sound rows, and Arrow parses them.

Arrow alone would take an unclosed quote to run on through the rows below, without a word.
"""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv as arrow_csv

from dedup.errors import DedupError
from dedup.sources.bad_rows import NAME_ENCODING, NOT_UTF8, BadRows
from dedup.sources.batch import Reading
from dedup.sources.blocks import MAX_ROW_BYTES, count_lines, read_blocks
from dedup.sources.columns import count_known
from dedup.sources.header import HEAD_ROWS, find_header, name_columns, without_margins
from dedup.sources.rows import Rows

# A table of one column has no delimiter, so its commas are text.
NO_DELIMITER = "\x1f"
HEAD_BYTES = 64 << 10
# The pattern holds the GIL, so it takes few rows at a time.
RUN_ROWS = 1024
END = rb"(?:\r\n?+|\n|\Z)"
LINE = re.compile(rb"[^\r\n]*+" + END)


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
    while not first.last and not first.data.strip():
        first = next(blocks)
    layout = find_layout(first.data, reading, ",\t;|" if ".tsv" not in path.name.lower() else "\t,;|")
    if layout is None:
        yield Rows(str(path), pa.Table.from_arrays([]), str, 1.0)
        return
    where = f"{path}, line {layout.first_line}"
    if re.search("[\0\udc80-\udcff]", "".join(layout.cells)):
        raise DedupError(f"{where}: {NOT_UTF8}. {NAME_ENCODING}.")
    names = name_columns(where, layout.cells, reading)
    *_, header = islice(LINE.finditer(first.data), layout.last_line)
    scanner = Scanner(str(path), layout, header[0], bad)
    for block in chain([first._replace(data=first.data[header.end() :])], blocks):
        yield _parse(scanner, scanner.scan(block.data, block.last), names, block.done)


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


class Scanner:
    """Splits blocks into runs of sound rows, passing over blank rows and rejecting broken ones."""

    def __init__(self, origin: str, layout: Layout, header: bytes, bad: BadRows) -> None:
        self.origin, self.bad = origin, bad
        self.delimiter = layout.delimiter.encode()
        self.width = len(layout.cells)
        self.line = layout.last_line + 1
        self.rest = b""
        delimiter = re.escape(self.delimiter)
        quoted = rb'"[^"]*+(?:""[^"]*+)*+'
        field = rb'(?:%s"|(?!")[^%s\r\n]*+)' % (quoted, delimiter)
        filler = rb'(?:[ \t\x1a%s]|\xc2\xa0|\xe3\x80\x80|""(?!"))*+' % delimiter
        if self.width > 1:
            # Files that were joined end to end repeat their header.
            filler = rb"(?:(?:\xef\xbb\xbf)?%s|%s)" % (re.escape(header.rstrip(b"\r\n")), filler)
        row = rb"(?!%s%s)%s(?:%s%s){%d}%s" % (filler, END, field, delimiter, field, self.width - 1, END)
        self.filler = re.compile(filler + END)
        self.row = re.compile(row)
        self.run = re.compile(rb"(?:%s){1,%d}+" % (row, RUN_ROWS))
        self.any_row = re.compile(rb"%s(?:%s%s)*+%s" % (field, delimiter, field, END))
        self.open_row = re.compile(rb"(?:%s%s)*+%s\Z" % (field, delimiter, quoted))

    def scan(self, data: bytes, last: bool) -> list[tuple[int, bytes]]:
        """Each run with its first line. A row that ends in the next block waits for it."""
        data, at = self.rest + data, 0
        runs = []
        while at < len(data):
            if match := self.run.match(data, at):
                runs.append((self.line, match[0]))
            elif match := self.filler.match(data, at):
                pass
            elif not last and len(data) - at < MAX_ROW_BYTES and self.open_row.match(data, at):
                break
            elif match := self.any_row.match(data, at):
                cause = f"the row does not have the header's {self.width} columns"
                self._reject(
                    cause, f"Mend it, and put quotes around text that holds {self.delimiter.decode()!r}", match[0]
                )
            elif match := LINE.match(data, at):
                runs.extend(self._with_stray_quote(match[0]))
            assert match
            self.line += count_lines(data, at, match.end())
            at = match.end()
        self.rest = data[at:]
        return runs

    def _with_stray_quote(self, line: bytes) -> Iterator[tuple[int, bytes]]:
        cells = line.rstrip(b"\r\n").split(self.delimiter)
        # Much TSV is written without quoting, and then a text may start with a quotation.
        unquoted = self.delimiter.decode() in ("\t", NO_DELIMITER) and len(cells) == self.width
        if unquoted and all(cell.count(b'"') % 2 == 0 for cell in cells if cell.startswith(b'"')):
            yield self.line, self.delimiter.join(b'"%s"' % cell.replace(b'"', b'""') for cell in cells) + b"\n"
        else:
            self._reject(
                "a quote is not closed where its field ends", 'Close it, and write quotes inside text as ""', line
            )

    def _reject(self, cause: str, remedy: str, row: bytes) -> None:
        self.bad.reject(self.origin, f"line {self.line}", cause, remedy, row)


def _parse(scanner: Scanner, runs: list[tuple[int, bytes]], names: list[str], done: float) -> Rows:
    @cache
    def lines() -> list[int]:
        numbers = []
        for line, run in runs:
            for row in scanner.row.findall(run):
                numbers.append(line)
                line += count_lines(row)
        return numbers

    schema = pa.schema([(name, pa.large_string()) for name in names])
    data = b"".join([b"\n", *(run for _, run in runs), b"\n"])
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        arrow_csv.ParseOptions(delimiter=scanner.delimiter.decode(), newlines_in_values=True),
        arrow_csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )
    return Rows(scanner.origin, without_margins(table), lambda row: f"line {lines()[row]}", done)
