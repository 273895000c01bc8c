"""Which input files a store has taken, so that a pipeline can skip them next time."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from dedup.store.catalog import Catalog, Connection
from dedup.store.files import checksum


def uncommitted(catalog: Catalog, paths: Sequence[Path], partition: date | None) -> dict[Path, str]:
    """The files that the partition has not taken as they are now, with their checksums."""
    taken = catalog.query("SELECT name, checksum FROM inputs WHERE partition IS NOT DISTINCT FROM ?", [partition])
    known, checksums = {(row["name"], row["checksum"]) for row in taken}, {path: checksum(path) for path in paths}
    return {path: digest for path, digest in checksums.items() if (_name(path), digest) not in known}


def remember(connection: Connection, checksums: dict[Path, str], partition: date | None) -> None:
    for path, digest in checksums.items():
        connection.execute(
            "DELETE FROM inputs WHERE partition IS NOT DISTINCT FROM ? AND name = ?", [partition, _name(path)]
        )
        connection.execute(
            "INSERT INTO inputs SELECT ?, ?, ?, max(change) FROM changes", [partition, _name(path), digest]
        )


def _name(path: Path) -> str:
    return str(path.absolute()).encode(errors="backslashreplace").decode()
