"""What the monitor has found. Light to import, since `dedup stats` lists the alerts."""

import dataclasses
import json
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Literal

from dedup.errors import DedupError
from dedup.store import versions
from dedup.store.catalog import Connection, rows, value
from dedup.store.folder import Folder

if TYPE_CHECKING:
    from dedup.store.storage import Storage

SPIKE, LARGE_CLUSTERS = "spike", "large_clusters"
Cause = Literal["data", "change", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Alert:
    """A partition has one of each kind at most. The figures are those of the moment at which it was raised."""

    id: int = 0
    partition: date
    kind: str
    """`spike` or `large_clusters`."""
    message: str = ""
    rolled_back: bool = False
    acknowledged: bool = False
    acknowledged_by: str | None = None
    created: datetime = field(default_factory=versions.now)
    """In UTC."""
    clusters: list[dict[str, Any]] = field(default_factory=list)
    """Those that drove it: the keeper's `id`, the cluster's `size` and how many the partition `added`."""
    documents: int
    count: int
    """The partition's duplicates, or the clusters that became large in it."""
    rate: float
    """`count` for each document."""
    usual: float
    """The rate of the days before."""
    high: float
    """The rate from which it is an alert."""
    layers: dict[str, list[float]] = field(default_factory=dict)
    """Of a spike: each layer's duplicate rate, and its usual one."""
    cause: Cause = "data"
    """`unknown` where a store keeps fingerprints only, and so cannot try a recent change."""
    version: int | None = None
    """The recent change that is the cause, or else one that was a suspect."""
    changed: dict[str, list[Any]] = field(default_factory=dict)
    """The old and the new value of each setting that it changed."""
    earlier_version: int | None = None
    """The version that the partition was tried under, and that a rollback went back to."""
    earlier_rate: float | None = None
    restored: int = 0
    """Documents that the rollback returned."""


class Alerts:
    def __init__(self, storage: Storage | Folder) -> None:
        self._catalog = storage.catalog

    def all(self) -> list[Alert]:
        """Oldest first."""
        with self._catalog.read() as connection:
            return stored(connection)

    def acknowledge(self, id: int, author: str | None = None) -> None:
        """Mark an alert as seen. It stays in the list."""
        with self._catalog.write() as connection:
            if id not in [row["id"] for row in rows(connection, "SELECT id FROM alerts")]:
                raise DedupError(f"There is no alert {id}. `dedup alerts list` shows their numbers.")
            connection.execute(
                "UPDATE alerts SET acknowledged = ?, acknowledged_by = ? WHERE id = ? AND acknowledged IS NULL",
                [versions.now(), author or versions.this_user(), id],
            )


def stored(connection: Connection, where: str = "true") -> list[Alert]:
    columns = "* EXCLUDE (deliver_at, failures) REPLACE (acknowledged IS NOT NULL AS acknowledged)"
    found = rows(connection, f"SELECT {columns} FROM alerts WHERE {where} ORDER BY id")
    return [Alert(**json.loads(row.pop("figures")), **row) for row in found]


def add(connection: Connection, alert: Alert) -> Alert:
    """Store an alert in place of any earlier one of its partition and kind. Returns it with its id and message."""
    id = value(connection, "SELECT coalesce(max(id), 0) + 1 FROM alerts")
    alert = dataclasses.replace(alert, id=id, message=_message(alert))
    figures = dataclasses.asdict(alert)
    row = [figures.pop(name) for name in ("id", "partition", "kind", "created", "message", "rolled_back")]
    del figures["acknowledged"], figures["acknowledged_by"]
    connection.execute("DELETE FROM alerts WHERE partition = ? AND kind = ?", [alert.partition, alert.kind])
    connection.execute(
        "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, 0)", [*row, json.dumps(figures), alert.created]
    )
    return alert


def plain(alert: Alert) -> dict[str, Any]:
    """Ready for JSON."""
    return dataclasses.asdict(alert) | {"partition": str(alert.partition), "created": f"{alert.created:%FT%TZ}"}


def _message(alert: Alert) -> str:
    if alert.kind == LARGE_CLUSTERS:
        usual = alert.usual * alert.documents
        what = f"{alert.count:,} clusters became large on {alert.partition}, against the usual {usual:.1f}."
    else:
        what = (
            f"The duplicate rate on {alert.partition} was {alert.rate:.1%} ({alert.count:,} of {alert.documents:,}), "
            f"against the usual {alert.usual:.1%}."
        )
    if alert.layers:
        layer, (rate, usual) = max(alert.layers.items(), key=lambda item: item[1][0] - item[1][1])
        what += f" The {layer} layer rose most, from {usual:.1%} to {rate:.1%}."
    if grown := ", ".join(f"{cluster['id']} (+{cluster['added']:,})" for cluster in alert.clusters[:3]):
        what += f" Clusters that drove it: {grown}."
    return f"{what} {_outcome(alert)}"


def _outcome(alert: Alert) -> str:
    if alert.version is None:
        blame = "No setting changed lately, so the data did it. " * (alert.kind == SPIKE)
        return f"{blame}Nothing was rolled back."
    change = f"version {alert.version} ({', '.join(alert.changed)})"
    if alert.cause == "unknown":
        return f"The cause may be {change}, but this store keeps fingerprints only and cannot judge them again."
    tried = f"Under version {alert.earlier_version} it is {alert.earlier_rate:.1%}"
    if alert.cause == "data":
        return f"{tried}, so the data did it. Nothing was rolled back."
    if not alert.rolled_back:
        return f"{tried}, so {change} did it. To take it back, run `dedup config rollback {alert.earlier_version}`."
    return (
        f"{tried}, so {change} did it. The store was rolled back, which restored {alert.restored:,} documents. "
        "If the rise is wanted, set it again with --accept-rise."
    )
