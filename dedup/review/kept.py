"""A folder with one Parquet file of kept documents for each day, which follows the store."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from dedup.errors import DedupError, writing_to
from dedup.review import partitions
from dedup.store.catalog import Catalog
from dedup.store.files import sync
from dedup.store.lock import locked

if TYPE_CHECKING:
    from dedup.api import Store


class KeptFolder:
    """A manifest names the files that are ours, each with the digest of what it holds. No other file is touched."""

    def __init__(self, root: Path) -> None:
        self.root, self._manifest = root, root / ".manifest"

    def file(self, day: str) -> Path:
        return self.root / f"{day}.parquet"

    def days(self) -> dict[str, str]:
        return json.loads(self._manifest.read_bytes()) if self._manifest.exists() else {}

    def stale(self, catalog: Catalog) -> list[str]:
        """The days whose file is missing, out of date or no longer wanted."""
        return self._stale(partitions.kept_digests(catalog)[1])

    def refresh(self, store: Store) -> dict[str, int]:
        """Rewrite the stale days, and return how many rows each has now. A day without any has no file."""
        with writing_to(self.root, "Name another folder."):
            self.root.mkdir(parents=True, exist_ok=True)
            with locked(self.root / ".lock"):
                return self._refresh(store)

    def _refresh(self, store: Store) -> dict[str, int]:
        # What a killed run left half-written may hold a text that has since been deleted.
        for leftover in self.root.glob(".????-??-??.parquet.*.tmp"):
            leftover.unlink()
        change, wanted = partitions.kept_digests(store.storage.catalog)
        rows, known = dict.fromkeys(self._stale(wanted), 0), self.days()
        if foreign := [day for day in rows if day not in known and self.file(day).exists()]:
            raise DedupError(
                f"{self.file(foreign[0])} was not written by this pipeline. Name another folder, or move it."
            )
        known |= dict.fromkeys(rows, "")
        self._save(known)
        for day in rows:
            if day in wanted:
                done = store.export(self.file(day), kept=True, partition=day)
                # If a writer got in between, the digest may not be this file's, so the day stays stale.
                rows[day], known[day] = done.rows, wanted[day] if done.change == change else ""
            else:
                self.file(day).unlink(missing_ok=True)
                del known[day]
        self._save(known)
        return rows

    def _stale(self, wanted: dict[str, str]) -> list[str]:
        known = self.days()
        return sorted(day for day in known | wanted if known.get(day) != wanted.get(day) or not self.file(day).exists())

    def _save(self, days: dict[str, str]) -> None:
        draft = self._manifest.with_suffix(".new")
        draft.write_text(json.dumps(days))
        sync(draft)
        draft.replace(self._manifest)
