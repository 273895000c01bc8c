"""JSON Lines and JSON arrays.

Arrow parses a block against the schema seen so far. Left to infer, it would turn date-like text into
timestamps and round big integers; so a block that does not fit goes through Python, which widens the schema.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as arrow_json

from dedup.errors import DedupError
from dedup.sources.bad_rows import NAME_ENCODING, NOT_UTF8, BadRows
from dedup.sources.batch import Reading
from dedup.sources.blocks import CHUNK_BYTES, MAX_ROW_BYTES, Block, count_lines, read_blocks, read_chunks
from dedup.sources.columns import names_text
from dedup.sources.records import from_records
from dedup.sources.rows import Rows, numbered
from dedup.sources.values import EXACT_IN_FLOAT, leaves

SAMPLE_LINES = 100
MARK = re.compile(r"\S")
INVALID_BYTE = re.compile("[\udc80-\udcff]")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is there twice")
    return record


# Not strict: a raw tab inside a string has only one meaning.
DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def read(path: Path, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    start = next((text.lstrip() for text, _ in read_chunks(path, reading.encoding) if text.strip()), "")
    if "\0" in start[:4]:
        raise DedupError(f"{path}, line 1: {NOT_UTF8}. {NAME_ENCODING}.")
    if start.startswith("[") or re.match(r"\{\s*\n", start) or _is_one_line_of_json(path, reading):
        return _read_values(path, reading, bad, in_array=start.startswith("["))
    return _read_lines(path, reading, bad)


def _is_one_line_of_json(path: Path, reading: Reading) -> bool:
    if ".json" not in map(str.lower, path.suffixes):
        return False
    block = next(read_blocks(path, reading.encoding))
    return b"\n" not in block.data.strip()


def _read_values(path: Path, reading: Reading, bad: BadRows, in_array: bool) -> Iterator[Rows]:
    values = Values(path, reading, bad)
    rest = iter(values)
    head = list(islice(rest, 2))
    if len(head) == 1 and not in_array and (items := _wrapped(path, head[0][1], reading)):
        parts = from_records(str(path), "item", enumerate(items, 1), bad)
    else:
        parts = from_records(str(path), "line", chain(head, rest), bad)
    return (rows._replace(done=values.done) for rows in parts)


def _wrapped(path: Path, value: Any, reading: Reading) -> list[Any] | None:
    """The rows in a web service's answer, such as {"count": 2, "items": [...]}."""
    fields = value if isinstance(value, dict) else {}
    lists = {key: item for key, item in fields.items() if isinstance(item, list) and item and isinstance(item[0], dict)}
    if len(lists) != 1:
        return None
    ((key, items),) = lists.items()
    if not names_text([name for name, item in fields.items() if isinstance(item, str)], reading):
        return items
    if names_text(list(items[0]), reading):
        raise DedupError(
            f"{path}: the text could be in the outer object or in the rows under {key!r}. "
            "Name its key with --text, or save the rows alone."
        )
    return None


