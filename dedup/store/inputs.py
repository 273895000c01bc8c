"""Which input files a store has taken, so that a pipeline can skip them next time."""

from collections.abc import Container, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from dedup.sources.paths import Listing, list_files
from dedup.sources.reader import naming
from dedup.store.catalog import Catalog, Connection
from dedup.store.files import checksum


def uncommitted(catalog: Catalog, paths: Sequence[Path], partition: date | None) -> dict[Path, str]:
    """The files that the partition has not taken as they are now, with their checksums."""
    taken = catalog.query("SELECT name, checksum FROM inputs WHERE partition IS NOT DISTINCT FROM ?", [partition])
    known = {(row["name"], row["checksum"]) for row in taken}
    return {path: digest for path, digest in checksums(paths).items() if (_name(path), digest) not in known}


def checksums(paths: Sequence[Path]) -> dict[Path, str]:
    return {path: _checksum(path) for path in paths}


def narrowed(source: Any, wanted: Container[Path]) -> Listing | list[Any]:
    """Some of a source's files, under the names that they have in the whole, since names can become ids."""
    whole = list_files(source) or Listing()
    names = {path: name for path, name in zip(whole.paths, whole.names, strict=True) if path in wanted}
    return Listing(list(names), list(names.values()), whole.unknown) if names else []


def remember(connection: Connection, checksums: dict[Path, str], partition: date | None, only: bool) -> None:
    """With `only`, the partition no longer holds what its other files brought."""
    if only:
        connection.execute("DELETE FROM inputs WHERE coalesce(partition = ?, true)", [partition])
    for path, digest in checksums.items():
        connection.execute(
            "DELETE FROM inputs WHERE partition IS NOT DISTINCT FROM ? AND name = ?", [partition, _name(path)]
        )
        connection.execute(
            "INSERT INTO inputs SELECT ?, ?, ?, max(change) FROM changes", [partition, _name(path), digest]
        )


def _checksum(path: Path) -> str:
    with naming(path):
        return checksum(path)


def _name(path: Path) -> str:
    return str(path.absolute()).encode(errors="backslashreplace").decode()
