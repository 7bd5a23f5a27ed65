"""A Dask cluster as a `Crew`. The model goes to each worker once, however many tasks use it."""

import contextlib
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker

from fastrec.errors import ClusterError
from fastrec.parallel.crews import Outcome, Task, attempt_alone

_PARCEL_SECONDS, _LARGEST_PARCEL = 0.05, 16  # the scheduler spends a millisecond on each parcel
_AHEAD = 3  # parcels for each thread
_CHECK_SECONDS = 1.0  # between looks at the workers
DESERTED_SECONDS = 60.0  # for a cluster that has lost all its workers to get new ones


class _Holder(WorkerPlugin):
    """The scheduler hands a plugin also to workers that join later, or are restarted."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work


@dataclass
class _Parcel:
    """Opaque to Dask, which would take a path or a tuple for a key of its own."""

    items: list[Any]


def _work_on(plugin: str, parcel: _Parcel) -> tuple[list[Outcome], float]:
    """The outcomes, and the seconds that each took."""
    holder, start = get_worker().plugins[plugin], time.perf_counter()
    assert isinstance(holder, _Holder)
    outcomes = [attempt_alone(holder.work, item) for item in parcel.items]
    return outcomes, (time.perf_counter() - start) / len(outcomes)


class Cluster:
    """Sends tasks in parcels, which grow if the tasks prove to be brief."""

    def __init__(self, work: Callable[[Any], Any], client: Client) -> None:
        self._client, self._plugin = client, f"fastrec-{uuid.uuid4()}"
        self._unsent: list[Task] = []
        self._sent: dict[Task, tuple[Future, list[Task]]] = {}  # by the first of each parcel
        self._suspects: set[Task] = set()
        self._parcel_size, self._n_threads, self._checked = 1, 1, 0.0
        self._last_manned: float | None = None
        client.register_plugin(_Holder(work), name=self._plugin)
        self._check_workers()

    @property
    def window(self) -> int:
        return _AHEAD * self._n_threads * self._parcel_size

    def submit(self, task: Task) -> None:
        self._unsent.append(task)
        if len(self._unsent) >= self._parcel_size:
            self._flush()

    def wait(self, task: Task, seconds: float | None = None) -> None:
        deadline = time.perf_counter() + (float("inf") if seconds is None else seconds)
        while task.outcome is None:
            left = deadline - time.perf_counter()
            if left <= 0 and not (task in self._sent and self._sent[task][0].done()):
                return
            if task not in self._sent:
                self._flush()
            self._check_workers()
            self._collect(task, min(left, _CHECK_SECONDS) if left > 0 else _CHECK_SECONDS)

    def close(self) -> None:
        self._sent.clear()  # Dask drops a task when its future goes
        if self._client.status == "running":
            with contextlib.suppress(OSError):  # a worker that died has nothing to give back
                self._client.unregister_worker_plugin(self._plugin)

    def _flush(self) -> None:
        tasks, self._unsent = self._unsent, []
        self._send(tasks)

    def _send(self, tasks: list[Task]) -> None:
        # Images ride in the task itself. Scattered ones would be lost with their worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            parcel = _Parcel([each.item for each in tasks])
            future = self._client.submit(_work_on, self._plugin, parcel, pure=False)
        self._sent[tasks[0]] = future, tasks

    def _collect(self, first: Task, seconds: float) -> None:
        future, tasks = self._sent[first]
        try:
            future.exception(seconds)
        except TimeoutError:
            return
        del self._sent[first]
        try:
            outcomes, seconds_each = future.result()
        except KilledWorker:
            self._narrow_down(tasks)
            return
        self._suspects.discard(first)
        for each, outcome in zip(tasks, outcomes, strict=True):
            each.outcome = outcome
        self._parcel_size = min(int(_PARCEL_SECONDS / (seconds_each + 1e-9)) + 1, _LARGEST_PARCEL)

    def _narrow_down(self, tasks: list[Task]) -> None:
        """Workers died with these. A lone one is tried again too, as it may only have stood by."""
        if tasks[0] in self._suspects:
            error = ClusterError("each worker that was given this image died")
            tasks[0].outcome = Outcome(None, error, is_items_fault=True)
            self._suspects.remove(tasks[0])
            return
        self._suspects.update(tasks if len(tasks) == 1 else ())
        for each in tasks:
            self._send([each])

    def _check_workers(self) -> None:
        """A cluster may be slow to get its first workers, so only losing them all ends a batch."""
        if (now := time.perf_counter()) - self._checked < _CHECK_SECONDS:
            return
        self._checked, n_threads = now, sum(self._client.nthreads().values())
        self._n_threads = max(n_threads, 1)
        if n_threads:
            self._last_manned = now
        elif self._last_manned and now - self._last_manned > DESERTED_SECONDS:
            raise ClusterError(f"the cluster has had no worker for {DESERTED_SECONDS:.0f} seconds")
