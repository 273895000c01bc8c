"""The thread pool. Kernels release the GIL, so threads use every core without copying any text."""

import functools
import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any

from dedup.errors import DedupError

Progress = Callable[[float], object]
"""Is told the share of a long job that is done."""


WORKERS: ContextVar[Any] = ContextVar("workers", default=None)
"""A cluster that does the work of `each` instead of the pool."""


def no_progress(done: float) -> None:
    pass


@functools.cache
def threads() -> int:
    """$DEDUP_THREADS, else the cores that this process may use."""
    if not (wanted := os.environ.get("DEDUP_THREADS")):
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not wanted.isdecimal() or int(wanted) < 1:
        raise DedupError(f"DEDUP_THREADS is {wanted!r}. Set it to a whole number from 1, or unset it.")
    return int(wanted)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads(), "dedup")


# A forked child has the pool but none of its threads.
os.register_at_fork(after_in_child=_pool.cache_clear)


def each[T, R](function: Callable[[T], R], items: Sequence[T], worthwhile: bool = True) -> list[R]:
    """`function` of every item, in order. It must not call `each` itself, and for a cluster it must pickle."""
    spread = worthwhile and len(items) > 1
    if spread and (cluster := WORKERS.get()):
        return list(cluster.each(function, items))
    return list(_pool().map(function, items) if spread and threads() > 1 else map(function, items))


def together[R](tasks: Sequence[Callable[[], R]], worthwhile: bool = True) -> list[R]:
    return each(operator.call, tasks, worthwhile)


def even_share(total: int, least: int, most: int) -> int:
    """The largest size within these limits that cuts a total into as many shares for each thread or worker."""
    slots = cluster.slots if (cluster := WORKERS.get()) else threads()
    return max(least, total // (slots * (total // (slots * most) + 1)) + 1)


def streamed[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item with its result. Here `function` may call `each`; on a cluster, each worker takes a whole item."""
    if cluster := WORKERS.get():
        return iter(cluster.streamed(function, items))
    return ((item, function(item)) for item in items)


def ahead[T](items: Iterable[T], depth: int = 2) -> Iterator[T]:
    """The same items, produced on another thread up to `depth` before they are needed."""
    following = functools.partial(copy_context().run, next, iter(items), None)
    with ThreadPoolExecutor(1, "dedup-ahead") as producer:
        coming: deque[Future[T | None]] = deque(producer.submit(following) for _ in range(depth))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(producer.submit(following))
                yield item
        finally:
            producer.shutdown(cancel_futures=True)
