"""The nightly pass by meaning, for installs with the `semantic` extra."""

import dataclasses

import dagster as dg

from pipelines.assets import GROUP, kept_event
from pipelines.feed import FEED, Feed


@dg.asset(deps=["cluster_statistics"], group_name=GROUP)
def semantic_matches(context: dg.AssetExecutionContext, feed: Feed) -> dg.MaterializeResult:
    """Embeds the kept documents that are new, and links or drops those that mean the same."""
    with feed.opened() as store:
        night = store.semantic()
        for day, rows in feed.kept_folder.refresh(store).items():
            context.log_event(kept_event(feed, day, rows))
    return dg.MaterializeResult(metadata=dataclasses.asdict(night))


every_night = dg.ScheduleDefinition(
    name="every_night",
    job=dg.define_asset_job("nightly", [semantic_matches]),
    cron_schedule="0 2 * * *",
    execution_timezone=FEED.timezone,
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
