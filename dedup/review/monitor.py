"""The monitor. After an ingest it looks at each day that was touched, and takes back a change that caused a spike."""

import dataclasses
import functools
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import date

import polars as pl

from dedup.results import Reconfigured
from dedup.review import alerts, webhook
from dedup.review.alerts import LARGE_CLUSTERS, SPIKE, Alert
from dedup.review.baseline import FEWEST_DOCUMENTS, Day, Feed, Range, is_accepted, ordinary
from dedup.review.configuration import Configuration
from dedup.store import versions
from dedup.store.catalog import Connection, rows
from dedup.store.storage import Storage
from dedup.store.versions import Version

# An alert takes at least this many more than usual.
_FEWEST_DUPLICATES = 5
_FEWEST_CLUSTERS = 2
# A day that arrives in pieces is run under earlier versions again only once its duplicates have grown this much.
_GROWTH = 1.25


def watch(storage: Storage, days: Sequence[date]) -> list[Alert]:
    """The new alerts for these days. The caller holds the writer's turn. Never raises, since its commit stands."""
    raised: list[Alert] = []
    try:
        monitor = _Monitor(storage, days)
        for day in sorted(days) if monitor.settings.enabled else ():
            for look in monitor.spike, monitor.large_clusters:
                if day in monitor.days and (alert := look(monitor.days[day])):
                    raised.append(alert)
        webhook.deliver(storage.catalog, monitor.undelivered + raised)
    except Exception as error:
        logging.getLogger("dedup").warning(f"The documents are stored, but the monitor failed: {error}")
    return raised


def expected(storage: Storage) -> pl.DataFrame:
    """Each partition's `documents` and duplicate `rate`, and the range from `low` to `high` that is ordinary for it.

    The range is null until there are days to compare with. The rate leaves out what the semantic layer dropped.
    """
    with storage.catalog.read() as connection:
        history = versions.history(connection)
        days = _days(connection, history[-1])
    feed, table = Feed(days, history), []
    for day in days:
        baseline, recent = feed.before(day)
        known = baseline and not any(map(is_accepted, recent))
        low, usual, high = _range(day, baseline, history[-1]) if known else (None, None, None)
        table.append((day.partition, day.documents, day.duplicates / day.documents, low, high and min(high, 1), usual))
    schema = {"partition": pl.Date, "documents": pl.Int64} | dict.fromkeys(("rate", "low", "high", "usual"), pl.Float64)
    return pl.DataFrame(table, schema, orient="row")


class _Monitor:
    def __init__(self, storage: Storage, touched: Sequence[date]) -> None:
        self.storage, self.catalog, self.touched = storage, storage.catalog, set(touched)
        self.undelivered = self._read()

    def _read(self) -> list[Alert]:
        """The one read that an ordinary ingest costs. Returns the alerts that the webhook is still owed."""
        with self.catalog.read() as connection:
            self.history = versions.history(connection)
            self.current, self.settings = self.history[-1], self.history[-1].config.monitor
            size = self.settings.large_cluster
            grown = connection.execute(f"{_UNDATED.format(size=size)} LIMIT 1").fetchone() and self.settings.enabled
            days, undelivered = _days(connection, self.current), webhook.due(connection)
            self.alerted = set(connection.execute("SELECT partition, kind FROM alerts").fetchall())
            asked = (
                f"SELECT partition, max(duplicates) FROM inquiries WHERE version = {self.current.version} GROUP BY 1"
            )
            self.inquiries: dict[date, int] = dict(connection.execute(asked).fetchall())
        if grown:
            with self.catalog.write() as connection:
                connection.execute(_DATE_CLUSTERS.format(size=size, undated=_UNDATED.format(size=size)))
                days = _days(connection, self.current)
        self.days, self.feed = {day.partition: day for day in days}, Feed(days, self.history, self.touched)
        self._moves = functools.cache(
            lambda version: Configuration(self.storage).preview_rollback(version).duplicates_by_partition
        )
        return undelivered

    def spike(self, day: Day) -> Alert | None:
        baseline, recent = self.feed.before(day)
        if not baseline or day.documents < FEWEST_DOCUMENTS:
            return None
        _, usual, high = _range(day, baseline, self.current)
        rate, alerted = day.duplicates / day.documents, (day.partition, SPIKE) in self.alerted
        if rate < high or (alerted and not recent) or day.duplicates < _GROWTH * self.inquiries.get(day.partition, 0):
            return None
        alert: Alert | None = Alert(
            partition=day.partition, kind=SPIKE, documents=day.documents, count=day.duplicates,
            rate=rate, usual=usual, high=high, layers=_layers(day, baseline),
        )  # fmt: skip
        if alert and recent:
            alert = self._explained(alert, recent)
            with self.catalog.write() as connection:
                asked = [day.partition, self.current.version, day.duplicates]
                connection.execute("INSERT INTO inquiries VALUES (?, ?, ?)", asked)
        if not alert:
            return None
        # An accepted rise would go with the rollback.
        protected = any(is_accepted(change) and change.version > (alert.version or 0) for change in recent)
        if alert.cause == "change" and self.settings.auto_rollback and not protected:
            return self._roll_back(self._with_clusters(alert))
        return None if alerted else self._store(self._with_clusters(alert))

    def large_clusters(self, day: Day) -> Alert | None:
        if day.large_clusters < _FEWEST_CLUSTERS or (day.partition, LARGE_CLUSTERS) in self.alerted:
            return None
        baseline, recent = self.feed.before(day)
        if not baseline or any(map(is_accepted, recent)):
            return None
        shares = [(other.large_clusters, other.documents) for other in baseline]
        _, usual, high = ordinary(shares, day.documents, self.settings.spike, _FEWEST_CLUSTERS)
        if (rate := day.large_clusters / day.documents) < high:
            return None
        alert = Alert(
            partition=day.partition, kind=LARGE_CLUSTERS, documents=day.documents, count=day.large_clusters,
            rate=rate, usual=usual, high=high,
        )  # fmt: skip
        return self._store(self._with_clusters(alert))

    def _explained(self, alert: Alert, recent: list[Version]) -> Alert | None:
        """The alert with its cause, from runs under earlier versions. None if the rise was accepted."""

        def rate_under(version: int) -> float:
            moved = self._moves(version).get(str(alert.partition), 0) if version < self.current.version else 0
            return alert.rate + moved / alert.documents

        def naming(change: Version) -> Alert:
            changed = self.history[change.version - 2].config.diff(change.config)
            return dataclasses.replace(alert, version=change.version, changed={k: list(v) for k, v in changed.items()})

        def tried(change: Version) -> Alert:
            earlier = change.version - 1
            return dataclasses.replace(naming(change), earlier_version=earlier, earlier_rate=rate_under(earlier))

        accepted, suspects = [c for c in recent if is_accepted(c)], [c for c in recent if not is_accepted(c)]
        if not self.current.config.store.texts:
            return None if accepted else dataclasses.replace(naming(recent[0]), cause="unknown")
        rises = {c.version: max(0, rate_under(c.version) - rate_under(c.version - 1)) for c in accepted}
        rate = alert.rate - sum(rises.values())
        if rate < alert.high:
            return None
        for change in suspects:
            without = rate_under(change.version - 1) - sum(r for v, r in rises.items() if v < change.version)
            # A change that only tips a high day over the line is not its cause.
            if without < min(alert.high, (rate + alert.usual) / 2):
                return dataclasses.replace(tried(change), cause="change")
        return tried(recent[-1])

    def _roll_back(self, alert: Alert) -> Alert:
        stored = []

        def also(connection: Connection, done: Reconfigured) -> None:
            stored.append(
                alerts.add(connection, dataclasses.replace(alert, rolled_back=True, restored=done.effect.restored))
            )

        note = (
            f"Rollback to version {alert.earlier_version}: version {alert.version} caused a spike on {alert.partition}"
        )
        Configuration(self.storage).rollback(alert.earlier_version, note=note, author="monitor", also=also)
        self.undelivered = [other for other in self._read() if other.id in {old.id for old in self.undelivered}]
        return stored[0]

    def _with_clusters(self, alert: Alert) -> Alert:
        with self.catalog.read() as connection:
            return dataclasses.replace(alert, clusters=rows(connection, _GROWN.format(partition=alert.partition)))

    def _store(self, alert: Alert) -> Alert:
        with self.catalog.write() as connection:
            return alerts.add(connection, alert)


