"""Processes for long jobs that hold Python's global lock, such as teaching many images."""

import contextlib
import warnings
from collections.abc import Iterator

from fastrec.parallel.threads import thread_count

_IDLE_SECONDS = 10  # after which a worker ends, and gives back its memory


@contextlib.contextmanager
def in_processes() -> Iterator[None]:
    """Let the batches within run on a process for each thread, unless the user has chosen."""
    import joblib

    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    is_chosen = backend is joblib.parallel.get_active_backend()[0]
    if is_chosen or thread_count() < 2:
        yield
        return
    options = {"idle_worker_timeout": _IDLE_SECONDS, "max_nbytes": None}
    with (
        joblib.parallel_config("loky", n_jobs=thread_count(), **options),
        warnings.catch_warnings(),
    ):
        # joblib takes the compiler's memory for a leak, and replaces the worker. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield
