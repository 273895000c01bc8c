"""The one resource: where a feed's files are, and how to read them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, Self

import dagster as dg
from pydantic import Field

import dedup
from dedup.results import Ingested
from dedup.review.kept import KeptFolder
from dedup.sources import inbox


class Feed(dg.ConfigurableResource):
    store: str = Field("dedup-store", description="The store's folder")
    inbox: str = Field("inbox", description="Holds a folder of files for each day, named YYYY-MM-DD")
    kept: str = Field("kept", description="Gets a Parquet file of kept documents for each day")
    text: str | None = Field(None, description="The text column, if its name is not a usual one")
    id: str | None = Field(None, description="The id column, or 'none' to have ids made")
    url: str | None = Field(None, description="The URL column, or 'none'")
    encoding: str | None = Field(None, description="The encoding of text files that are not UTF-8")
    skip_bad: str | None = Field(None, description="A folder to set broken rows aside in; without it they fail the run")
    update: bool = Field(False, description="Take every changed text as an update, even a stale or unrelated one")
    scheduler: str | None = Field(None, description="The address of a Dask cluster to work on")
    settle_seconds: float = Field(10, description="How long a day's files must rest before the sensor takes them")
    timezone: str = Field("UTC", description="The time zone of the schedules")

    @classmethod
    def from_environment(cls) -> Self:
        """Each field from DEDUP_ and its name in capitals."""
        given: dict[str, Any] = {name: os.environ.get(f"DEDUP_{name.upper()}") for name in cls.model_fields}
        return cls(**{name: value for name, value in given.items() if value})

    @property
    def inbox_folder(self) -> Path:
        return Path(self.inbox).expanduser()

    @property
    def kept_folder(self) -> KeptFolder:
        return KeptFolder(Path(self.kept).expanduser())

    @contextmanager
    def opened(self, create: bool = True) -> Iterator[dedup.Store]:
        """Bad input fails the step with its message, and is not retried."""
        try:
            with dedup.Store(self.store, create=create) as store:
                yield store
        except dedup.DedupError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    def ingest(self, store: dedup.Store, day: date, run_id: str) -> Ingested | None:
        """Commit the day's new and changed files, if it has any files."""
        if not inbox.files(self.inbox_folder, day):
            return None
        aside = None
        if self.skip_bad:
            aside = Path(self.skip_bad).expanduser() / f"{day}-{run_id}.jsonl"
            aside.parent.mkdir(parents=True, exist_ok=True)
        return store.ingest(
            inbox.folder_of(self.inbox_folder, day), day, skip_committed=True, update=self.update, skip_bad=aside,
            scheduler=self.scheduler, text=self.text, id=self.id, url=self.url, date="none", encoding=self.encoding,
        )  # fmt: skip


FEED = Feed.from_environment()
