"""Writers that are killed, run out of disk, or meet each other. $DEDUP_TEST_EFFORT=10 runs ten times as long."""

import multiprocessing
import os
import random
import resource
import shutil
import threading
import time

import pytest

import dedup
from dedup import DedupError
from dedup.demo.feed import generate
from dedup.results import Health

EFFORT = int(os.environ.get("DEDUP_TEST_EFFORT", "1"))
FEED = generate(4, 600, 3)
DAYS = FEED["date"].unique().sort()
JOBS = {
    "ingest": lambda store: store.ingest(FEED.filter(FEED["date"] >= DAYS[2])),
    "delete": lambda store: store.delete(FEED["id"][:900:2]),
    "vacuum": lambda store: store.vacuum(archive_after=0),
    "rollback": lambda store: store.config.rollback(1, expected=2) if store.config.current().version == 2 else None,
}


@pytest.fixture(scope="module")
def processes():
    """Children of a server that has the library imported start in a moment."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["dedup.api", "dedup.demo.feed", "pytest"])
    return context


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = dedup.Store(tmp_path_factory.mktemp("original"), settings={"monitor.enabled": False})
    store.ingest(FEED.filter(date=DAYS[0]))
    store.config.set({"verify.guards": False})
    store.ingest(FEED.filter(date=DAYS[1]))
    store.delete(FEED["id"][1:99:2])
    return store


def copy_of(store, path):
    shutil.rmtree(path, ignore_errors=True)
    return dedup.Store(shutil.copytree(store.path, path))


def assert_tidy(store):
    on_disk = {str(path.relative_to(store.path)) for path in store.path.glob("*/*")}
    assert on_disk == set(store.query("SELECT name FROM files")["name"])
    assert not list(store.path.glob("catalog.new*"))
