"""Who does a batch's tasks on one machine: threads, or joblib's processes."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from fastrec.errors import is_bad_input
from fastrec.parallel.threads import single_threaded

_AHEAD_A_THREAD, _AHEAD_A_PROCESS = 4, 64  # items; a round of processes ships the model anew
_GRACE = 1.0  # seconds for helpers to finish the items of a batch that was left


class Outcome(NamedTuple):
    """What became of one item."""

    result: Any = None
    error: Exception | None = None
    is_items_fault: bool = False


def attempt(work: Callable[[Any], Any], item: Any) -> Outcome:
    """Any error travels with its item, so that the results before it are not lost."""
    try:
        return Outcome(work(item))
    except Exception as error:
        return Outcome(None, error, is_bad_input(error))


def attempt_alone(work: Callable[[Any], Any], item: Any) -> Outcome:
    """`attempt` on one thread, as the other cores have items of their own."""
    with single_threaded():
        return attempt(work, item)


class Task:
    """An item, and in time its outcome."""

    def __init__(self, item: Any) -> None:
        self.item = item
        self.outcome: Outcome | None = None


class Crew(Protocol):
    """Workers for one batch."""

    @property
    def window(self) -> int:
        """How many tasks it takes to keep them busy."""

    def submit(self, task: Task) -> None:
        """Put a task in line."""

    def wait(self, task: Task, seconds: float | None = None) -> None:
        """Return once a task has its outcome, or after about this long."""

    def close(self) -> None:
        """Drop the tasks that have not begun."""


class Threads:
    """The caller and some helpers. A caller that only waited would be woken for every item."""

    def __init__(self, work: Callable[[Any], Any], count: int) -> None:
        self.window = _AHEAD_A_THREAD * count if count > 1 else 1
        self._work, self._count, self._helpers = work, count, list[threading.Thread]()
        self._waiting: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._progress = threading.Condition()

    def submit(self, task: Task) -> None:
        self._waiting.put(task)
        # No helper starts while the caller keeps up, so that each item has every core.
        if len(self._helpers) < min(self._count, self._waiting.qsize()) - 1:
            with contextlib.suppress(RuntimeError):  # the interpreter is ending
                (
                    helper := threading.Thread(target=self._serve, name="fastrec", daemon=True)
                ).start()
                self._helpers.append(helper)

    def wait(self, task: Task, seconds: float | None = None) -> None:
        deadline = None if seconds is None else time.perf_counter() + seconds
        while task.outcome is None:
            if (left := deadline and deadline - time.perf_counter()) is not None and left <= 0:
                return
            try:
                self._do(self._waiting.get_nowait())
            except queue.Empty:
                with self._progress:
                    self._progress.wait_for(lambda: task.outcome, left)

    def close(self) -> None:
        with contextlib.suppress(queue.Empty):
            while True:
                self._waiting.get_nowait()
        for _ in self._helpers:
            self._waiting.put(None)
        deadline = time.perf_counter() + _GRACE
        for helper in set(self._helpers) - {threading.current_thread()}:  # any may collect garbage
            helper.join(deadline - time.perf_counter())

    def _serve(self) -> None:
        while task := self._waiting.get():
            self._do(task)
            with self._progress:
                self._progress.notify()

    def _do(self, task: Task | None) -> None:
        assert task is not None
        task.outcome = (attempt_alone if self._helpers else attempt)(self._work, task.item)


class Processes:
    """Any other backend of joblib's. It works in rounds, as it draws on threads of its own."""

    def __init__(self, work: Callable[[Any], Any], count: int) -> None:
        self.window, self._work, self._count = _AHEAD_A_PROCESS * count, work, count
        self._round: list[Task] = []

    def submit(self, task: Task) -> None:
        self._round.append(task)

    def wait(self, task: Task, seconds: float | None = None) -> None:
        import joblib

        if task.outcome is None and (seconds is None or seconds > 0):
            tasks, self._round = self._round, []
            parallel = joblib.Parallel(self._count, batch_size=-(-len(tasks) // (2 * self._count)))
            outcomes = parallel(joblib.delayed(attempt_alone)(self._work, t.item) for t in tasks)
            for each, outcome in zip(tasks, outcomes, strict=True):
                each.outcome = outcome

    def close(self) -> None:
        self._round.clear()
