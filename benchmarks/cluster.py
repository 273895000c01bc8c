"""The same ingest in one process and on a local Dask cluster: the coordinator's share, and the bytes moved.

python benchmarks/cluster.py FOLDER [--workers 2] [--shards 4]
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

from distributed import Client, LocalCluster

import dedup

VERDICTS = "FROM documents ORDER BY origin"


class Moved(logging.Handler):
    bytes = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.bytes = getattr(record, "moved", self.bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--shards", type=int, default=4)
    options = parser.parse_args()
    files, log = sorted(options.folder.glob("*.parquet")), logging.getLogger("dedup")
    log.setLevel(logging.DEBUG)
    log.addHandler(moved := Moved())
    local = LocalCluster(n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with tempfile.TemporaryDirectory() as folder, local, Client(local) as client:
        warm, alone, spread = (
            dedup.Store(Path(folder, name), settings={"store.shards": options.shards}) for name in "abc"
        )
        warm.ingest(files[:2], scheduler=local.scheduler_address)
        single = alone.ingest(files)
        workers, coordinator, serial = (
            -sum(client.run(time.process_time).values()),
            time.process_time(),
            time.thread_time(),
        )
        done = spread.ingest(files, scheduler=local.scheduler_address)
        coordinator, serial = time.process_time() - coordinator, time.thread_time() - serial
        workers += sum(client.run(time.process_time).values())
        same = spread.query(VERDICTS).equals(alone.query(VERDICTS))
    total = coordinator + workers
    print(f"{done.rows:,} documents: {single.seconds:.1f} s alone, {done.seconds:.1f} s on the cluster; same: {same}")
    print(
        f"CPU seconds: workers {workers:.1f}, coordinator and scheduler {coordinator:.1f} ({coordinator / total:.0%})"
    )
    print(f"the coordinator's serial thread: {serial:.1f} s ({serial / total:.0%})")
    print(f"moved: {moved.bytes / done.rows:,.0f} bytes a document")


if __name__ == "__main__":
    main()
