"""What every interface calls: `run` for one job, and `Store` for a feed."""

import datetime
import functools
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from dedup import outputs, sources
from dedup.cluster import batches_on
from dedup.compiled import Array
from dedup.config import Config
from dedup.errors import DedupError
from dedup.parallel import Progress, no_progress
from dedup.results import Deleted, Explanation, Exported, Health, Ingested, Tally, Vacuumed
from dedup.review import explanation, monitor, statistics
from dedup.review.configuration import Configuration
from dedup.semantic import space
from dedup.sources import Reading, parse_day
from dedup.sources.batch import MAX_DOCUMENT_BYTES
from dedup.store import admission, events, export, inputs, one_shot, upkeep
from dedup.store.arrivals import day_number, day_of, id_records
from dedup.store.files import SCRATCH
from dedup.store.folder import Folder
from dedup.store.storage import Storage
from dedup.text.texts import Texts
from dedup.verdict import Verdict

if TYPE_CHECKING:
    from dedup.review.alerts import Alerts
    from dedup.review.labels import Labels
    from dedup.review.reports import Reports
    from dedup.semantic.nightly import Night

Day = str | datetime.date
Settings = Mapping[str, Any]


def run(
    source: Any, *, settings: Settings | None = None, kept: bool = False, scheduler: str | None = None, **reading: Any
) -> pl.DataFrame:
    """De-duplicate files, strings or a frame in one go. Returns a row for each input row, with its verdict.

    `reading` takes the fields of `Reading`: the columns `text`, `id`, `date` and `url`, and how to read files.
    """
    with one_shot.judged(source, _reading(reading), Config().changed(settings), scheduler, no_progress) as draft:
        return _frame(export.judged(draft.state.log, draft.verdicts, kept))


def run_to_file(
    source: Any,
    target: str | Path,
    *,
    settings: Settings | None = None,
    kept: bool = False,
    progress: Progress = no_progress,
    scheduler: str | None = None,
    **reading: Any,
) -> Tally:
    """`run`, for results that need not fit in memory."""
    files, config = sources.files(source), Config().changed(settings)
    outputs.check_target(target, files)
    if reading.get("skip_bad") and Path(reading["skip_bad"]).resolve() == Path(target).resolve():
        raise DedupError(f"{target} is the output, which would replace the rows set aside. Give --skip-bad another.")
    with one_shot.judged(source, _reading(reading), config, scheduler, progress) as draft:
        outputs.write(export.judged(draft.state.log, draft.verdicts, kept), target, files)
        return Tally(*draft.statuses.tolist())


