"""A cluster's workers run the same functions as the thread pool, and keep no state.

So a worker that dies costs only its task, which Dask gives to another.
"""

import logging
import secrets
import shutil
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import distributed

from dedup import sources
from dedup.arrays import MAPPED
from dedup.cache import source_digest
from dedup.cluster.parcel import Parcel, pack, unpack
from dedup.errors import DedupError
from dedup.parallel import WORKERS, Progress
from dedup.sources import Batch, Reading
from dedup.sources.paths import format_of

_CONNECT_SECONDS = 10


@contextmanager
def connected(scheduler: str, folder: Path) -> Iterator["Cluster"]:
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DedupError(f"No Dask scheduler answers at {scheduler}: {error}. Check the address.") from error
    cluster = Cluster(client, folder.absolute() / f"cluster-{secrets.token_hex(4)}")
    token = WORKERS.set(cluster)
    try:
        cluster.prepare()
        yield cluster
        logging.getLogger("dedup").debug(
            "The cluster's tasks moved %d bytes.", cluster.moved, extra={"moved": cluster.moved}
        )
    except distributed.KilledWorker as error:
        raise DedupError("One task killed several Dask workers in turn. Give the workers more memory.") from error
    finally:
        WORKERS.reset(token)
        client.close()
        shutil.rmtree(cluster.folder, ignore_errors=True)


class Cluster:
    def __init__(self, client: distributed.Client, folder: Path) -> None:
        self.client, self.folder, self.slots = client, folder, 1
        self.moved = 0
        """Bytes that tasks were given and gave back, apart from what they read in place."""

    def prepare(self) -> None:
        self.folder.mkdir()
        self.slots = sum(self.client.nthreads().values())
        if not self.slots:
            raise DedupError("The Dask cluster has no workers. Start some, or leave out --scheduler.")
        answers = self.client.run(_ready, str(self.folder), _release(), on_error="return")
        if unready := [worker for worker, answer in answers.items() if answer is not True]:
            raise DedupError(
                f"The Dask worker {unready[0]} lacks this release of layered-dedup or cannot see {self.folder.parent}. "
                "Workers need both, and the inputs, at the same paths. For `dedup run`, set TMPDIR to a shared folder."
            )

    def each(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        job, count = pack(function, self.folder), min(len(items), self.slots)
        self.moved += job.size
        # A task costs milliseconds, so each takes a share of the items.
        futures = [
            self.client.submit(_apply, job, list(items[n::count]), self.folder, pure=False) for n in range(count)
        ]
        results: list[Any] = [None] * len(items)
        for n, parcel in enumerate(self.client.gather(futures)):
            results[n::count] = self._received(parcel)
        if job.file:
            Path(job.file).unlink()
        return results

    def read(self, source: Any, reading: Reading, progress: Progress) -> Iterator[Batch]:
        paths = sources.files(source)
        if not paths or reading.skip_bad or any(format_of(path) == "text" for path in paths):
            # These have to be read as one: text files are named by their folder, and bad rows go to one file.
            yield from sources.read(source, reading, progress)
            return
        tasks = (self.client.submit(_read, path.absolute(), reading, self.folder, pure=False) for path in paths)
        coming = deque(islice(tasks, self.slots))
        for done in range(len(paths)):
            parcels = coming.popleft().result()
            coming.extend(islice(tasks, 1))
            for n, parcel in enumerate(parcels, 1):
                yield self._received(parcel)
                progress((done + n / len(parcels)) / len(paths))

    def _received(self, parcel: Parcel) -> Any:
        value = unpack(parcel)
        self.moved += parcel.size
        if buffer := MAPPED.get(parcel.file):
            weakref.finalize(buffer, Path(parcel.file).unlink, missing_ok=True)
        return value


def _release() -> str:
    return source_digest("dedup.engine")


def _ready(folder: str, release: str) -> bool:
    return Path(folder).is_dir() and release == _release()


def _apply(job: Parcel, items: list[Any], folder: Path) -> Parcel:
    return pack(list(map(unpack(job), items)), folder)


def _read(path: Path, reading: Reading, folder: Path) -> list[Parcel]:
    return [pack(batch, folder) for batch in sources.read(path, reading)]
