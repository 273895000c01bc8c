"""What launches runs: the clock, files in the inbox, and changes made to the store from elsewhere."""

import json
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import dagster as dg
import mmh3

from dedup import DedupError
from dedup.config import Config
from dedup.review import partitions
from dedup.sources import inbox
from dedup.store import inputs
from dedup.store.folder import Folder
from pipelines.assets import ingest
from pipelines.feed import FEED, Feed
from pipelines.jobs import daily, refresh_kept

ATTEMPTS = 3
_WORK = "dedup/work"
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
# A run whose machine died never finishes, and must not hold the feed up for good.
_PATIENCE = timedelta(hours=1)


@dg.schedule(
    job=daily,
    cron_schedule="30 0 * * *",
    execution_timezone=FEED.timezone,
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def every_day(context: dg.ScheduleEvaluationContext, feed: Feed) -> dg.RunRequest | dg.SkipReason:
    """Closes yesterday, even if it brought no files."""
    day = context.scheduled_execution_time.date() - timedelta(1)
    if _still_written(feed, inbox.files(feed.inbox_folder, day)):
        return dg.SkipReason(f"Files for {day} are still being written. The sensor takes them when they are whole.")
    return dg.RunRequest(partition_key=str(day))


@dg.sensor(job=daily, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def new_files(context: dg.SensorEvaluationContext, feed: Feed) -> dg.RunRequest | dg.SkipReason:
    """Runs the oldest day that has new, late or changed files. One at a time, since order decides the keepers."""
    if _busy(context.instance):
        return dg.SkipReason("A run is under way.")
    folder, days = Folder.at(feed.store), inbox.days(feed.inbox_folder)
    if not days:
        return dg.SkipReason(f"{feed.inbox_folder.absolute()} has no folder named YYYY-MM-DD.")
    if not folder.exists():
        folder.create(Config())
    made, _ = partitions.state(folder.catalog)
    # The cursor only saves reading every file on every tick. The store knows what it has taken.
    taken: dict[str, str] = json.loads(context.cursor or "{}")
    failed = []
    for day in days:
        try:
            files = inbox.files(feed.inbox_folder, day)
            if not files or taken.get(str(day)) == (signature := _signature(made, files)):
                continue
            if _still_written(feed, files):
                return dg.SkipReason(f"Files for {day} are still being written.")
            if not (request := _attempt(context.instance, f"{day} {signature} {feed.model_dump()}", day)):
                failed.append(str(day))
            elif inputs.uncommitted(folder.catalog, files, day):
                return request
            else:
                taken[str(day)] = signature
                context.update_cursor(json.dumps(taken))
        except (DedupError, OSError) as error:
            failed.append(f"{day} ({error})")
    return dg.SkipReason(f"Waiting for mended files: {', '.join(failed)}." if failed else "No new files.")


@dg.sensor(job=refresh_kept, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def store_changes(context: dg.SensorEvaluationContext, feed: Feed) -> dg.RunRequest | dg.SkipReason:
    """Keeps the Parquet files true after ingests, deletes, labels and rollbacks through any other interface."""
    folder = Folder.at(feed.store)
    if not folder.exists() or _busy(context.instance):
        return dg.SkipReason("There is no store yet, or a run is under way.")
    state = f"{partitions.state(folder.catalog)} {feed.kept}"
    if state != context.cursor and feed.kept_folder.stale(folder.catalog):
        return _attempt(context.instance, state) or dg.SkipReason("Refreshing has failed. See the last run.")
    context.update_cursor(state)
    return dg.SkipReason("The kept documents match the store.")


def _busy(instance: dg.DagsterInstance) -> bool:
    runs = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, created_after=datetime.now(UTC) - _PATIENCE))
    # A backfill is not a run of `daily`, so it is known by its assets.
    return any(
        run.job_name in (daily.name, refresh_kept.name) or ingest.keys & (run.asset_selection or set()) for run in runs
    )


def _attempt(instance: dg.DagsterInstance, work: str, day: date | None = None) -> dg.RunRequest | None:
    """A run for this work, unless it has had its attempts. They let a killed run be tried again."""
    tags = {_WORK: mmh3.hash_bytes(work.encode(errors="surrogateescape")).hex()}
    tried = instance.get_runs_count(dg.RunsFilter(tags=tags))
    # By tag, because Dagster refuses a partition_key from before the first day that it saw when it loaded this code.
    # The run loads it afresh, and then has that day.
    partition = {"dagster/partition": str(day)} if day else {}
    return dg.RunRequest(run_key=f"{tags[_WORK]}-{tried}", tags=tags | partition) if tried < ATTEMPTS else None


def _signature(store: str, files: list[Path]) -> str:
    stats = [(str(path), path.stat().st_size, path.stat().st_ctime_ns) for path in files]
    return mmh3.hash_bytes(ascii((store, stats)))[:8].hex()


def _still_written(feed: Feed, files: list[Path]) -> bool:
    # Copying tools set the modification time back, but cannot set the change time.
    return any(abs(time.time() - path.stat().st_ctime) < feed.settle_seconds for path in files)
