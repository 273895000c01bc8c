"""Shards, and a real Dask cluster of two worker processes."""

import os
import signal

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

import dedup
from dedup import DedupError
from dedup.demo.feed import generate
from dedup.index.shards import shard_of
from dedup.index.table import Shape


def test_a_fifth_shard_takes_a_fifth_of_the_keys_and_moves_no_other():
    keys = np.random.default_rng(0).integers(0, 2**64, 100_000, np.uint64)
    before, after = shard_of(keys, Shape(), 4), shard_of(keys, Shape(), 5)
    assert set(after[before != after]) == {4}
    assert np.bincount(after) / len(keys) == pytest.approx([0.2] * 5, abs=0.03)


def test_adding_a_shard_rewrites_no_file(store, write):
    store.config.set({"store.shards": 4})
    store.ingest(texts := write.feed(200))
    verdicts, before = list(map(store.check, texts)), set(store.path.glob("index/*"))
    store.config.set({"store.shards": 5})
    assert [path.name.split("-")[1] for path in set(store.path.glob("index/*")) ^ before] == ["4"]
    assert list(map(store.check, texts)) == verdicts


def test_a_cluster_gives_one_process_s_verdicts_though_a_worker_dies_and_a_shard_is_added(store, tmp_path):
    days = generate(4, 2500, 2).partition_by("date")
    files = [tmp_path / f"{n}.parquet" for n in range(len(days))]
    for day, file in zip(days, files, strict=True):
        day.write_parquet(file)
    store.config.set({"store.shards": 4})
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local) as client:
        victims = [min(client.run(os.getpid).values())]

        def kill_one(done):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

        store.ingest(files[:3], scheduler=local.scheduler_address, progress=kill_one)
        store.config.set({"store.shards": 5})
        store.ingest(files[3], scheduler=local.scheduler_address)
        tasks = client.run_on_scheduler(lambda dask_scheduler: set(dask_scheduler.task_prefixes))
    assert not victims and {"read", "apply", "call"} <= {name.strip("_") for name in tasks}
    assert store.documents().equals(dedup.run(pl.concat(days)))
    assert not list(store.path.glob("scratch/*"))


def test_a_cluster_takes_updates_and_deletions_as_one_process_does(store, tmp_path):
    feed, alone = generate(2, 1500, 3), dedup.Store(tmp_path / "alone")
    changed = feed[::7].with_columns(pl.col("text") + " The figure rose to 12.", date=feed["date"].max())
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local:
        for own, scheduler in (store, local.scheduler_address), (alone, None):
            own.ingest(feed, scheduler=scheduler)
            own.delete(feed["id"][1::7].to_list())
            assert own.ingest(changed, scheduler=scheduler).updated == len(changed)
    assert store.documents().equals(alone.documents())
    assert store.verify().faults == []


def test_a_bad_scheduler_address_is_one_clear_error(store):
    with pytest.raises(DedupError, match="No Dask scheduler answers"):
        store.ingest(["some text"], scheduler="nonsense://127.0.0.1")
