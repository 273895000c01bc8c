import json
from datetime import date, timedelta

import dagster as dg
import polars as pl
import pytest

from pipelines.definitions import defs
from pipelines.feed import Feed


class Pipeline:
    """The real definitions on a feed in a folder. Days are counted from three weeks ago."""

    def __init__(self, root, instance):
        self.root, self.instance = root, instance
        self.settings = {name: str(root / name) for name in ("store", "inbox", "kept")} | {"settle_seconds": 0}
        self.first = date.today() - timedelta(21)

    @property
    def feed(self):
        return Feed(**self.settings)

    def day(self, number):
        return str(self.first + timedelta(number))

    def drop(self, number, name, rows):
        path = self.root / "inbox" / self.day(number) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(rows, dict):
            rows = "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in rows.items())
        rows.write_parquet(path) if isinstance(rows, pl.DataFrame) else path.write_text(rows)
        return path

    def run(self, job, **options):
        return defs.resolve_job_def(job).execute_in_process(
            instance=self.instance, resources={"feed": self.feed}, raise_on_error=False, **options
        )

    def materialise(self, first, last=None):
        ends = {"start": first, "end": first if last is None else last}
        return self.run("daily", tags={f"dagster/asset_partition_range_{end}": self.day(n) for end, n in ends.items()})

    def kept(self):
        files = sorted((self.root / "kept").glob("*.parquet"))
        return {file.stem: pl.read_parquet(file)["id"].to_list() for file in files}


@pytest.fixture
def pipeline(tmp_path):
    with dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}}) as instance:
        yield Pipeline(tmp_path, instance)


@pytest.fixture
def story():
    return (
        "The harbour authority said on Monday that the new container terminal would open in the spring, after two "
        "years of building work. The terminal adds 4 berths and a rail link to the inland depot, and is expected to "
        "shorten the wait for ships that now anchor outside the bay for days. Unions welcomed the news but asked for "
        "talks about night shifts, while residents of the old town renewed their complaints about lorries and noise."
    )
