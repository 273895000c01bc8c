"""The store's folder, and whose turn it is to write there. Light to import, for the commands that only query."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from dedup.config import Config
from dedup.disk import is_file
from dedup.errors import DedupError
from dedup.store import versions
from dedup.store.catalog import NAME, Catalog
from dedup.store.lock import locked

_OWN_NAMES = ("catalog.", "writer.lock", "generation", ".", "lost+found")


class Folder:
    def __init__(self, root: Path) -> None:
        self.root, self.catalog = root, Catalog(root)
        self.writer: int | None = None
        """The thread that holds the turn through this object."""

    @classmethod
    def at(cls, path: str | Path | None) -> Folder:
        # Unlike Path.expanduser, this takes a name such as ~backup, which is no user's, as it stands.
        name = os.path.expanduser(path or os.environ.get("DEDUP_STORE") or "dedup-store")  # noqa: PTH111
        return cls(Path(name).absolute())

    def existing(self) -> Folder:
        if not self.exists():
            raise DedupError(
                f"There is no store at {self.root}. Name one with --store, or make it with `dedup ingest`."
            )
        return self

    def exists(self) -> bool:
        return is_file(self.catalog.path)

    def create(self, config: Config) -> None:
        """Make an empty store, unless another process just has."""
        if "?" in str(self.root):
            raise DedupError(f"DuckDB cannot work in {self.root}, for the ? in its path. Name another folder.")
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            foreign = [path.name for path in self.root.iterdir() if not path.name.startswith(_OWN_NAMES)]
            if foreign and not self.exists():
                raise DedupError(
                    f"{self.root} holds {foreign[0]} but no {NAME}, so it is not a store. Name a new or empty folder."
                )
            with self.turn():
                if not self.exists():
                    scheme, author = versions.scheme_for(config, None), versions.this_user()
                    first = versions.Version(1, versions.now(), author, "The store was made", config, scheme, 1)
                    self.catalog.create(lambda connection: versions.add(connection, first))
        except OSError as error:
            raise DedupError(f"Cannot make a store at {self.root}: {error.strerror}. Name another folder.") from error

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Be the only writer. A thread that already is may ask again."""
        before, waiting = self.writer, f"Waiting for another writer to finish with {self.root}."
        nested = before == threading.get_ident()
        with nullcontext() if nested else locked(self.root / "writer.lock", waiting=waiting):
            self.writer = threading.get_ident()
            try:
                yield
            finally:
                self.writer = before if nested else None
