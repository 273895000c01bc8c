import json
import shutil
import sys
from datetime import date, timedelta
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

import polars as pl
import pytest

import dedup
from dedup import cli

_WORDS = ["".join(Random(n).choices(ascii_lowercase, k=7)) for n in range(5000)]


class Feed:
    """Days of reports, with as many copies and changed-figure updates as a test asks for."""

    @staticmethod
    def date(day):
        return date(2026, 3, 1) + timedelta(day)

    @staticmethod
    def report(seed, figure=100):
        words = Random(seed).choices(_WORDS, k=90)
        return f"{' '.join(words[:45])} sold {figure} tonnes {' '.join(words[45:])}."

    def day(self, day, copies=10, updates=15, documents=100, piece="", stories=None):
        """Copy n repeats report n, or one of the first `stories`. Update n changes the figure of report n."""
        seeds = [f"{day}{piece}-{n}" for n in range(documents - copies - updates)]
        texts = {f"r{seed}": self.report(seed) for seed in seeds}
        texts |= {f"c{day}{piece}-{n}": self.report(seeds[n % (stories or len(seeds))]) for n in range(copies)}
        texts |= {f"u{day}{piece}-{n}": self.report(seeds[n % len(seeds)], 200 + n) for n in range(updates)}
        return pl.DataFrame({"id": list(texts), "text": list(texts.values()), "date": self.date(day)})

    def days(self, days, **mix):
        return pl.concat(self.day(day, **mix) for day in days)


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("DEDUP_WEBHOOK", raising=False)
    monkeypatch.setenv("DEDUP_STORE", str(tmp_path / "store"))


@pytest.fixture(scope="session")
def feed():
    return Feed()


@pytest.fixture(scope="session")
def _week(feed, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DEDUP_WEBHOOK", raising=False)
        store = dedup.Store(tmp_path_factory.mktemp("week"))
        assert store.ingest(feed.days(range(7))).alerts == []
    return store.path


@pytest.fixture
def store(_week, tmp_path):
    """After a steady week, days 0 to 6. Commands use it by default."""
    return dedup.Store(shutil.copytree(_week, tmp_path / "store"))


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dedup", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        return Ran(exit.value.code or 0, *capsys.readouterr())

    # `main` sets the logger up for a process of its own.
    log = cli.logging.getLogger("dedup")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", log.propagate)
    return run
