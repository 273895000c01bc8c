"""Did a change cause a spike, or the data? A run under the earlier version tells."""

import dataclasses
import functools

from dedup.review import days
from dedup.review.alerts import Alert
from dedup.review.baseline import is_accepted
from dedup.review.configuration import Configuration
from dedup.store.storage import Storage
from dedup.store.versions import Version


class Inquiry:
    """Serves one state of the store, and runs each earlier version once."""

    def __init__(self, storage: Storage, history: list[Version]) -> None:
        self._catalog, self._history = storage.catalog, history
        self._effect = functools.cache(Configuration(storage).preview_rollback)

    def explained(self, alert: Alert, recent: list[Version]) -> Alert | None:
        """The alert with its cause, given the recent changes, newest first. None if the rise was accepted."""
        if not recent:
            return alert
        accepted, suspects = [c for c in recent if is_accepted(c)], [c for c in recent if not is_accepted(c)]
        if not self._history[-1].config.store.texts:
            return None if accepted else dataclasses.replace(self._naming(alert, recent[0]), cause="unknown")
        rises = {c.version: self._rate(alert, c.version) - self._rate(alert, c.version - 1) for c in accepted}

        def unaccepted(version: int) -> float:
            return self._rate(alert, version) - sum(rise for v, rise in rises.items() if v <= version and rise > 0)

        if (rate := unaccepted(len(self._history))) < alert.high:
            return None
        for change in suspects:
            # A change that only tips a high day over the line is not its cause.
            if unaccepted(change.version - 1) < min(alert.high, (rate + alert.usual) / 2):
                return self._blaming(self._tried(alert, change), change)
        return self._tried(alert, recent[-1])

    def _rate(self, alert: Alert, version: int) -> float:
        if version == len(self._history):
            return alert.rate
        moved = self._effect(version).duplicates_by_partition.get(str(alert.partition), 0)
        return max(0, alert.count + moved) / alert.documents

    def _naming(self, alert: Alert, change: Version) -> Alert:
        changed = self._history[change.version - 2].config.diff(change.config)
        return dataclasses.replace(alert, version=change.version, changed={k: list(v) for k, v in changed.items()})

    def _tried(self, alert: Alert, change: Version) -> Alert:
        earlier = change.version - 1
        return dataclasses.replace(
            self._naming(alert, change), earlier_version=earlier, earlier_rate=self._rate(alert, earlier)
        )

    def _blaming(self, alert: Alert, change: Version) -> Alert:
        keepers = [example["match_id"] for example in self._effect(change.version - 1).examples]
        with self._catalog.read() as connection:
            clusters = days.grown(connection, [alert.partition], keepers)[alert.partition]
        return dataclasses.replace(alert, cause="change", clusters=clusters)
