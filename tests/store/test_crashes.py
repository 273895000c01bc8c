"""Writers that are killed, run out of disk, or meet each other. DEDUP_TEST_EFFORT=20 makes it 20 times as thorough."""

import os
import random
import resource
import runpy
import shutil
import subprocess
import sys
import threading
import time
from datetime import date
from pathlib import Path

import pytest

import dedup
from dedup import DedupError
from dedup.demo.feed import generate
from dedup.results import Health

EFFORT = int(os.environ.get("DEDUP_TEST_EFFORT", "1"))
SCRIPT = Path(__file__).with_name("jobs.py")
JOBS = runpy.run_path(str(SCRIPT))["JOBS"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, feed = tmp_path_factory.mktemp("crashes"), generate(4, 600, 3, start=date(2024, 1, 1))
    feed.write_parquet(folder / "feed.parquet")
    store = dedup.Store(folder / "original", settings={"monitor.enabled": False})
    store.ingest(feed[:600])
    store.config.set({"verify.guards": False})
    store.ingest(feed[600:1200])
    store.delete(feed["id"][1:99:2])
    return store


def copy_of(store, name):
    shutil.rmtree(store.path.with_name(name), ignore_errors=True)
    return dedup.Store(shutil.copytree(store.path, store.path.with_name(name)))


def outcome(job, original):
    JOBS[job](undisturbed := copy_of(original, "undisturbed"))
    return undisturbed.documents()


def assert_recovers(store, job, before, after):
    assert any(map(store.documents().equals, (before, after)))
    assert store.verify() == Health([], [])
    JOBS[job](store)
    store.ingest([])
    assert store.documents().equals(after)
    on_disk = {str(path.relative_to(store.path)) for path in store.path.glob("*/*")}
    assert on_disk == set(store.query("SELECT name FROM files")["name"])
    assert not list(store.path.glob("catalog.new*"))


@pytest.mark.parametrize("job", JOBS)
def test_a_killed_writer_leaves_the_store_as_before_or_as_after(original, job):
    before, after, chance = original.documents(), outcome(job, original), random.Random(job)
    for _ in range(2 * EFFORT):
        stores = [copy_of(original, name) for name in ("victim", "first", "second")]
        command = [sys.executable, SCRIPT, job, *(store.path for store in stores)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            time.sleep(chance.random() * float(writer.stdout.readline()))
            writer.kill()
        assert_recovers(stores[0], job, before, after)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("room", [1000, 700_000], ids=["no room for files", "no room for the catalog"])
def test_a_full_disk_is_one_error_and_loses_nothing(original, job, room):
    before, after, store = original.documents(), outcome(job, original), copy_of(original, "victim")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        JOBS[job](store)
        assert room > 1000
    except DedupError as error:
        assert "space" in str(error)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert_recovers(store, job, before, after)


WRITER = """
import sys, time, dedup
store, name, stop, n = dedup.Store(sys.argv[1]), sys.argv[2], float(sys.argv[3]), 0
while n < 3 or time.time() < stop:
    store.ingest([{"id": f"{name}{n}-{copy}", "text": f"round {n} of {name}"} for copy in range(10)])
    if n % 3 == 2:
        store.delete([f"{name}{n - 1}-{copy}" for copy in range(10)])
        store.vacuum()
    n += 1
print(10 * (n - n // 3))
"""
READER = """
import sys, time, dedup
store, stop, n = dedup.Store(sys.argv[1]), float(sys.argv[3]), 0
while n < 3 or time.time() < stop:
    documents, stats = store.documents(), store.stats()
    assert len(documents) == 10 * documents["duplicate_of"].null_count(), documents
    assert stats["documents"] == 10 * stats["clusters"], stats
    assert store.check("round 0 of a").duplicate_of in (None, "a0-0")
    n += 1
print(0)
"""


def test_two_writers_and_three_readers_see_only_whole_commits(store):
    stop = str(time.time() + 4 + 3 * EFFORT)
    scripts = {"a": WRITER, "b": WRITER, "x": READER, "y": READER, "z": READER}
    running = [
        subprocess.Popen([sys.executable, "-c", script, store.path, name, stop], stdout=subprocess.PIPE)
        for name, script in scripts.items()
    ]
    written = [process.communicate()[0] for process in running]
    assert [process.returncode for process in running] == [0] * 5
    assert store.stats()["documents"] == sum(map(int, written))
    assert store.verify() == Health([], [])


def test_a_second_writer_waits_and_says_so(store, caplog):
    second = threading.Thread(target=dedup.Store(store.path).ingest, args=(["some text"],))
    with store.storage.folder.turn():
        second.start()
        while "Waiting for another writer" not in caplog.text:
            assert second.is_alive()
            time.sleep(0.01)
        assert store.stats()["documents"] == 0
    second.join()
    assert store.check("some text").status == "duplicate"
