"""The header of a table that a person saved: which row it is, and its names."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources.batch import Reading
from dedup.sources.columns import count_known, key_of

HEAD_ROWS = 30
SENTENCE = re.compile(r".{60}|\S+( \S+){3}|.{8}[.!?。！？]$|[^\x00-\u2e7f]{12}")


def find_header(head: Sequence[Sequence[str]], reading: Reading) -> int | None:
    """The header's position among the first rows, below any title. None if all are blank."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        return None
    first = next(at for at, count in enumerate(filled) if count)
    known = [count_known(row, reading) for row in head]
    best = known.index(max(known))
    # Known names can be mere values, so the rows above must look like a title, or these like nothing else.
    above = filled[first:best]
    titled = max(above, default=0) < filled[best] or 0 in above
    if known[best] > 1 and (titled or known[best] == filled[best]):
        return best
    if known[best] and max(above, default=0) <= 1 and (titled or "text" in map(key_of, head[best])):
        return best
    wide = [at for at, count in enumerate(filled) if count > 1]
    return wide[0] if len(wide) * 2 > sum(map(bool, filled)) else first


def name_columns(where: str, cells: Sequence[str], reading: Reading) -> list[str]:
    names = [cell.strip() for cell in cells]
    if len(names) == 1 and SENTENCE.search(names[0]) and not count_known(names, reading):
        raise DedupError(f"{where}: this reads like a document, not a header. Put a row that says text above it.")
    refuse_repeats(where, [name for name in names if name])
    return [name or _unnamed(at) for at, name in enumerate(names)]


def refuse_repeats(where: str, names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise DedupError(f"{where}: more than one column is named {name!r}. Rename or remove the others.")


def without_margins(table: pa.Table) -> pa.Table:
    """Drop the columns with neither name nor values, which spreadsheets leave beside a table."""
    empty = [column.null_count == len(column) for column in table.columns]
    return table.select([at for at, name in enumerate(table.column_names) if name != _unnamed(at) or not empty[at]])


def _unnamed(position: int) -> str:
    return f"unnamed_{position + 1}"
