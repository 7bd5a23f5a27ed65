"""Batches of teaching images: their progress, and which one was refused."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

from fastrec.errors import BadImage, LessonError
from fastrec.parallel.batches import stream

_watcher: ContextVar[Callable[[], None]] = ContextVar("watcher", default=lambda: None)


@contextlib.contextmanager
def watched(advance: Callable[[], None]) -> Iterator[None]:
    """Call `advance` after each image that is studied within."""
    token = _watcher.set(advance)
    try:
        yield
    finally:
        _watcher.reset(token)


def study(work: Callable[[Any], Any], items: Iterable[Any], first: int = 0) -> list[Any]:
    """`stream` for teaching images, numbered from `first`. A refused one raises a `LessonError`."""
    results: list[Any] = []
    try:
        for result in stream(work, items):
            results.append(result)
            _watcher.get()()
    except BadImage as error:
        raise (
            error if isinstance(error, TypeError) else LessonError(first + len(results), error)
        ) from None
    return results
