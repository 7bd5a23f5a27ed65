"""A thread pool for kernels that release the GIL. Safe to share, to nest and to fork."""

import contextlib
import ctypes
import functools
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba


class _Local(threading.local):
    busy = False  # with a share of parallel work


_count = 0  # not set
_pool: list[_Helper] = []
_local = _Local()
_LIBC = ctypes.PyDLL(None) if sys.platform == "linux" else None


def set_threads(count: int) -> None:
    """Limit the threads of one call. The default is `NUMBA_NUM_THREADS`, or else all cores."""
    global _count
    if count < 1:
        raise ValueError(f"the thread count must be at least 1, not {count}")
    _count = int(count)


def thread_count() -> int:
    """The threads that the caller may use: one if it is itself part of parallel work."""
    return 1 if _local.busy else _count or _default_count()


@functools.cache
def _default_count() -> int:
    if "NUMBA_NUM_THREADS" in os.environ:
        return int(numba.config.NUMBA_NUM_THREADS)
    import joblib

    return int(joblib.cpu_count())  # unlike Numba, it knows a container's quota


@contextlib.contextmanager
def single_threaded() -> Iterator[None]:
    """Keep the calls within to the calling thread, because the other cores have work already."""
    before, _local.busy = _local.busy, True
    try:
        yield
    finally:
        _local.busy = before


def thread_map[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]`, shared between the caller and the pool."""
    if len(items) < 2 or (n_helpers := min(thread_count(), len(items)) - 1) < 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            _local.busy = True
            for index in waiting:
                results[index] = work(items[index])
        finally:
            _local.busy = False
            for _ in waiting:  # after an error or Ctrl-C, leave the others nothing to start
                pass

    errors: list[BaseException] = []
    helpers, cores = _helpers(n_helpers), _other_cores()
    offers = [helper.offer(drain, cores, errors) for helper in helpers]
    try:
        drain()
    finally:
        for offer in offers:
            offer.close()
    if errors:
        raise errors[0]
    return results


class _Offer:
    """Work for a helper, which the caller may take back if the helper has not begun."""

    def __init__(self, work: Callable[[], None], errors: list[BaseException]) -> None:
        self._work: Callable[[], None] | None = work
        self._errors, self._lock = errors, threading.Lock()

    def accept(self) -> None:
        with self._lock:
            try:
                if self._work:
                    self._work()
            except BaseException as error:
                self._errors.append(error)

    def close(self) -> None:
        with self._lock:
            self._work = None


class _Helper:
    """A thread of the pool. `ThreadPoolExecutor` would add a fifth to a small search's time."""

    def __init__(self) -> None:
        self._offers: queue.SimpleQueue[_Offer] = queue.SimpleQueue()
        self._cores: set[int] = set()
        self._thread = threading.Thread(target=self._serve, name="fastrec", daemon=True)
        self._thread.start()

    def offer(
        self, work: Callable[[], None], cores: set[int], errors: list[BaseException]
    ) -> _Offer:
        if cores and cores != self._cores:
            self._cores = cores
            with contextlib.suppress(OSError):
                os.sched_setaffinity(self._thread.native_id or 0, cores)
        self._offers.put(offer := _Offer(work, errors))
        return offer

    def _serve(self) -> None:
        while True:
            self._offers.get().accept()


def _helpers(count: int) -> list[_Helper]:
    for _ in range(len(_pool), count):
        with contextlib.suppress(RuntimeError):  # none may start once the interpreter is ending
            _pool.append(_Helper())
    return _pool[:count]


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


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.clear)
