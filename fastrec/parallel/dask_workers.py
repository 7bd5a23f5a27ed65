"""Sending a model to each worker of a Dask cluster once, however many tasks use it."""

import contextlib
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from distributed import Client, WorkerPlugin, get_worker


class _Holder(WorkerPlugin):
    """The scheduler hands a plugin also to workers that join later, or are restarted."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work


@dataclass
class _Handle:
    name: str

    def __call__(self, item: Any) -> Any:
        holder = get_worker().plugins[self.name]
        assert isinstance(holder, _Holder)
        return holder.work(item)


@contextlib.contextmanager
def shipped(work: Callable[[Any], Any], client: Client) -> Iterator[Callable[[Any], Any]]:
    """A light stand-in for `work`, to be called on the cluster's workers."""
    name = f"fastrec-{uuid.uuid4()}"
    client.register_plugin(_Holder(work), name=name)
    try:
        yield _Handle(name)
    finally:
        with contextlib.suppress(OSError):  # a worker that died has nothing to give back
            client.unregister_worker_plugin(name)
