"""What can be launched: a day, a rollback, and a refresh of the kept documents."""

import dagster as dg
from pydantic import Field

from pipelines.assets import ingest, kept_documents, kept_event
from pipelines.feed import Feed

daily = dg.define_asset_job("daily", [ingest, kept_documents], description="Ingest a day and write what it keeps.")


class Rollback(dg.Config):
    version: int | None = Field(None, description="The version to go back to. Default: the one before the current")
    expected: int | None = Field(None, description="Refuse unless this is the current version, so a re-run is safe")
    note: str = ""


@dg.op
def roll_back(context: dg.OpExecutionContext, config: Rollback, feed: Feed) -> None:
    with feed.opened(create=False) as store:
        done = store.config.rollback(config.version, note=config.note, expected=config.expected)
    context.add_output_metadata(
        {"version": done.version, "restored": done.effect.restored, "dropped": done.effect.dropped}
    )


@dg.op(ins={"after": dg.In(dg.Nothing)})
def rewrite_kept(context: dg.OpExecutionContext, feed: Feed) -> None:
    with feed.opened(create=False) as store:
        for day, rows in feed.kept_folder.refresh(store).items():
            context.log_event(kept_event(feed, day, rows))


@dg.job(description="Go back to an earlier configuration, and return what the later ones dropped.")
def rollback() -> None:
    rewrite_kept(roll_back())


@dg.job(description="Rewrite the days of kept documents that no longer match the store.")
def refresh_kept() -> None:
    rewrite_kept()
