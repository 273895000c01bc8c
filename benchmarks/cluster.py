"""The same ingest in one process and on a local Dask cluster: the coordinator's share, and the bytes moved.

python benchmarks/cluster.py FOLDER [--workers 2] [--shards 4]
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client
from distributed.deploy.subprocess import SubprocessCluster

import dedup

VERDICTS = "FROM documents ORDER BY origin"


class Moved(logging.Handler):
    bytes = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.bytes = getattr(record, "moved", self.bytes)


@contextmanager
def local_cluster(workers: int) -> Iterator[Client]:
    """The scheduler has a process of its own, so that its time is not taken for the coordinator's."""
    local = SubprocessCluster(
        "127.0.0.1", n_workers=workers, threads_per_worker=1, dashboard_address=None, silence_logs=logging.ERROR
    )
    with local, Client(local) as client:
        client.wait_for_workers(workers)
        yield client


def cpu_seconds(client: Client) -> dict[str, float]:
    return {
        "workers": sum(client.run(time.process_time).values()),
        "scheduler": client.run_on_scheduler(lambda: time.process_time()),
        "coordinator": time.process_time(),
        "its serial thread": time.thread_time(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--shards", type=int, default=4)
    options = parser.parse_args()
    files, log = sorted(options.folder.glob("*.parquet")), logging.getLogger("dedup")
    log.setLevel(logging.DEBUG)
    log.addHandler(moved := Moved())
    with tempfile.TemporaryDirectory() as folder, local_cluster(options.workers) as client:
        address = client.scheduler.address
        warm, alone, spread = (
            dedup.Store(Path(folder, name), settings={"store.shards": options.shards}) for name in "abc"
        )
        warm.ingest(files[:2], scheduler=address)
        single = alone.ingest(files)
        before = cpu_seconds(client)
        done = spread.ingest(files, scheduler=address)
        spent = {name: seconds - before[name] for name, seconds in cpu_seconds(client).items()}
        same = spread.query(VERDICTS).equals(alone.query(VERDICTS))
    total = spent["workers"] + spent["scheduler"] + spent["coordinator"]
    print(f"{done.rows:,} documents: {single.seconds:.1f} s alone, {done.seconds:.1f} s on the cluster; same: {same}")
    for name, seconds in spent.items():
        print(f"{name}: {seconds:.1f} CPU seconds, {seconds / total:.1%}")
    print(f"moved: {moved.bytes / done.rows:,.0f} bytes a document")


if __name__ == "__main__":
    main()
