"""Text and Markdown files: a document each, a document a line, or a table that Excel saved as text."""

import logging
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from dedup.sources.bad_rows import NAME_ENCODING, NOT_UTF8, BadRows
from dedup.sources.batch import BATCH_BYTES, BATCH_ROWS, MAX_DOCUMENT_BYTES, Reading
from dedup.sources.blocks import count_lines, read_blocks, read_chunks
from dedup.sources.columns import names_text
from dedup.sources.delimited import find_layout
from dedup.sources.documents import SPLIT_IT, TOO_LONG
from dedup.sources.rows import Rows, numbered
from dedup.sources.values import array_of

# `--text line` makes each line of a text file a document, in a column of that name.
LINE_COLUMN = "line"
ORIGIN = "the text files"


def read_lines(path: Path, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    first = 1
    for block in read_blocks(path, reading.encoding):
        lines = {number: line for number, line in enumerate(block.data.splitlines(), first) if line.strip()}
        # A view is not checked here: invalid bytes are named later, as for any other table.
        column = array_of(list(lines.values())).cast(pa.large_binary()).view(pa.large_string())
        yield Rows(str(path), pa.Table.from_arrays([column], [LINE_COLUMN]), numbered("line", list(lines)), block.done)
        first += count_lines(block.data)


def is_table(path: Path, reading: Reading, lone: bool) -> bool:
    """Whether a text file holds columns. Among other files it takes tabs and a text column to show that."""
    head, _ = next(read_chunks(path, reading.encoding))
    if "\t" not in head and not lone:
        return False
    layout = find_layout(head.encode(errors="surrogateescape"), reading, "\t,;" if lone else "\t")
    if layout is None or len(layout.cells) < 2:
        return False
    if layout.delimiter != "\t":
        return layout.known > 1 and layout.first_line == 1
    even = layout.even >= min(max(len(head.splitlines()), 2), 10) and all(layout.cells)
    return names_text(layout.cells, reading) or (lone and even and reading.text != LINE_COLUMN)


class TextFiles:
    """Gathers files that are one document each, so that many share a batch."""

    def __init__(self, reading: Reading, bad: BadRows, lone: bool) -> None:
        self.reading, self.bad, self.lone = reading, bad, lone
        self.names: list[str] = []
        self.texts: list[str] = []
        self.size = 0

    @property
    def full(self) -> bool:
        return self.size >= BATCH_BYTES or len(self.names) >= BATCH_ROWS

    def format_of(self, path: Path) -> str:
        """How to read a text file: as "csv", as "text" (line by line) or as one "document"."""
        if ".txt" in map(str.lower, path.suffixes) and is_table(path, self.reading, self.lone):
            return "csv"
        return "text" if self.reading.text == LINE_COLUMN else "document"

    def add(self, path: Path, name: str) -> None:
        chunks, size = [], 0
        for chunk, _ in read_chunks(path, self.reading.encoding):
            chunks.append(chunk)
            try:
                size += len(chunk.encode())
                if "\0" in chunk:
                    raise UnicodeEncodeError("utf-8", chunk, chunk.index("\0"), 0, "UTF-16 without its mark")
            except UnicodeEncodeError as error:
                line = 1 + "".join([*chunks[:-1], chunk[: error.start]]).count("\n")
                return self.bad.reject(str(path), f"line {line}", NOT_UTF8, NAME_ENCODING, None)
            if size > MAX_DOCUMENT_BYTES:
                remedy = f"{SPLIT_IT}, or pass --text {LINE_COLUMN} if each line is a document"
                return self.bad.reject(str(path), "line 1", TOO_LONG, remedy, None)
        text = "".join(chunks)
        if self.lone and "\n" in text.strip():
            message = "Read %s as one document. If each line is a document, pass --text %s."
            logging.getLogger("dedup").warning(message, path, LINE_COLUMN)
        # A file's name need not be UTF-8, but an id must.
        self.names.append(name.encode(errors="surrogateescape").decode(errors="backslashreplace"))
        self.texts.append(text)
        self.size += size

    def drain(self, done: float) -> Iterator[Rows]:
        names, texts = self.names, self.texts
        self.names, self.texts, self.size = [], [], 0
        if names:
            table = pa.Table.from_arrays([array_of(names), array_of(texts)], ["id", "text"])
            yield Rows(ORIGIN, table, names.__getitem__, done)
