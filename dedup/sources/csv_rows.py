"""The rows below a CSV header. Arrow parses them, once their quotes are known to be sound.

Arrow alone would take an unclosed quote to run on through the rows below, without a word. So a
regular block is checked in bulk, and any other is taken apart by patterns that name each broken row.
"""

import csv
import re
from collections.abc import Iterator
from functools import cache, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from dedup.sources.bad_rows import BadRows
from dedup.sources.blocks import MAX_ROW_BYTES, Block, count_lines
from dedup.sources.header import without_margins
from dedup.sources.rows import Rows

# A table of one column has no delimiter, so its commas are text.
NO_DELIMITER = "\x1f"
# The pattern holds the GIL, so it takes few rows at a time.
RUN_ROWS = 1024
# Arrow is three times as fast on long texts in pieces of this size, but a row must fit in one.
PIECE_BYTES = 256 << 10
END = rb"(?:\r\n?+|\n|\Z)"
LINE = re.compile(rb"[^\r\n]*+" + END)

Runs = list[tuple[int, bytes]]
"""Stretches of sound rows, each with the number of its first line."""


class RowParser:
    """Turns a file's blocks into tables, passing over blank rows and rejecting broken ones."""

    def __init__(self, origin: str, delimiter: bytes, names: list[str], header: bytes, line: int, bad: BadRows) -> None:
        self.origin, self.delimiter, self.names, self.line, self.bad = origin, delimiter, names, line, bad
        self.rest = b""
        self.header = next(csv.reader([header.decode().rstrip("\r\n")], delimiter=delimiter.decode()))
        # As in `id, text`: where the header has a space after each delimiter, that space is no part of a value.
        self.padded = 0 < header.count(delimiter) == header.count(delimiter + b" ")
        mark, pad = re.escape(delimiter), b" *+" if self.padded else b""
        quoted = rb'"[^"]*+(?:""[^"]*+)*+'
        value = rb'%s"|(?!")[^%s\r\n]*+' % (quoted, mark)
        field = rb"%s(?:%s)" % (pad, value)
        filler = rb'(?:[ \t\x1a%s]|\xc2\xa0|\xe3\x80\x80|""(?!"))*+' % mark
        if len(names) > 1:
            # Files that were joined end to end repeat their header.
            filler = rb"(?:(?:\xef\xbb\xbf)?%s|%s)" % (re.escape(header.rstrip(b"\r\n")), filler)
        row = rb"(?!%s%s)%s(?:%s%s){%d}%s" % (filler, END, field, mark, field, len(names) - 1, END)
        self.field = re.compile(rb"%s(%s)" % (pad, value))
        self.filler = re.compile(filler + END)
        self.row = re.compile(row)
        self.run = re.compile(rb"(?:%s){1,%d}+" % (row, RUN_ROWS))
        self.any_row = re.compile(rb"%s(?:%s%s)*+%s" % (field, mark, field, END))
        self.open_row = re.compile(rb"(?:%s%s)*+%s%s\Z" % (field, mark, pad, quoted))

    def parse(self, block: Block) -> Rows:
        """A row that ends in the next block waits for it."""
        data = self.rest + block.data
        table, runs = self._in_bulk(data, block.last) or self._by_pattern(data, block.last)
        lines = cache(lambda: list(self._line_numbers(runs)))
        return Rows(self.origin, without_margins(table), lambda row: f"line {lines()[row]}", block.done)

    def _in_bulk(self, data: bytes, last: bool) -> tuple[pa.Table, Runs] | None:
        """None, unless the block holds nothing but regular rows."""
        end = _end_of_sound_quoting(data, self.delimiter)
        # Old exports end in Ctrl-Z.
        if not end or self.padded or (last and (end < len(data) or b"\x1a" in data[-3:])):
            return None
        try:
            table = self._table(pa.py_buffer(data)[:end], PIECE_BYTES)
            if _has_blank_row(table) or _may_repeat_header(table, self.header):
                return None
        except pa.ArrowInvalid:
            return None
        runs = [(self.line, data)]
        self.line += count_lines(data, 0, end)
        self.rest = data[end:]
        return table, runs

    def _by_pattern(self, data: bytes, last: bool) -> tuple[pa.Table, Runs]:
        runs: Runs = []
        at = 0
        while at < len(data):
            if match := self.run.match(data, at):
                runs.append((self.line, self.field.sub(rb"\1", match[0]) if self.padded else match[0]))
            elif match := self.filler.match(data, at):
                pass
            elif not last and len(data) - at < MAX_ROW_BYTES and self.open_row.match(data, at):
                break
            elif match := self.any_row.match(data, at):
                cause = f"the row does not have the header's {len(self.names)} columns"
                remedy = f"Mend it, and put quotes around text that holds {self.delimiter.decode()!r}"
                self.bad.reject(self.origin, f"line {self.line}", cause, remedy, match[0])
            elif match := LINE.match(data, at):
                runs.extend(self._with_stray_quote(match[0]))
            assert match
            self.line += count_lines(data, at, match.end())
            at = match.end()
        self.rest = data[at:]
        sound = b"".join([b"\n", *(run for _, run in runs), b"\n"])
        return self._table(pa.py_buffer(sound), len(sound)), runs

    def _with_stray_quote(self, line: bytes) -> Iterator[tuple[int, bytes]]:
        cells = line.rstrip(b"\r\n").split(self.delimiter)
        # Much TSV is written without quoting, and then a text may start with a quotation.
        unquoted = self.delimiter.decode() in ("\t", NO_DELIMITER) and len(cells) == len(self.names)
        if unquoted and all(cell.count(b'"') % 2 == 0 for cell in cells if cell.startswith(b'"')):
            yield self.line, self.delimiter.join(b'"%s"' % cell.replace(b'"', b'""') for cell in cells) + b"\n"
        else:
            cause, remedy = "a quote is not closed where its field ends", 'Close it, and write quotes inside text as ""'
            self.bad.reject(self.origin, f"line {self.line}", cause, remedy, line)

    def _table(self, data: pa.Buffer, piece_bytes: int) -> pa.Table:
        types = dict.fromkeys(self.names, pa.large_string())
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=self.names, block_size=piece_bytes, use_threads=False),
            arrow_csv.ParseOptions(delimiter=self.delimiter.decode(), newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False),
        )

    def _line_numbers(self, runs: Runs) -> Iterator[int]:
        for line, run in runs:
            at = 0
            for row in self.row.finditer(run):
                line += count_lines(run, at, row.start())
                at = row.start()
                yield line


def _end_of_sound_quoting(data: bytes, delimiter: bytes) -> int:
    """Where the last whole row ends; 0 if any quote neither opens a field, closes one, nor is doubled."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    # At either end of the data, clipping makes a quote its own neighbour.
    outside = np.concatenate([codes.take(quotes[::2] - 1, mode="clip"), codes.take(quotes[1::2] + 1, mode="clip")])
    if not np.isin(outside, list(b'"\r\n' + delimiter)).all():
        return 0
    end, count = len(data), len(quotes)
    while count % 2:
        end = data.rfind(b"\n", 0, quotes[count - 1]) + 1
        count = int(np.searchsorted(quotes, end))
    return end


def _has_blank_row(table: pa.Table) -> bool:
    blank = (pc.or_kleene(column.is_null(), pc.utf8_is_space(column)) for column in table.columns)
    return bool(pc.any(reduce(pc.and_, blank)).as_py())


def _may_repeat_header(table: pa.Table, header: list[str]) -> bool:
    # The ends of the cells, because the first can start with a byte-order mark.
    alike = [pc.ends_with(column, cell) for column, cell in zip(table.columns, header, strict=False) if cell]
    return bool(alike and pc.any(reduce(pc.and_, alike)).as_py())
