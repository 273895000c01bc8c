"""Which files a source names, and in what order."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dedup.disk import is_file, is_folder
from dedup.errors import DedupError

FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "xlsx",
    ".txt": "text",
    ".md": "text",
}
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}

# Hidden files, Office's locks, editors' and downloads' leftovers, and the markers that Spark writes.
LITTER = re.compile(
    r"^(\.|~\$|(_SUCCESS|_temporary|__MACOSX|_delta_log|_(common_)?metadata|Thumbs\.db|desktop\.ini)$"
    r"|_(started|committed)_)|(~|\.(tmp|temp|part|partial|crdownload|crc|bak|swp))$",
    re.IGNORECASE,
)
NOTES = {"readme", "license", "licence"}
WILDCARD = re.compile(r"[*?\[]")


@dataclass
class Listing:
    paths: list[Path] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """Each file's path below the folder that it was found in."""
    unknown: list[Path] = field(default_factory=list)


def files(source: Any) -> list[Path]:
    """The files that a source names, in reading order; none for data in memory."""
    listing = list_files(source)
    return listing.paths if listing else []


def list_files(source: Any) -> Listing | None:
    if isinstance(source, Listing):
        return source
    if isinstance(source, str | os.PathLike):
        if source == "":
            _refuse_missing("''")
        source = [Path(source)]
    if not isinstance(source, list | tuple) or not source:
        return None
    if not (any(isinstance(item, os.PathLike) for item in source) or all(map(_names_a_file, source))):
        return None
    listing = Listing()
    found: dict[str, tuple[Path, str]] = {}
    for item in source:
        for path, name in _expand(Path(os.path.expanduser(item)), listing.unknown):  # noqa: PTH111 (never raises)
            found.setdefault(os.path.realpath(path), (path, name))
    # Names become ids, so two files must not share one.
    uses = Counter(name for _, name in found.values())
    for path, name in found.values():
        listing.paths.append(path)
        listing.names.append(name if uses[name] == 1 else path.as_posix())
    return listing


def format_of(path: Path) -> str:
    """The reader that a file's suffix calls for, or "" if there is none."""
    if path.suffix.lower() not in COMPRESSIONS:
        return FORMATS.get(path.suffix.lower(), "")
    inner = FORMATS.get(Path(path.stem).suffix.lower(), "")
    return "" if inner in ("parquet", "xlsx") else inner


def is_among(path: Path, others: Sequence[Path]) -> bool:
    """Whether the path leads to one of the others, through any kind of link."""
    return path.exists() and any(Path(other).exists() and path.samefile(other) for other in others)


def _names_a_file(item: object) -> bool:
    return isinstance(item, str) and Path(item).is_file() and bool(format_of(Path(item)))


def _expand(path: Path, unknown: list[Path]) -> list[tuple[Path, str]]:
    if path.is_dir():
        root, matches = path, list(walk(path))
    elif path.exists():
        if not format_of(path):
            raise DedupError(f"{path}: unknown format. {_name_formats()}")
        if not path.is_file():
            raise DedupError(f"{path} is a pipe or a device. Save its content to a file first.")
        return [(path, path.name)]
    else:
        root, matches = _match(path)
    known = [match for match in matches if format_of(match)]
    unknown.extend(match for match in matches if not format_of(match))
    if any(format_of(match) != "text" for match in known):
        # Beside tables, a README describes the data and is no part of it.
        known = [match for match in known if match.parent != root or not _is_note(match)]
    if not known:
        raise DedupError(f"{path}: no files to read there. {_name_formats()}")
    return [(match, match.relative_to(root).as_posix()) for match in sorted(known, key=_natural_order)]


def _is_note(path: Path) -> bool:
    return format_of(path) == "text" and path.stem.lower() in NOTES


def _match(pattern: Path) -> tuple[Path, list[Path]]:
    if not WILDCARD.search(str(pattern)):
        _refuse_missing(str(pattern))
    root = next(parent for parent in pattern.parents if not WILDCARD.search(str(parent)))
    matches: list[Path] = []
    for match in map(Path, glob.glob(str(pattern), recursive=True)):  # noqa: PTH207 (Path.glob takes no absolute pattern)
        if not any(map(LITTER.search, match.relative_to(root).parts)):
            matches.extend(walk(match) if is_folder(match) else [match])
    if not matches:
        _refuse_missing(str(pattern))
    return root, list(dict.fromkeys(matches))


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() in above:
        return
    try:
        entries = [entry for entry in folder.iterdir() if not LITTER.search(entry.name)]
    except OSError as error:
        raise DedupError(f"{folder}: {error.strerror}. Check the folder's permissions.") from error
    for entry in entries:
        if is_folder(entry):
            yield from walk(entry, above | {folder.resolve()})
        elif is_file(entry):
            yield entry
        elif format_of(entry):
            raise DedupError(f"{entry} is a broken link, a pipe or a device. Mend or remove it.")


def _natural_order(path: Path) -> tuple[list[list[Any]], str]:
    """part-2 comes before part-10."""
    pieces = [re.split(r"([0-9]+)", part.casefold()) for part in path.parts]
    return [[int(piece) if at % 2 else piece for at, piece in enumerate(part)] for part in pieces], str(path)


def _refuse_missing(name: str) -> None:
    shown = name if len(name) <= 200 else name[:200] + "…"
    raise DedupError(f"{shown}: no such file or folder. Check the path (from Python, pass texts in a list).")


def _name_formats() -> str:
    return f"Inputs end in {', '.join(FORMATS)}; the text formats may add .gz or .zst."
