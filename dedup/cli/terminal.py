"""Results go to stdout; progress and messages go to stderr. Users' text is never read as markup or control codes."""

import dataclasses
import json
import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(result: str) -> None:
    # Flushed here, so that a closed pipe or a full disk is an error of the command and not of Python's exit.
    print(printable(result), flush=True)


def show_json(result: Any) -> None:
    def plain(value: Any) -> Any:
        is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
        return dataclasses.asdict(value) if is_record else str(value)

    line = json.dumps(result, default=plain, ensure_ascii=sys.stdout.encoding.lower() != "utf-8")
    show(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", line))


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for n, column in enumerate(table.columns):
        column.justify = "right" if rows and isinstance(rows[0][n], int) else "left"
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(f"{cell:,}" if type(cell) is int else printable(str(cell)) for cell in row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], object]]:
    """Drawn on a terminal only, and gone when the work is done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda done: bar.update(task, completed=done)
