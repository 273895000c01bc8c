"""File locks. They hold across processes and threads alike, and end with a process that dies."""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, shared: bool = False, waiting: str = "") -> Iterator[None]:
    """Hold the lock, and log `waiting` if that takes a wait."""
    descriptor, mode = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666), fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                logging.getLogger("dedup").warning(waiting)
            fcntl.flock(descriptor, mode)
        yield
    finally:
        # Closing alone would leave it held by a child that was forked meanwhile.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


@contextmanager
def queued(path: Path, shared: bool) -> Iterator[None]:
    """Many readers or one writer. All pass a turnstile first, so a stream of readers cannot starve the writer."""
    with ExitStack() as held:
        with locked(path.with_suffix(".turnstile")):
            held.enter_context(locked(path, shared))
        yield
