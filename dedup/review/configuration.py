"""Changing a store's configuration, previewing a change, and taking one back."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import numpy as np

from dedup.config import Config
from dedup.errors import DedupError
from dedup.parallel import Progress, no_progress
from dedup.results import Effect, Reconfigured
from dedup.review.effect import effect_of
from dedup.sources import parse_day
from dedup.store import replay, versions
from dedup.store.catalog import Connection, value
from dedup.store.draft import Draft
from dedup.store.record import AGAIN
from dedup.store.snapshot import Snapshot
from dedup.store.storage import Storage, engine_of, throwaway
from dedup.store.versions import Version
from dedup.text import weights
from dedup.verdict import KEPT

_SAMPLE_FOR_WEIGHTS = 50_000


class Configuration:
    """`expected` is the version that the caller last saw. If another has been added since, the call is refused."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def current(self) -> Version:
        with self._storage.catalog.read() as connection:
            return versions.current(connection)

    def history(self) -> list[Version]:
        """Oldest first."""
        with self._storage.catalog.read() as connection:
            return versions.history(connection)

    def version(self, number: int) -> Version:
        return versions.numbered(self.history(), number)

    def set(
        self,
        settings: Mapping[str, Any],
        *,
        note: str = "",
        author: str | None = None,
        since: str | date | None = None,
        accept_rise: bool = False,
        expected: int | None = None,
        progress: Progress = no_progress,
    ) -> Reconfigured:
        """Add a version. It judges what arrives next, and again what is stored from the day `since` on, or "all"."""
        with self._storage.drafting() as draft:
            with self._storage.catalog.read() as connection:
                old, start = versions.current(connection), _first_entry(connection, draft.start, since)
            _refuse_if_moved(old, expected)
            config = old.config.changed(settings)
            if config == old.config and not start:
                return Reconfigured(old.version, {}, effect_of(draft))
            new = dataclasses.replace(_following(old, config, draft, author), note=note, accept_rise=accept_rise)
            return self._commit(draft, old, new, start, "config", progress)

    def preview(
        self, settings: Mapping[str, Any], *, since: str | date | None = None, progress: Progress = no_progress
    ) -> Effect:
        """What the settings would have done from the day `since` on, by default to the last three. Changes nothing."""
        with self._storage.catalog.read() as connection:
            newest = "SELECT DISTINCT partition FROM counts ORDER BY 1 DESC LIMIT 3"
            old, state = versions.current(connection), self._storage.snapshot_in(connection)
            since = since or value(connection, f"SELECT min(partition) FROM ({newest})")
            start = _first_entry(connection, state, since)
        with throwaway(state) as draft:
            _reconfigure(draft, _following(old, old.config.changed(settings), draft, None), start, progress)
            return effect_of(draft)

    def rollback(
        self,
        version: int | None = None,
        *,
        note: str = "",
        author: str | None = None,
        expected: int | None = None,
        progress: Progress = no_progress,
        also: Callable[[Connection, Reconfigured], object] | None = None,
    ) -> Reconfigured:
        """Go back to a version, by default the one before this, and judge again what the later ones judged.

        `also` writes to the catalog in the same transaction.
        """
        with self._storage.drafting() as draft:
            history = self.history()
            _refuse_if_moved(history[-1], expected)
            new, start = _going_back(history, version, draft, author)
            new = dataclasses.replace(new, note=note or new.note)
            return self._commit(draft, history[-1], new, start, "rollback", progress, also)

    def preview_rollback(self, version: int | None = None, *, progress: Progress = no_progress) -> Effect:
        with self._storage.catalog.read() as connection:
            history, state = versions.history(connection), self._storage.snapshot_in(connection)
        with throwaway(state) as draft:
            _reconfigure(draft, *_going_back(history, version, draft, None), progress)
            return effect_of(draft)

    def fit_weights(self, *, author: str | None = None, progress: Progress = no_progress) -> Reconfigured:
        """Count document frequencies in a sample of the kept texts, and freeze them in a new version for TF-IDF."""
        state = self._storage.snapshot()
        numbers = np.unique(np.linspace(0, state.log.next - 1, _SAMPLE_FOR_WEIGHTS).astype(np.int64))[1:]
        records = state.log.records(numbers)
        texts = state.texts(numbers[(records["status"] == KEPT) & (state.until[numbers] == 0)])
        if not texts.sizes.any():
            raise DedupError("The store has no texts to count words in. Ingest some first.")
        note = f"TF-IDF weights from {len(texts):,} documents"
        return self.set({"hash.weights": weights.fit([texts])}, note=note, author=author, progress=progress)

    def _commit(
        self,
        draft: Draft,
        old: Version,
        new: Version,
        start: int | None,
        kind: str,
        progress: Progress,
        also: Callable[[Connection, Reconfigured], object] | None = None,
    ) -> Reconfigured:
        _reconfigure(draft, new, start, progress)
        result = Reconfigured(new.version, old.config.diff(new.config), effect_of(draft))

        def record(connection: Connection) -> None:
            versions.add(connection, new)
            if new.restores and new.config.semantic != old.config.semantic:
                connection.execute(f"DELETE FROM links WHERE version > {new.restores:d}")
            if also:
                also(connection, result)

        self._storage.commit(draft, kind, record)
        return result


def _first_entry(connection: Connection, state: Snapshot, since: str | date | None) -> int | None:
    if since is None:
        return None
    if since == "all":
        return 1
    sql = f"SELECT min(number) FROM verdicts WHERE retired IS NULL AND partition >= DATE '{parse_day(since)}'"
    start = value(connection, sql)
    # An orphan is judged again only if the event that orphaned it is replayed too.
    while start and state.log.records(np.array([start]))["event"][0] == AGAIN:
        start -= 1
    return start


def _refuse_if_moved(current: Version, expected: int | None) -> None:
    if expected not in (None, current.version):
        raise DedupError(
            f"The configuration is now at version {current.version}, by {current.author}, and no longer at {expected}. "
            "Nothing was changed. Look at that version first."
        )


def _following(old: Version, config: Config, draft: Draft, author: str | None) -> Version:
    scheme, author = versions.scheme_for(config, old), author or versions.this_user()
    return Version(old.version + 1, versions.now(), author, "", config, scheme, draft.start.log.next)


def _going_back(
    history: list[Version], number: int | None, draft: Draft, author: str | None
) -> tuple[Version, int | None]:
    """The version that restores an old one, and the first entry that was judged otherwise since."""
    old = history[-1]
    if old.version == (1 if number is None else number):
        raise DedupError(f"The store is at version {old.version} already. `dedup config history` lists the versions.")
    target = versions.numbered(history, old.version - 1 if number is None else number)
    config = target.config.model_copy(update={"store": old.config.store})
    new = dataclasses.replace(
        _following(old, config, draft, author),
        scheme=target.scheme,
        restores=target.version,
        note=f"Rollback to version {target.version}",
    )
    for later, stop in zip(history, [*(each.start for each in history[1:]), new.start], strict=True):
        withdrawn = later.version > target.version and not later.config.judges_like(config)
        if withdrawn and (start := _first_standing(draft.start, later.start)) < stop:
            return new, start
    return new, None


def _first_standing(state: Snapshot, number: int) -> int:
    for start, stop in sorted(state.voids.tolist()):
        number = stop if start <= number < stop else number
    return number


def _reconfigure(draft: Draft, new: Version, start: int | None, progress: Progress) -> None:
    draft.state.version = new.version
    replay.reconfigure(draft, engine_of(new), start or draft.state.log.next, progress)
