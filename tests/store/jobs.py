"""What the crash tests run in other processes: `jobs.py JOB STORE COPY COPY`."""

import sys
import time

import polars as pl

import dedup


def feed(store):
    return pl.read_parquet(store.path.parent / "feed.parquet")


def rollback(store):
    if store.config.current().version == 2:
        store.config.rollback(1)


JOBS = {
    "ingest": lambda store: store.ingest(feed(store)[1200:]),
    "delete": lambda store: store.delete(feed(store)["id"][:900:2]),
    "vacuum": lambda store: store.vacuum(archive_after=0),
    "rollback": rollback,
}

if __name__ == "__main__":
    job, store, rehearsal = JOBS[sys.argv[1]], dedup.Store(sys.argv[2]), dedup.Store(sys.argv[3])
    # One rehearsal loads the kernels and another times the job, so that the kill falls in the work.
    job(rehearsal)
    began = time.perf_counter()
    job(dedup.Store(sys.argv[4]))
    print(time.perf_counter() - began, flush=True)
    job(store)
