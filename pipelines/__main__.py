"""What `dedup up` and `dedup demo` start, with the feed's settings and DAGSTER_HOME in the environment."""

import os
import sys
from collections.abc import Sequence
from datetime import date
from itertools import groupby

import dagster as dg

from dedup import DedupError
from dedup.cli.terminal import say
from dedup.sources import inbox
from pipelines.definitions import defs
from pipelines.feed import FEED


def materialise(days: Sequence[date], instance: dg.DagsterInstance) -> None:
    """Run the daily job in this process, once for each stretch of consecutive days."""
    for _, stretch in groupby(enumerate(days), lambda each: each[1].toordinal() - each[0]):
        own = [day for _, day in stretch]
        say(f"Materialising {own[0]}" + f" to {own[-1]}" * (len(own) > 1))
        result = defs.resolve_job_def("daily").execute_in_process(
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=instance,
            tags={
                "dagster/asset_partition_range_start": str(own[0]),
                "dagster/asset_partition_range_end": str(own[-1]),
            },
            raise_on_error=False,
        )
        for event in result.get_step_failure_events():
            failure = event.step_failure_data
            if failure.user_failure_data:
                raise DedupError(failure.user_failure_data.description)
        if not result.success:
            raise RuntimeError("\n".join(str(e.step_failure_data.error) for e in result.get_step_failure_events()))
        for check in result.get_asset_check_evaluations():
            if not check.passed:
                say(f"Alert: {check.description}")


def serve(port: str, instance: dg.DagsterInstance) -> None:
    # The caller holds this instance's lock, so these died with an earlier one. They would block the queue for good.
    cut_short = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
    for run in instance.get_runs(dg.RunsFilter(statuses=cut_short)):
        instance.report_run_failed(run, "Dagster was stopped during this run.")
    where = ["--host", "127.0.0.1", "--port", port, "--module-name", "pipelines.definitions"]
    os.execv(sys.executable, [sys.executable, "-m", "dagster", "dev", *where])


def main(command: str, *arguments: str) -> None:
    instance, days = dg.DagsterInstance.get(), inbox.days(FEED.inbox_folder)
    if command == "serve":
        serve(arguments[0], instance)
    elif command == "demo":
        from dedup.demo import tour

        tour.play(FEED.store, days, lambda some: materialise(some, instance))
    elif days:
        materialise(days, instance)
    else:
        raise DedupError(f"{FEED.inbox} has no folder named YYYY-MM-DD. Put each day's files in one.")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except DedupError as error:
        say(f"Error: {error}")
        sys.exit(2)
