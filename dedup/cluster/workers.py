"""A cluster's workers run the same functions as the thread pool, and keep no state.

So a worker that dies costs only its task, which Dask gives to another.
"""

import logging
import secrets
import shutil
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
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
def connected(scheduler: str, folder: Path) -> Iterator[Cluster]:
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
        job, count = pack((function, items), self.folder), min(len(items), self.slots)
        # A task costs milliseconds, so each takes a share of the items. Dask would hash a pure one to name it.
        futures = self.client.map(partial(_apply, job, self.folder, count), range(count), key="apply", pure=False)
        results: list[Any] = [None] * len(items)
        for n, parcel in enumerate(self.client.gather(futures)):
            results[n::count] = self._received(parcel)
        self._spent(job)
        return results

    def streamed(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        def started(item: Any) -> tuple[Any, Parcel, distributed.Future]:
            job = pack(partial(function, item), self.folder)
            return item, job, self._submit(_call, job)

        for item, job, future in _early(map(started, items), self.slots):
            result = self._received(future.result())
            self._spent(job)
            yield item, result

    def read(self, source: Any, reading: Reading, progress: Progress) -> Iterator[Batch]:
        paths = sources.files(source)
        if not paths or reading.skip_bad or any(format_of(path) == "text" for path in paths):
            # These have to be read as one: text files are named by their folder, and bad rows go to one file.
            yield from sources.read(source, reading, progress)
            return
        tasks = (self._submit(_read, (path.absolute(), reading)) for path in paths)
        for done, task in enumerate(_early(tasks, self.slots)):
            parcels = task.result()
            for n, parcel in enumerate(parcels, 1):
                yield self._received(parcel)
                progress((done + n / len(parcels)) / len(paths))

    def _submit(self, task: Callable[[Any, Path], Any], job: Any) -> distributed.Future:
        """Work for later batches, which gives way to that of the batch being settled."""
        return self.client.submit(partial(task, job, self.folder), pure=False, priority=-1)

    def _spent(self, job: Parcel) -> None:
        self.moved += job.size
        if job.file:
            Path(job.file).unlink()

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


def _early[T](items: Iterator[T], count: int) -> Iterator[T]:
    """The same items, each drawn that many turns before it is given."""
    coming = deque(islice(items, count))
    while coming:
        coming.extend(islice(items, 1))
        yield coming.popleft()


def _apply(job: Parcel, folder: Path, step: int, start: int) -> Parcel:
    function, items = unpack(job)
    return pack(list(map(function, items[start::step])), folder)


def _call(job: Parcel, folder: Path) -> Parcel:
    return pack(unpack(job)(), folder)


def _read(job: tuple[Path, Reading], folder: Path) -> list[Parcel]:
    return [pack(batch, folder) for batch in sources.read(*job)]