def _read_lines(path: Path, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    origin, line = str(path), 1
    fields: dict[str, pa.DataType] = {}

    def by_python(data: bytes, first: int) -> Iterator[Rows]:
        records = _records(origin, enumerate(data.splitlines(), first), bad)
        for rows in from_records(origin, "line", records, bad):
            fields.update(
                (it.name, it.type) for it in rows.table.schema if it.type != pa.null() or it.name not in fields
            )
            yield rows

    for block in _with_sample(read_blocks(path, reading.encoding)):
        count = count_lines(block.data)
        table = _by_arrow(block.data, count, pa.schema(fields.items())) if fields else None
        if table is None:
            yield from (rows._replace(done=block.done) for rows in by_python(block.data, line))
        else:
            yield Rows(origin, table, numbered("line", range(line, line + len(table))), block.done)
        line += count


def _with_sample(blocks: Iterator[Block]) -> Iterable[Block]:
    """Split the first lines off, to learn the schema from."""
    first = next(blocks)
    ends = [end.end() for end in islice(re.finditer(b"\n", first.data), 4 * SAMPLE_LINES)]
    if len(ends) < 4 * SAMPLE_LINES:
        return chain([first], blocks)
    cut = ends[SAMPLE_LINES]
    return chain([Block(first.data[:cut], 0.0, False), first._replace(data=first.data[cut:])], blocks)


def _by_arrow(data: bytes, line_ends: int, schema: pa.Schema) -> pa.Table | None:
    """The block as a table with a row for each line, or None if Arrow cannot give exactly that."""
    # Arrow crashes on a block that starts with null.
    if not data.startswith(b"{"):
        return None
    try:
        table = arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(block_size=len(data) + 1, use_threads=False),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate()
    except pa.ArrowException, UnicodeDecodeError:
        return None
    flat = (leaf for column in table.columns for chunk in column.chunks for leaf in leaves(chunk))
    rounded = any((pc.max(pc.abs(leaf)).as_py() or 0) >= EXACT_IN_FLOAT for leaf in flat if leaf.type == pa.float64())
    return table if len(table) == line_ends + (not data.endswith(b"\n")) and not rounded else None


def _records(origin: str, lines: Iterable[tuple[int, bytes]], bad: BadRows) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        try:
            # Files that were joined end to end can have a byte-order mark on any line.
            text = line.decode().strip().lstrip("\ufeff")
            value = DECODER.decode(text) if text else None
        except UnicodeDecodeError:
            bad.reject(origin, f"line {number}", NOT_UTF8, NAME_ENCODING, line)
        except (ValueError, RecursionError) as error:
            bad.reject(origin, f"line {number}", _cause(error), "Put one whole JSON object on each line", line)
        else:
            if text:
                yield number, value


def _cause(error: Exception) -> str:
    detail = (
        error.msg.removesuffix(" at").removesuffix(" starting") if isinstance(error, json.JSONDecodeError) else error
    )
    return f"not valid JSON ({detail})"


class Values:
    """The items of a JSON array, or objects spread over several lines, each with its line, as they are read."""

    def __init__(self, path: Path, reading: Reading, bad: BadRows) -> None:
        self.origin, self.bad = str(path), bad
        self.chunks = read_chunks(path, reading.encoding)
        self.text, self.at, self.line, self.done = "", 0, 1, 0.0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while self._next_mark():
            if not self._take("["):
                yield from self._value()
                continue
            while not self._take("]"):
                yield from self._value()
                if not self._take(",") and self._next_mark() != "]":
                    raise self._error("not valid JSON (the array lacks a comma or its closing bracket)", self.at)

    def _value(self) -> Iterator[tuple[int, Any]]:
        self._next_mark()
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
                break
            except (ValueError, RecursionError) as error:
                if len(self.text) - self.at > MAX_ROW_BYTES or not self._read_more():
                    raise self._error(_cause(error), getattr(error, "pos", self.at)) from error
        raw = self.text[self.at : end]
        if not raw.isascii() and INVALID_BYTE.search(raw):
            self.bad.reject(self.origin, f"line {self.line}", NOT_UTF8, NAME_ENCODING, raw)
        else:
            yield self.line, value
        self._move_to(end)

    def _take(self, mark: str) -> bool:
        found = self._next_mark() == mark
        self.at += found
        return found

    def _next_mark(self) -> str:
        """The next character that is not space, or "" at the end of the file."""
        while not (mark := MARK.search(self.text, self.at)):
            if not self._read_more():
                return ""
        self._move_to(mark.start())
        return mark[0]

    def _move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def _read_more(self) -> bool:
        # Doubling keeps the time linear for a long value, which is parsed again after each read.
        chunks = list(islice(self.chunks, 1 + 2 * (len(self.text) - self.at) // CHUNK_BYTES))
        if chunks:
            self.text = "".join([self.text[self.at :], *(text for text, _ in chunks)])
            self.at, self.done = 0, chunks[-1][1]
        return bool(chunks)

    def _error(self, cause: str, position: int) -> DedupError:
        self._move_to(position)
        return DedupError(f"{self.origin}, line {self.line}: {cause}. Mend the file, or export it again.")
