"""The configuration's versions, with what each one changed and did."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from dedup.store import versions
from dedup.store.storage import Storage
from dedup.store.versions import Version

# Retired verdicts count too, or a version that was rolled back would show nothing of why. An edit of a document's
# other columns repeats its verdict, so only the last row counts. count(DISTINCT) would take ten times as long.
_JUDGED = """
    WITH retired AS (SELECT number FROM verdicts WHERE retired IS NOT NULL)
    SELECT version, count(*), count(*) FILTER (status = 'duplicate'), arg_min(partition, number) FROM verdicts
    WHERE retired IS NULL OR rowid IN (SELECT max(rowid) FROM verdicts WHERE number IN (FROM retired) GROUP BY number)
    GROUP BY version
"""


@dataclass(frozen=True)
class Revision:
    version: Version
    changed: dict[str, tuple[Any, Any]]
    """The old and the new value of each setting."""
    withdrawn: bool
    """Whether a later version went back to before it, and stands."""
    documents: int = 0
    duplicates: int = 0
    """Of the verdicts that it gave, whether or not they still stand."""
    partition: date | None = None
    """That of the first document it judged."""


def history(storage: Storage) -> list[Revision]:
    with storage.catalog.read() as connection:
        every = versions.history(connection)
        judged = {row[0]: row[1:] for row in connection.execute(_JUDGED).fetchall()}
    revisions, standing = [], every[-1].version
    for new, old in reversed(list(zip(every, [every[0], *every], strict=False))):
        withdrawn = new.version > standing
        revisions.append(Revision(new, old.config.diff(new.config), withdrawn, *judged.get(new.version, ())))
        if not withdrawn:
            standing = new.restores or new.version
    return revisions
