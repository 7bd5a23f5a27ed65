"""A thread pool for kernels that release the GIL. Safe to share, to nest and to fork."""

import contextlib
import ctypes
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_count: int = numba.config.NUMBA_NUM_THREADS
_local = threading.local()
_LIBC = ctypes.PyDLL(None) if sys.platform == "linux" else None


def set_threads(count: int) -> None:
    """Limit the threads of one call. The default is `NUMBA_NUM_THREADS`, or else every core."""
    global _count
    if count < 1:
        raise ValueError(f"the thread count must be at least 1, not {count}")
    _count = int(count)
    _pool.cache_clear()


def thread_count() -> int:
    """The threads that the caller may use: one if it is itself part of parallel work."""
    return 1 if getattr(_local, "busy", False) else _count


@contextlib.contextmanager
def single_threaded() -> Iterator[None]:
    """Keep the calls within to the calling thread, because the other cores have work already."""
    before, _local.busy = getattr(_local, "busy", False), True
    try:
        yield
    finally:
        _local.busy = before


def thread_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]`, shared between the caller and the pool."""
    if len(items) < 2 or (n_helpers := min(thread_count(), len(items)) - 1) < 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            with single_threaded():
                for index in waiting:
                    results[index] = work(items[index])
        finally:
            for _ in waiting:  # after an error or Ctrl-C, leave the others nothing to start
                pass

    def help_on(cores: set[int]) -> None:
        with contextlib.suppress(OSError):
            if cores:
                os.sched_setaffinity(0, cores)
        drain()

    cores = _other_cores()
    helpers = [_pool().submit(help_on, cores) for _ in range(n_helpers)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def even_slices(count: int, at_least: int = 1) -> list[slice]:
    """Split `range(count)` into `at_least` parts or more, so that every thread gets as many.

    Few long calls beat many short ones, because threads queue for the GIL between them.
    """
    threads = thread_count()
    n_parts = min(count, -(-max(at_least, 1) // threads) * threads)
    return [slice(count * i // n_parts, count * (i + 1) // n_parts) for i in range(n_parts)]


def _other_cores() -> set[int]:
    """On Linux, the cores that the caller may use, less the one that it is on.

    BLAS workers spin for a tenth of a second after each call. No core looks idle then, and the
    system would wake a helper on the caller's own.
    """
    return os.sched_getaffinity(0) - {_LIBC.sched_getcpu()} if _LIBC else set()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(_count - 1, 1), "fastrec")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
