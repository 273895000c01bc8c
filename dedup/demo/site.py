"""The folder that a demo is built in: an inbox, a store, and the kept documents."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version
from pathlib import Path

import polars as pl

from dedup import outputs, sources
from dedup.demo.feed import generate
from dedup.errors import DedupError, writing_to
from dedup.sources import Reading, inbox
from dedup.store.files import checksum
from dedup.store.lock import locked


class Site:
    """A marker says that the folder is a demo's, and once it is built, from what. Nothing else is ever emptied."""

    def __init__(self, parent: Path, data: Path | None, reading: Reading) -> None:
        self.data, self.reading = data, reading
        files = sources.files(data) if data else []
        self.root = parent.expanduser().absolute() / (f"data-{data.stem}" if data else "synthetic")
        self.store, self._marker = self.root / "store", self.root / ".demo"
        self._recipe = repr((version("layered-dedup"), reading, [checksum(file) for file in files]))
        if any(file.resolve().is_relative_to(self.root.resolve()) for file in files):
            raise DedupError(f"{data} lies in the folder that this demo empties. Name another with --folder.")

    @property
    def built(self) -> bool:
        return self._marker.read_text("utf-8") == self._recipe and self.store.exists()

    def finish(self) -> None:
        self._marker.write_text(self._recipe, "utf-8")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with writing_to(self.root, "Name another --folder."):
            self.root.mkdir(parents=True, exist_ok=True)
            if not self._marker.exists() and any(self.root.iterdir()):
                raise DedupError(f"{self.root} holds files that no demo made. Name another place with --folder.")
            self._marker.touch()
        with locked(self._marker, waiting=f"Waiting for the other demo in {self.root} to stop."):
            yield

    def prepare(self) -> dict[str, object]:
        """Fill the inbox afresh, unless the demo is built already. Returns the pipeline's settings."""
        columns = self.root / "columns.json"
        if not self.built:
            self._marker.write_text("")
            for name in "inbox", "kept", "store", "store-dagster":
                shutil.rmtree(self.root / name, ignore_errors=True)
            columns.write_text(json.dumps(self._fill_inbox()))
        return {name: self.root / name for name in ("store", "inbox", "kept")} | json.loads(columns.read_bytes())

    def _fill_inbox(self) -> dict[str, str | None]:
        """Returns the columns as found in the whole file, since a single day's rows might suggest others."""
        for number, batch in enumerate(sources.read(self.data or generate(), self.reading)):
            if batch.days is None:
                raise DedupError(f"{self.data} has no date column. Name one with --date, or try `dedup run`.")
            rows = pl.DataFrame({"day": batch.days}).fill_null(date.today()).with_row_index()
            for day, places in rows.group_by("day").agg("index").iter_rows():
                folder = inbox.folder_of(self.root / "inbox", day)
                folder.mkdir(parents=True, exist_ok=True)
                outputs.write([batch.rows.take(places)], folder / f"part-{number}.parquet")
        if not (self.root / "inbox").exists():
            raise DedupError(f"{self.data} has no rows. Name another file, or leave out --data.")
        return {"text": batch.text_column, "id": batch.id_column or "none", "url": self.reading.url}
