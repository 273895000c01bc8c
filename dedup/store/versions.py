"""The configuration's history. Versions are only ever added."""

import getpass
import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dedup.config import Config
from dedup.errors import DedupError
from dedup.store.catalog import Connection, rows


@dataclass(frozen=True)
class Version:
    version: int
    created: datetime
    """In UTC."""
    author: str
    note: str
    config: Config
    scheme: list[Any]
    """MinHash's bands and permutations."""
    start: int
    """The first entry of the log that it judged, or will."""
    restores: int | None = None
    """The version that a rollback went back to."""
    accept_rise: bool = False


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def this_user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container may run under a number that has no name
        return str(os.getuid())


def scheme_for(config: Config, earlier: Version | None) -> list[Any]:
    """Chosen anew only if its settings changed, so that an upgrade of datasketch changes no fingerprint."""
    if earlier and (earlier.config.minhash, earlier.config.hash.seed) == (config.minhash, config.hash.seed):
        return earlier.scheme
    from dedup.layers.minhash import choose_scheme  # brings numba with it

    return list(choose_scheme(config))


def history(connection: Connection, newest: int = 1 << 31) -> list[Version]:
    """Oldest first."""
    found = rows(connection, f"FROM versions ORDER BY version DESC LIMIT {newest:d}")[::-1]
    return [
        Version(config=Config.model_validate_json(row.pop("settings")), scheme=json.loads(row.pop("scheme")), **row)
        for row in found
    ]


def current(connection: Connection) -> Version:
    return history(connection, newest=1)[0]


def numbered(versions: list[Version], number: int) -> Version:
    if not 1 <= number <= len(versions):
        raise DedupError(f"There is no version {number}. The versions run from 1 to {len(versions)}.")
    return versions[number - 1]


def add(connection: Connection, new: Version) -> None:
    settings, scheme = new.config.model_dump_json(), json.dumps(new.scheme)
    values = [
        new.version,
        new.created,
        new.author,
        new.note,
        settings,
        scheme,
        new.start,
        new.restores,
        new.accept_rise,
    ]
    connection.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
