"""Many items in parallel and in order: on every core, or where `joblib.parallel_config` says."""

import collections
import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, Literal

from fastrec.parallel.crews import Crew, Outcome, Processes, Task, Threads
from fastrec.parallel.threads import thread_count

Errors = Literal["raise", "return"]
_PATIENCE = 0.5  # of the time that a source idled for one item: spent waiting for a result first
_BRIEF = 1e-3  # seconds; a shorter idle time is noise


def stream(
    work: Callable[[Any], Any], items: Iterable[Any], errors: Errors = "raise"
) -> Iterator[Any]:
    """`map(work, items)` in parallel. Items are drawn on the caller's thread, a few ahead.

    With `errors="return"`, an item that is bad input yields its exception instead of raising it.
    """
    if errors not in ("raise", "return"):
        raise ValueError(f"errors must be 'raise' or 'return', not {errors!r}")
    return _results(work, items, errors)


def _results(work: Callable[[Any], Any], items: Iterable[Any], errors: Errors) -> Iterator[Any]:
    is_lone = isinstance(items, Sized) and len(items) < 2
    with contextlib.closing(Threads(work, 1) if is_lone else _crew_for(work)) as crew:
        for result, error, is_items_fault in _outcomes(crew, items):
            if error is not None and not (errors == "return" and is_items_fault):
                raise error
            yield result if error is None else error


def _crew_for(work: Callable[[Any], Any]) -> Crew:
    import joblib

    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    _, n_jobs = joblib.parallel.get_active_backend()  # the preference would make it one
    if hasattr(backend, "client"):
        from fastrec.parallel.cluster import Cluster

        return Cluster(work, backend.client)
    shares_memory = getattr(backend, "supports_sharedmem", False)
    count = backend.effective_n_jobs(n_jobs or thread_count())
    return Processes(work, count) if count > 1 and not shares_memory else Threads(work, count)


def _outcomes(crew: Crew, items: Iterable[Any]) -> Iterator[Outcome]:
    """Each item's outcome, in order, as soon as it has one.

    Nothing can be yielded while a camera is being waited for, so a result that is due first is
    waited for instead. How slow a source is shows only from its second item on.
    """
    pending: collections.deque[Task] = collections.deque()
    source, is_untimed = iter(items), not isinstance(items, Sized)
    while True:
        start = _idle_clock()
        try:
            task = Task(next(source))
        except Exception as end:
            while pending:
                crew.wait(task := pending.popleft())
                assert task.outcome
                yield task.outcome
            if isinstance(end, StopIteration):
                return
            raise
        idle = _idle_clock() - start
        deadline = time.perf_counter() + _PATIENCE * idle * (idle > _BRIEF)
        pending.append(task)
        crew.submit(task)
        while pending:
            is_needed = is_untimed or len(pending) >= crew.window
            crew.wait(pending[0], None if is_needed else deadline - time.perf_counter())
            if (outcome := pending[0].outcome) is None:
                break
            pending.popleft()
            is_untimed = False
            yield outcome


def _idle_clock() -> float:
    """Seconds in which this thread did not run."""
    return time.perf_counter() - time.thread_time()
