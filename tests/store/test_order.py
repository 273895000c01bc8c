"""Verdicts depend on arrival order and configuration, and on nothing else."""

import os
import random
import subprocess
import sys
from datetime import date
from itertools import pairwise

import polars as pl
import pytest

import dedup
from dedup.demo.feed import generate

QUIET = {"monitor.enabled": False}


def in_pieces(path, frame, cuts, settings=QUIET, **options):
    for start, stop in pairwise([0, *cuts, len(frame)]):
        dedup.Store(path, settings=settings).ingest(frame[start:stop], **options)
    return dedup.Store(path).documents()


def numbered(texts):
    return pl.DataFrame({"id": [str(n) for n in range(len(texts))], "text": texts, "date": date(2024, 1, 1)})


@pytest.mark.parametrize("seed", range(3))
def test_any_cut_into_batches_gives_the_verdicts_of_one_run(tmp_path, writer_of, seed):
    short = [" ".join(text.split()[:20]) for text in writer_of(seed).feed(100)]
    frame = numbered(writer_of(seed).feed(600) + short + generate(3, 100, seed)["text"].to_list())
    expected = dedup.run(frame)
    assert {"exact", "simhash", "minhash", "chunks"} <= set(expected["layer"])
    cuts = sorted(random.Random(seed).sample(range(len(frame)), 11))
    assert in_pieces(tmp_path, frame, cuts, QUIET | {"store.shards": seed + 1}).equals(expected)


def test_check_gives_the_verdict_that_ingest_then_does(store, write):
    frame = numbered(write.feed(300))
    store.ingest(frame[:288])
    checked = []
    for n in range(288, 300):
        checked.append(tuple(store.check(frame["text"][n])))
        store.ingest(frame[n])
    assert store.documents()[288:].select(dedup.Verdict._fields).rows() == checked


@pytest.mark.parametrize("seed", range(3))
def test_updates_in_one_call_end_as_they_would_one_by_one(tmp_path, writer_of, seed):
    chance = random.Random(seed)
    frame = numbered(writer_of(seed).feed(45)).with_columns(id=pl.Series([str(chance.randrange(9)) for _ in range(45)]))
    frame = frame.with_columns(date=pl.date_range(date(2024, 1, 1), date(2024, 2, 14), eager=True))
    together = in_pieces(tmp_path / "together", frame, [], update=True)
    cuts = sorted(chance.sample(range(45), 14))
    assert together.equals(in_pieces(tmp_path / "apart", frame, cuts, update=True))


def test_one_thread_in_separate_processes_gives_the_same_verdicts(tmp_path):
    frame = generate(2, 1500, 4)
    for n, day in enumerate(frame.partition_by("date")):
        day.write_parquet(tmp_path / f"{n}.parquet")
        command = [sys.executable, "-m", "dedup", "ingest", f"{n}.parquet"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"DEDUP_THREADS": "1"}, check=True)
    assert dedup.Store(tmp_path / "dedup-store").documents().equals(dedup.run(frame))


def test_similarity_does_not_chain(write):
    texts = [write.article()]
    for _ in range(12):
        texts.append(write.reprint(texts[-1], 4))
    found = dedup.run(texts, settings={"verify.guards": False})
    assert found["status"][1] == "duplicate"
    assert found["status"].to_list().count("kept") >= 3
    assert set(found["duplicate_of"].drop_nulls()) <= set(found.filter(status="kept")["id"])


def test_a_flood_of_copies_all_point_at_the_first(write):
    text = write.article()
    found = dedup.run([text] + [write.reprint(text) for _ in range(3000)] + [text] * 3000)
    assert found["duplicate_of"].to_list() == [None] + ["0"] * 6000
