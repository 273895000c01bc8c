"""A day's way through the store, and out to Parquet."""

import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any

import dagster as dg

from dedup.results import Ingested
from dedup.review import partitions
from dedup.sources import inbox
from pipelines.feed import FEED, Feed


def daily_partitions(feed: Feed) -> dg.DailyPartitionsDefinition:
    """From the feed's first day to its last, or at least from last month to tomorrow, which is today somewhere."""
    today = datetime.now(UTC).date()
    days = [*inbox.days(feed.inbox_folder), *map(date.fromisoformat, feed.kept_folder.days())]
    days += [today - timedelta(31), today + timedelta(1)]
    return dg.DailyPartitionsDefinition(start_date=str(min(days)), end_offset=(max(days) - today).days + 1)


DAILY = daily_partitions(FEED)
GROUP = "dedup"
# The first to arrive is the keeper, so a backfill is one run that takes its days in order.
_OLDEST_FIRST = dg.BackfillPolicy.single_run()
_STAGES = [
    dg.AssetSpec("documents", description="The day's files, read into the store."),
    dg.AssetSpec("fingerprints", deps=["documents"], description="Content hashes, SimHash, MinHash and key n-grams."),
    dg.AssetSpec("exact_duplicates", deps=["fingerprints"], description="Documents with a keeper's very content."),
    dg.AssetSpec("near_duplicates", deps=["exact_duplicates"], description="Edited copies and excerpts, verified."),
    dg.AssetSpec("cluster_statistics", deps=["near_duplicates"], description="Keepers with their duplicates."),
]


@dg.multi_asset(
    specs=_STAGES,
    check_specs=[
        dg.AssetCheckSpec("no_alerts", asset="cluster_statistics", description="No alert is open for the day.")
    ],
    partitions_def=DAILY,
    backfill_policy=_OLDEST_FIRST,
    group_name=GROUP,
)
def ingest(context: dg.AssetExecutionContext, feed: Feed) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    """The stages of a day commit together. Files that are committed already are skipped."""
    days = [date.fromisoformat(key) for key in context.partition_keys]
    with feed.opened() as store:
        for day in days:
            done = feed.ingest(store, day, context.run.run_id)
            for asset, metadata in _metadata(partitions.summary(store.storage.catalog, day), done).items():
                context.add_asset_metadata(metadata, asset, str(day))
        alerts = [alert for alert in store.alerts.all() if alert.partition in days and not alert.acknowledged]
    for stage in _STAGES:
        yield dg.MaterializeResult(asset_key=stage.key)
    yield dg.AssetCheckResult(
        passed=not alerts,
        description="\n".join(alert.message for alert in alerts) or None,
        metadata={"alerts": len(alerts), "rolled_back": any(alert.rolled_back for alert in alerts)},
    )


def _metadata(day: partitions.Summary, done: Ingested | None) -> dict[str, dict[str, Any]]:
    """The day's totals, and the rows and time of this run."""

    def stage(count: int, *timed: str, **more: Any) -> dict[str, Any]:
        seconds = sum(done.stages.get(name, 0) for name in timed) if done else 0
        return {"dagster/partition_row_count": count, "seconds": round(float(seconds), 3), **more}

    taken = {name: getattr(done, name, 0) for name in ("rows", "new", "updated", "edited", "unchanged", "stale")}
    near = {layer: count for layer, count in day.duplicates.items() if layer != "exact"}
    return {
        "documents": stage(day.documents, "read", "write", empty=day.empty, **taken),
        "fingerprints": stage(day.fingerprints, "fingerprint"),
        "exact_duplicates": stage(day.duplicates.get("exact", 0), "search"),
        "near_duplicates": stage(sum(near.values()), "verify", **near),
        "cluster_statistics": stage(
            day.clusters,
            "commit",
            large_clusters=day.large_clusters,
            largest_cluster=day.largest_cluster,
            duplicate_rate=sum(day.duplicates.values()) / (day.documents or 1),
            config_version=day.config_version,
        ),
    }


@dg.asset(
    deps=["cluster_statistics"],
    partitions_def=DAILY,
    backfill_policy=_OLDEST_FIRST,
    group_name=GROUP,
    kinds={"parquet"},
)
def kept_documents(context: dg.AssetExecutionContext, feed: Feed) -> dg.MaterializeResult:
    """The day's kept documents as Parquet. Other days that an update or a rollback has changed are rewritten too."""
    began, own = time.perf_counter(), context.partition_keys
    with feed.opened() as store:
        written = feed.kept_folder.refresh(store)
        seconds, kept = round(time.perf_counter() - began, 3), partitions.kept_counts(store.storage.catalog)
    for day in own:
        context.add_asset_metadata(kept_metadata(feed, day, kept.get(day, 0)) | {"seconds": seconds}, partition_key=day)
    for day in sorted(written.keys() - own):
        context.log_event(kept_event(feed, day, written[day]))
    return dg.MaterializeResult()


def kept_metadata(feed: Feed, day: str, rows: int) -> dict[str, Any]:
    path = {"path": dg.MetadataValue.path(feed.kept_folder.file(day).absolute())} if rows else {}
    return {"dagster/partition_row_count": rows, **path}


def kept_event(feed: Feed, day: str, rows: int) -> dg.AssetMaterialization:
    return dg.AssetMaterialization("kept_documents", partition=day, metadata=kept_metadata(feed, day, rows))
