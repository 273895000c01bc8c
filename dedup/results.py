"""What the library's calls return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any


@dataclass(frozen=True)
class Tally:
    kept: int
    duplicates: int
    empty: int


@dataclass(frozen=True)
class Ingested:
    """Each row is one of `new`, `updated`, `edited`, `unchanged` and `stale`. The first two get a verdict."""

    change: int
    rows: int
    new: int
    updated: int
    edited: int
    """Same text, other columns."""
    unchanged: int
    stale: int
    deleted: int
    """By `replace`."""
    kept: int
    duplicates: int
    empty: int
    partitions: list[date]
    seconds: float
    stages: dict[str, float]
    """Seconds in each stage. They overlap."""
    alerts: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Deleted:
    change: int
    deleted: int
    unknown: int
    """Ids that had no document."""
    rejudged: int
    """Duplicates whose keeper went."""


@dataclass(frozen=True)
class Exported:
    rows: int
    change: int
    """Pass it as `since` next time."""


@dataclass(frozen=True)
class Health:
    faults: list[str]
    """What only a backup can mend."""
    repairs: list[str]
    """Why the index was rebuilt, if it was."""


@dataclass(frozen=True)
class Vacuumed:
    erased: int
    """Texts, old versions included."""
    archived: int
    bytes_before: int
    bytes_after: int


@dataclass(frozen=True)
class Effect:
    """What a configuration does to documents that are stored already."""

    judged: int
    restored: int
    """Duplicates that become kept."""
    dropped: int
    """Kept documents that become duplicates."""
    duplicates_before: int
    duplicates_after: int
    examples: list[dict[str, Any]]
    """Some of those that change: id, before, after, match_id, reason, text and match_text."""
    duplicates_by_partition: dict[str, int] = field(default_factory=dict)
    """How many more duplicates, or fewer, each partition has afterwards, the semantic layer's aside."""


@dataclass(frozen=True)
class Reconfigured:
    version: int
    changed: dict[str, tuple[Any, Any]]
    """The old and the new value of each setting."""
    effect: Effect


@dataclass(frozen=True)
class Explanation:
    id: str
    partition: date
    status: str
    duplicate_of: str | None
    related_to: str | None
    layer: str | None
    score: float | None
    reason: str | None
    version: int
    cluster_size: int
    text: str | None
    """None where the store keeps fingerprints only, like what follows."""
    match_text: str | None = None
    evidence: dict[str, float] = field(default_factory=dict)
    """Coverage both ways, SimHash distance, MinHash similarity and the edit distance in tokens."""
    diff: Sequence[tuple[str, str]] = field(default_factory=list)
    """Pieces that are `equal`, a `delete` from the match or an `insert` in this text."""
