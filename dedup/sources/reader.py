"""Any source to batches: pick each file's reader, and report progress."""

import functools
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources import delimited, json_rows, memory, parquet, plain, workbook
from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import Batch, Reading
from dedup.sources.documents import batches
from dedup.sources.paths import Listing, format_of, list_files
from dedup.sources.rows import Rows

READERS = {
    "parquet": parquet.read,
    "json": json_rows.read,
    "csv": delimited.read,
    "xlsx": workbook.read,
    "text": plain.read_lines,
}

log = logging.getLogger("dedup")
_first_reader = functools.cache(os.getpid)


def read(
    source: Any, reading: Reading = Reading(), progress: Callable[[float], object] | None = None
) -> Iterator[Batch]:
    """Stream the documents of files, folders, globs, strings, dicts or a frame, in order: one batch at least."""
    if _first_reader() != os.getpid():
        raise DedupError("Polars hangs in a process forked from one that has used it. Start processes with 'spawn'.")
    listing = list_files(source)
    with BadRows(reading.skip_bad, listing.paths if listing else []) as bad:
        parts = read_rows(source, listing, reading, bad)
        yield from batches(_reporting(parts, progress) if progress else parts, reading, bad)


def read_rows(source: Any, listing: Listing | None, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    return _read_files(listing, reading, bad) if listing else memory.read(source, bad)


def _reporting(parts: Iterable[Rows], progress: Callable[[float], object]) -> Iterator[Rows]:
    for rows in parts:
        yield rows
        progress(rows.done)
    progress(1.0)


def _read_files(listing: Listing, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    if listing.unknown:
        log.warning("Passed over %d file(s) of unknown format, such as %s.", len(listing.unknown), listing.unknown[0])
    sizes = [path.stat().st_size for path in listing.paths]
    total, before = sum(sizes) or 1, 0
    texts = plain.TextFiles(reading, bad, lone=len(sizes) == 1)
    for path, name, size in zip(listing.paths, listing.names, sizes, strict=True):
        with naming(path):
            kind = texts.format_of(path) if format_of(path) == "text" else format_of(path)
            if kind == "document":
                texts.add(path, name)
            if kind != "document" or texts.full:
                yield from texts.drain(before / total)
            if kind in READERS:
                for rows in READERS[kind](path, reading, bad):
                    yield rows._replace(source=path.name, done=(before + rows.done * size) / total)
        before += size
    yield from texts.drain(1.0)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into a message that names it."""
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:
            raise DedupError(f"{path}: {error.strerror}. Check the file and its permissions.") from error
        raise DedupError(
            f"{path}: damaged, cut short or not what its suffix says ({str(error).strip().rstrip('.')}). "
            "Copy or export it again."
        ) from error
