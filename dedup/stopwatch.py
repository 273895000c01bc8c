"""Where a job's time went."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

STAGES = ("read", "fingerprint", "search", "verify", "write", "commit")


class Stopwatch:
    """Stages overlap, so together they can take longer than the job."""

    def __init__(self) -> None:
        self.seconds = dict.fromkeys(STAGES, 0.0)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - began

    def each[T](self, stage: str, items: Iterable[T]) -> Iterator[T]:
        """The same items, timing how long each takes to come."""
        source = iter(items)
        while True:
            with self(stage):
                item = next(source, None)
            if item is None:
                return
            yield item