class Store:
    """A folder that remembers a feed. Any number of threads and processes may use it; writers take turns.

    `settings` are those of a store that is made by this call. An existing one must have them already.
    """

    def __init__(
        self, path: str | Path | None = None, *, settings: Settings | None = None, create: bool = True
    ) -> None:
        folder = Folder.at(path)
        if create and not folder.exists():
            folder.create(Config().changed(settings))
        self.storage = Storage(folder.existing())
        self.path, self.config = folder.root, Configuration(self.storage)
        if settings and (other := (own := self.config.current().config).diff(own.changed(settings))):
            raise DedupError(f"{self.path} has another {next(iter(other))} already. Change it with `dedup config set`.")

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the mapped files. Every call commits by itself, so nothing depends on this."""
        self.storage.forget()

    def ingest(
        self,
        source: Any,
        partition: Day | None = None,
        *,
        update: bool = False,
        replace: bool = False,
        skip_committed: bool = False,
        progress: Progress = no_progress,
        scheduler: str | None = None,
        **reading: Any,
    ) -> Ingested:
        """Judge and store documents, in one commit. Their partition is the one given, else their date, else today.

        `update` takes every changed text as an update, even a stale or unrelated one. `replace` deletes the
        partition's documents that the source lacks. `skip_committed` passes over files that it has taken before.
        """
        began, day, how = time.perf_counter(), parse_day(partition) if partition else None, _reading(reading)
        seen: list[Array] | None = [] if replace else None
        if replace:
            events.refuse_unsafe_replace(sources.files(source), how)
        with self.storage.folder.turn():
            with self.storage.drafting() as draft:
                taken = {}
                if skip_committed and (files := sources.files(source)):
                    taken = inputs.checksums(files) if replace else inputs.uncommitted(self.storage.catalog, files, day)
                    source = source if replace else inputs.narrowed(source, taken)
                with batches_on(scheduler, self.path / SCRATCH, source, how, progress) as batches:
                    kinds = events.ingest(draft, batches, day, update, seen).tolist()
                deleted = events.delete_unseen(draft, self.storage.catalog, day, seen) if seen else 0
                remember = functools.partial(inputs.remember, checksums=taken, partition=day, only=replace)
                change = self.storage.commit(draft, "ingest", remember)
            days = sorted(map(day_of, draft.partitions))
            alerts = monitor.watch(self.storage, days)
        new, updated, edited = kinds[: admission.SEEN_LATER]
        unchanged, stale = kinds[admission.SEEN_LATER] + kinds[admission.UNCHANGED], kinds[admission.STALE]
        kept, duplicates, empty = draft.statuses.tolist()
        counts = sum(kinds), new, updated, edited, unchanged, stale, deleted, kept, duplicates, empty
        return Ingested(change, *counts, days, time.perf_counter() - began, draft.watch.seconds, alerts)

    def delete(self, ids: Iterable[Any]) -> Deleted:
        """Delete documents in one commit. A keeper's duplicates are judged again, so no content goes with it."""
        with self.storage.drafting() as draft:
            deleted, unknown = events.delete(draft, id_records(ids), events.deletion_day(self.storage.catalog))
            return Deleted(self.storage.commit(draft, "delete"), deleted, unknown, draft.verdicts.count)

    def check(self, text: str | None) -> Verdict:
        """The verdict that a text would get now. Stores nothing."""
        if not isinstance(text, str | None):
            raise DedupError(f"check takes one text, not a {type(text).__name__}. Call it once for each.")
        texts = Texts.from_strings([text or ""])
        if texts.sizes[0] > MAX_DOCUMENT_BYTES:
            raise DedupError(f"The text is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Split it into several.")
        return self.storage.snapshot().check(texts)

    def explain(self, id: str) -> Explanation:
        return explanation.explain(self.storage, id)

    def documents(
        self, *, kept: bool = False, partition: Day | None = None, ids: Iterable[str] | None = None
    ) -> pl.DataFrame:
        """The current documents with their verdicts, in order of arrival."""
        with export.documents(self.storage, kept, parse_day(partition) if partition else None, ids) as (tables, _):
            return _frame(tables)

    def changes(self, since: int = 0) -> pl.DataFrame:
        """What to `remove` from and `add` to a copy of the kept documents that was right at the change `since`."""
        with export.changes(self.storage, since) as (tables, _):
            return _frame(tables)

    def export(
        self, target: str | Path, *, kept: bool = False, partition: Day | None = None, since: int | None = None
    ) -> Exported:
        """Write `documents`, or with `since` the `changes`, to a file of any size. The suffix gives the format."""
        outputs.check_target(target)
        if (real := Path(target).resolve()).is_relative_to(self.path.resolve()) and Path(target).is_symlink():
            raise DedupError(f"{target} is a link to {real}, which is the store's own. Name another file to write.")
        if since is not None and partition:
            raise DedupError("The change feed covers every partition. Leave out --partition or --since.")
        day = parse_day(partition) if partition else None
        rows = export.documents(self.storage, kept, day) if since is None else export.changes(self.storage, since)
        with rows as (tables, change):
            return Exported(outputs.write(tables, target), change)

    def stats(self) -> dict[str, Any]:
        return statistics.stats(self.storage.catalog)

    def query(self, sql: str, parameters: Any = None) -> pl.DataFrame:
        """Read the catalog's tables, without locking a writer out for longer than the query takes."""
        with self.storage.catalog.read() as connection:
            return connection.sql(sql, params=parameters).pl()

    def verify(self, progress: Progress = no_progress) -> Health:
        """Check the catalog, files and index against each other, and rebuild a damaged index."""
        return upkeep.verify(self.storage, progress)

    def vacuum(self, *, archive_after: int | None = None, progress: Progress = no_progress) -> Vacuumed:
        """Erase deleted texts for good and merge the index. Compress what is more than `archive_after` days old."""
        before = None if archive_after is None else day_number(datetime.date.today()) - archive_after
        done = upkeep.vacuum(self.storage, before, progress)
        space.vacuum(self.storage)
        return done

    def backup(self, target: str | Path) -> None:
        """Copy the store to a new folder, which is then a store itself. Writers wait meanwhile."""
        upkeep.backup(self.storage, Path(target))

    def semantic(self, progress: Progress = no_progress) -> "Night":  # noqa: UP037 (for `inspect.signature`)
        """Embed the kept documents that are new, and link or drop those that mean the same."""
        from dedup.semantic import nightly

        return nightly.run(self.storage, progress)

    @functools.cached_property
    def alerts(self) -> Alerts:
        from dedup.review.alerts import Alerts

        return Alerts(self.storage)

    @functools.cached_property
    def labels(self) -> Labels:
        from dedup.review.labels import Labels

        return Labels(self.storage)

    @functools.cached_property
    def reports(self) -> Reports:
        from dedup.review.reports import Reports

        return Reports(self.storage)


def _reading(options: dict[str, Any]) -> Reading:
    if options.get("skip_bad"):
        options["skip_bad"] = Path(options["skip_bad"])
    return Reading(**options)


def _frame(tables: Iterator[pa.Table]) -> pl.DataFrame:
    return pl.DataFrame(pa.concat_tables(tables))
