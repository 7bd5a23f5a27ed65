"""Many items through joblib: on every core, or on whatever `joblib.parallel_config` selects."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from fastrec.parallel.threads import single_threaded, thread_count

Errors = Literal["raise", "return"]
BAD_INPUT = ValueError, TypeError, OSError
_CHUNK = 4
_WINDOW = 256  # items a worker; joblib would run ahead of a slow reader without bound
_watcher: ContextVar[Callable[[], None]] = ContextVar("watcher", default=lambda: None)


@dataclass
class _Item:
    """Opaque to Dask, which would scatter an array, and lose it if its worker died."""

    value: Any


def stream(
    work: Callable[[Any], Any], items: Iterable[Any], errors: Errors = "raise"
) -> Iterator[Any]:
    """`map(work, items)` in parallel and in order, reading only a little ahead.

    With `errors="return"`, an item that is bad input yields its exception instead of raising it.
    """
    if errors not in ("raise", "return"):
        raise ValueError(f"errors must be 'raise' or 'return', not {errors!r}")
    for result in _outcomes(work, iter(items)):
        if errors == "raise" and isinstance(result, BAD_INPUT):
            raise result
        yield result


def _outcomes(work: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
    head = list(itertools.islice(items, 2))
    if len(head) < 2:  # not worth starting workers for
        yield from (_attempt(work, each) for each in head)
        return
    import joblib

    backend, n_jobs = joblib.parallel.get_active_backend()
    items = itertools.chain(head, items)
    with contextlib.ExitStack() as stack:
        if hasattr(backend, "client"):
            from fastrec.parallel.dask_workers import shipped

            work, n_jobs = stack.enter_context(shipped(work, backend.client)), n_jobs or -1
        # Threads would queue for the GIL over every short task; other backends size their own.
        size = _CHUNK if n_jobs is None else "auto"
        n_jobs = n_jobs or thread_count()
        parallel = stack.enter_context(
            joblib.Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=size)
        )
        for first in items:
            rest = itertools.islice(items, _WINDOW * joblib.effective_n_jobs(n_jobs) - 1)
            window = itertools.chain([first], rest)
            yield from parallel(joblib.delayed(_run)(work, _Item(each)) for each in window)


def _run(work: Callable[[Any], Any], item: _Item) -> Any:
    with single_threaded():
        return _attempt(work, item.value)


def _attempt(work: Callable[[Any], Any], item: Any) -> Any:
    try:
        return work(item)
    except BAD_INPUT as error:
        return error


class LessonError(ValueError):
    """A teaching image that was refused: its place in the list, and the reason."""

    def __init__(self, number: int, reason: object) -> None:
        super().__init__(number, str(reason))
        self.number, self.reason = number, str(reason)

    def __str__(self) -> str:
        return f"cannot learn from images[{self.number}]: {self.reason}"


@contextlib.contextmanager
def blamed_on(number: int) -> Iterator[None]:
    """Make a refusal within that of the teaching image with this number."""
    try:
        yield
    except ValueError as error:
        raise LessonError(number, error) from None


@contextlib.contextmanager
def watched(advance: Callable[[], None]) -> Iterator[None]:
    """Call `advance` after each image that is studied within."""
    token = _watcher.set(advance)
    try:
        yield
    finally:
        _watcher.reset(token)


def study(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """`stream` for teaching images. The first that is refused raises a `LessonError`."""
    results = []
    for number, result in enumerate(stream(work, items, "return")):
        if isinstance(result, BAD_INPUT):
            raise LessonError(number, result) if isinstance(result, ValueError) else result
        results.append(result)
        _watcher.get()()
    return results
