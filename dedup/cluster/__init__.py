"""Work on a Dask cluster instead of the thread pool. Needs the extra `dask`."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dedup import sources
from dedup.errors import DedupError
from dedup.parallel import Progress
from dedup.sources import Batch, Reading


@contextmanager
def batches_on(
    scheduler: str | None, folder: Path, source: Any, reading: Reading, progress: Progress
) -> Iterator[Iterator[Batch]]:
    """The source's batches. With a scheduler, its cluster does the parallel work meanwhile, sharing `folder`."""
    if not scheduler:
        yield sources.read(source, reading, progress)
        return
    if not find_spec("distributed"):
        raise DedupError('A scheduler needs the extra "dask". In the checkout, run: pip install ".[dask]"')
    from dedup.cluster.workers import connected

    with connected(scheduler, folder) as cluster:
        yield cluster.read(source, reading, progress)