def _range(day: Day, baseline: list[Day], current: Version) -> Range:
    shares = [(other.duplicates, other.documents) for other in baseline]
    return ordinary(shares, day.documents, current.config.monitor.spike, _FEWEST_DUPLICATES)


def _layers(day: Day, baseline: list[Day]) -> dict[str, list[float]]:
    before = sum((Counter(other.layers) for other in baseline), Counter[str]())
    total = sum(other.documents for other in baseline)
    return {name: [day.layers.get(name, 0) / day.documents, before[name] / total] for name in {**before, **day.layers}}


def _days(connection: Connection, current: Version) -> list[Day]:
    size = current.config.monitor.large_cluster
    large = f"SELECT partition, count(*) FROM large_clusters SEMI JOIN clusters USING (keeper) WHERE size = {size:d}"
    clusters = dict(connection.execute(f"{large} GROUP BY 1").fetchall())
    judged: dict[date, Counter[int]] = {}
    layers: dict[date, Counter[str]] = {}
    counts = connection.execute("SELECT partition, version, layer, documents FROM counts ORDER BY ALL").fetchall()
    for day, version, layer, documents in counts:
        judged.setdefault(day, Counter())[version] += documents
        if layer not in (None, "semantic"):
            layers.setdefault(day, Counter())[layer] += documents
    return [
        Day(day, by.total(), sum(own.values()), by.most_common(1)[0][0], own, clusters.get(day, 0))
        for day, by in judged.items()
        for own in [dict(layers.get(day, {}))]
    ]


_UNDATED = """
    SELECT keeper FROM clusters
    WHERE size > {size:d} AND keeper NOT IN (SELECT keeper FROM large_clusters WHERE size = {size:d})
"""

# The keeper is a member too, so its duplicate number `size` is the one that makes a cluster large.
_DATE_CLUSTERS = """
    INSERT INTO large_clusters
    SELECT match, {size:d}, partition FROM verdicts
    WHERE retired IS NULL AND status = 'duplicate' AND match IN ({undated})
    QUALIFY row_number() OVER (PARTITION BY match ORDER BY partition) = {size:d}
"""

_GROWN = """
    SELECT c.id, c.size, count(*) AS added FROM verdicts v JOIN clusters c ON c.keeper = v.match
    WHERE v.retired IS NULL AND v.status = 'duplicate' AND v.partition = DATE '{partition}'
    GROUP BY c.keeper, c.id, c.size ORDER BY added DESC, c.keeper LIMIT 10
"""
