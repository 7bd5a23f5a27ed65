"""The served model. Every change is in its file before anyone hears of it."""

import asyncio
import contextlib
import copy
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import fastrec
from fastrec.files import locked
from fastrec.parallel import thread_count
from fastrec.station.answering import warm_up
from fastrec.station.rows import kind_of

_MOST_UNDONE = 20


class Conflict(Exception):
    """A request that does not suit the model as it is now."""


class Workbench:
    """An estimator is never changed, only replaced, so answers need no lock."""

    def __init__(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent} for the model")
        self.path, self._lock = path, threading.RLock()
        self._estimator: Any = fastrec.Locator()
        self._stamp: str | None = None
        self._earlier: list[Any] = []
        self._answerers, self._editor = ThreadPoolExecutor(thread_count()), ThreadPoolExecutor(1)
        self.current()

    @property
    def revision(self) -> str | None:
        """It differs after each change, and is none while there is no file."""
        return self._stamp

    @property
    def can_undo(self) -> bool:
        """Whether there is a change of this server's to take back."""
        return bool(self._earlier)

    async def asking[Result](self, work: Callable[[], Result]) -> Result:
        """Do work on one of a few threads, so that memory does not grow with the clients."""
        return await asyncio.wrap_future(self._answerers.submit(work))

    async def editing[Result](self, work: Callable[[], Result]) -> Result:
        """Do changes in turn, beside the answers."""
        return await asyncio.wrap_future(self._editor.submit(work))

    def current(self) -> Any:
        """The estimator, read again if someone else has saved it. It may know no objects."""
        if self._stamp_now() not in (None, self._stamp):
            with self._lock:
                if (stamp := self._stamp_now()) not in (None, self._stamp):
                    warm_up(estimator := fastrec.load(self.path))
                    self._estimator, self._stamp, self._earlier = estimator, stamp, []
        return self._estimator

    def taught(self, kind: str | None = None) -> Any:
        """The same, if it knows an object and is of this kind."""
        if not (estimator := self.current()).model_.lessons:
            raise Conflict("the model knows no objects yet; teach it one first")
        if kind not in (None, found := kind_of(estimator)):
            route = "/locate" if found == "locator" else "/recognize"
            raise Conflict(f"the model is a {found}; use {route}")
        return estimator

    def change(self, edit: Callable[[Any], Any]) -> None:
        """Save what `edit` makes of a copy of the estimator. If that fails, nothing changes."""
        with locked(self.path):
            before = self.current()
            self._adopt(edit(copy.copy(before)))
            self._earlier = [*self._earlier, before][-_MOST_UNDONE:]

    def undo(self) -> None:
        """Take back the last change."""
        with locked(self.path):
            self.current()
            if not self._earlier:
                raise Conflict("there is nothing to undo")
            self._adopt(self._earlier[-1])
            self._earlier.pop()

    def _adopt(self, estimator: Any) -> None:
        if has_objects := bool(estimator.model_.lessons):
            warm_up(estimator)
        with self._lock:
            if has_objects:
                estimator.save(self.path)
            else:  # a file cannot hold an empty model
                self.path.resolve().unlink(missing_ok=True)
            self._estimator, self._stamp = estimator, self._stamp_now()

    def _stamp_now(self) -> str | None:
        with contextlib.suppress(FileNotFoundError):
            status = self.path.stat()
            return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"
        return None
