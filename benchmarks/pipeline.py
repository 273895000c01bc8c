"""What Dagster adds to a day's ingest: python benchmarks/pipeline.py CORPUS, where the corpus has a date column.

Each day goes into two stores in turn, once through `Store.ingest` and once through the `daily` job, which also
writes the kept documents and records the run in SQLite. "warm" is within a running process; "cold" starts one.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dedup
from dedup.demo.site import Site
from dedup.sources import Reading, inbox

INGEST = "import sys, dedup; dedup.Store(sys.argv[1]).ingest(sys.argv[2], sys.argv[3])"


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def main(corpus: Path, count: int, root: Path) -> None:
    site = Site(root, corpus, Reading())
    with site.claimed():
        os.environ |= {f"DEDUP_{name.upper()}": str(value) for name, value in site.prepare().items() if value}
    os.environ["DAGSTER_HOME"] = str(root)
    shutil.copy(Path(dedup.__file__).parents[1] / "pipelines" / "dagster.yaml", root)

    import dagster as dg

    from pipelines.definitions import defs

    job, instance, plain = defs.resolve_job_def("daily"), dg.DagsterInstance.get(), root / "plain"
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

    def start(*arguments: object) -> None:
        subprocess.run([sys.executable, *map(str, arguments)], cwd=root, check=True, capture_output=True)

    launch = "-m", "dagster", "job", "execute", "-m", "pipelines.definitions", "-j", "daily", "--tags"
    ways = {
        "warm": (
            lambda day: dedup.Store(plain).ingest(site.root / "inbox" / day, day),
            lambda day: job.execute_in_process(quiet, instance, partition_key=day),
        ),
        "cold": (
            lambda day: start("-c", INGEST, plain, site.root / "inbox" / day, day),
            lambda day: start(*launch, f'{{"dagster/partition": "{day}"}}'),
        ),
    }
    first, *days = map(str, inbox.days(site.root / "inbox"))
    for way in ways["warm"]:
        way(first)
    print(f"{'':6}{'days':>5}{'Python':>9}{'Dagster':>9}{'added':>9}{'at most':>9}   (median seconds a day)")
    for n, (name, pair) in enumerate(ways.items()):
        times = [[seconds(way, day) for way in pair] for day in days[n * count : (n + 1) * count]]
        added = [through - direct for direct, through in times]
        figures = [*map(statistics.median, [*zip(*times, strict=True), added]), max(added)]
        print(f"{name:6}{len(times):5}" + "".join(f"{figure:9.2f}" for figure in figures))
    assert dedup.Store(plain).documents().equals(dedup.Store(site.store).documents())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--days", type=int, default=10, help="days for each of the two measurements")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.corpus, options.days, Path(folder))
