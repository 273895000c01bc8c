"""The monitor. After an ingest it looks at each day that was touched, and takes back a change that caused a spike."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import date

import polars as pl

from dedup.errors import DedupError
from dedup.results import Reconfigured
from dedup.review import alerts, days, webhook
from dedup.review.alerts import LARGE_CLUSTERS, SPIKE, Alert
from dedup.review.baseline import FEWEST_DOCUMENTS, Feed, Range, is_accepted, ordinary, without_outliers
from dedup.review.configuration import Configuration
from dedup.review.days import Day
from dedup.review.inquiry import Inquiry
from dedup.store import versions
from dedup.store.catalog import Connection
from dedup.store.storage import Storage
from dedup.store.versions import Version

# An alert takes at least this many more than usual.
_FEWEST_DUPLICATES = 5
_FEWEST_CLUSTERS = 2
# A day that arrives in pieces is run under earlier versions again only once its duplicates have grown this much.
_GROWTH = 1.5

_log = logging.getLogger("dedup")


def watch(storage: Storage, days: Sequence[date]) -> list[Alert]:
    """The new alerts for these days. The caller holds the writer's turn. Never raises, since its commit stands."""
    raised: list[Alert] = []
    try:
        monitor = _Monitor(storage, days, raised)
        try:
            for day in sorted(days) if monitor.settings.enabled else ():
                for look in monitor.spike, monitor.large_clusters:
                    if day in monitor.days:
                        look(monitor.days[day])
        finally:
            monitor.store()
        if raised or monitor.owes_webhook:
            webhook.deliver(storage.catalog)
    except Exception as error:
        _log.warning(f"The documents are stored, but the monitor failed: {error}")
    return raised


def expected(storage: Storage) -> pl.DataFrame:
    """Each partition's `documents` and duplicate `rate`, and the range from `low` to `high` around the `usual` rate.

    The range is null until there are days to compare with. The rate leaves out what the semantic layer dropped.
    """
    with storage.catalog.read() as connection:
        history = versions.history(connection)
        found = days.read(connection, history[-1].config.monitor.large_cluster)
    feed, table = Feed(found, history), []
    for day in found:
        baseline, recent = feed.before(day)
        known = baseline and not any(map(is_accepted, recent))
        low, usual, high = _range(day, baseline, history[-1]) if known else (None, None, None)
        table.append((day.partition, day.documents, day.duplicates / day.documents, low, high and min(high, 1), usual))
    schema = {"partition": pl.Date, "documents": pl.Int64} | dict.fromkeys(("rate", "low", "high", "usual"), pl.Float64)
    return pl.DataFrame(table, schema, orient="row")


class _Monitor:
    def __init__(self, storage: Storage, touched: Sequence[date], raised: list[Alert]) -> None:
        self.storage, self.catalog, self.touched = storage, storage.catalog, set(touched)
        self.raised, self._waiting = raised, list[Alert]()
        self._read()

    def store(self) -> None:
        """Alerts wait to be stored together, since a backfill can raise dozens."""
        if self._waiting:
            with self.catalog.write() as connection:
                grown = days.grown(connection, [alert.partition for alert in self._waiting])
                named = [
                    dataclasses.replace(alert, clusters=alert.clusters or grown[alert.partition])
                    for alert in self._waiting
                ]
                stored = [alerts.add(connection, alert) for alert in named]
            self.raised += stored
            self._waiting.clear()

    def _read(self) -> None:
        """The one connection that an ordinary ingest costs. It reads small tables only."""
        with self.catalog.read() as connection:
            history = versions.history(connection)
            self.current, self.settings = history[-1], history[-1].config.monitor
            size = self.settings.large_cluster
            found, undated = days.read(connection, size), days.any_undated(connection, size)
            self.owes_webhook = bool(webhook.due(connection))
            self.alerted = set(connection.execute("SELECT partition, kind FROM alerts").fetchall())
            asked = (
                f"SELECT partition, max(duplicates) FROM inquiries WHERE version = {self.current.version} GROUP BY 1"
            )
            self.inquired: dict[date, int] = dict(connection.execute(asked).fetchall())
        if undated and self.settings.enabled:
            with self.catalog.write() as connection:
                days.date_clusters(connection, size)
                found = days.read(connection, size)
        self.days, self.feed = {day.partition: day for day in found}, Feed(found, history, self.touched)
        self.inquiry = Inquiry(self.storage, history)

    def spike(self, day: Day) -> None:
        baseline, recent = self.feed.before(day)
        if not baseline or day.documents < FEWEST_DOCUMENTS or day.duplicates < _FEWEST_DUPLICATES:
            return
        alert = _alert(SPIKE, day, day.duplicates, _range(day, baseline, self.current))
        if not alert or day.duplicates < _GROWTH * self.inquired.get(day.partition, 0):
            return
        alert = self.inquiry.explained(dataclasses.replace(alert, layers=_layers(day, baseline)), recent)
        if alert and alert.cause == "change" and self.settings.auto_rollback:
            # An accepted change would go with the rollback.
            later = [change for change in recent if change.version > (alert.version or 0)]
            if not any(map(is_accepted, later)) and self._rolled_back(alert):
                return
        if recent:
            with self.catalog.write() as connection:
                asked = [day.partition, self.current.version, day.duplicates]
                connection.execute("INSERT INTO inquiries VALUES (?, ?, ?)", asked)
        self._once(alert)

    def large_clusters(self, day: Day) -> None:
        if day.large_clusters < _FEWEST_CLUSTERS:
            return
        baseline, recent = self.feed.before(day)
        if not baseline or any(map(is_accepted, recent)):
            return
        shares = [(other.large_clusters, other.documents) for other in baseline]
        allowed = ordinary(shares, day.documents, self.settings.spike, _FEWEST_CLUSTERS)
        self._once(_alert(LARGE_CLUSTERS, day, day.large_clusters, allowed))

    def _once(self, alert: Alert | None) -> None:
        if alert and (alert.partition, alert.kind) not in self.alerted:
            self._waiting.append(alert)

    def _rolled_back(self, alert: Alert) -> bool:
        self.store()
        stored = []

        def also(connection: Connection, done: Reconfigured) -> None:
            outcome = dataclasses.replace(alert, rolled_back=True, restored=done.effect.restored)
            stored.append(alerts.add(connection, outcome))

        note = f"Rollback to version {alert.earlier_version} after the spike on {alert.partition}"
        try:
            Configuration(self.storage).rollback(alert.earlier_version, note=note, author="monitor", also=also)
        except DedupError as error:
            _log.warning(f"The monitor could not roll back. {error}")
            return False
        self.raised += stored
        self._read()
        return True


def _alert(kind: str, day: Day, count: int, allowed: Range) -> Alert | None:
    (_, usual, high), size = allowed, day.documents
    if (rate := count / size) < high:
        return None
    return Alert(partition=day.partition, kind=kind, documents=size, count=count, rate=rate, usual=usual, high=high)


def _range(day: Day, baseline: list[Day], current: Version) -> Range:
    shares = [(other.duplicates, other.documents) for other in baseline]
    return ordinary(shares, day.documents, current.config.monitor.spike, _FEWEST_DUPLICATES)


def _layers(day: Day, baseline: list[Day]) -> dict[str, list[float]]:
    typical = without_outliers([(other.duplicates, other.documents) for other in baseline])
    baseline = [other for other in baseline if (other.duplicates, other.documents) in typical]
    before = sum((other.layers for other in baseline), Counter[str]())
    total = sum(other.documents for other in baseline)
    return {name: [day.layers[name] / day.documents, before[name] / total] for name in before + day.layers}
