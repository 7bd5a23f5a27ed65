"""Using every core: threads within one call, and threads, processes or Dask over a batch."""

from fastrec.parallel.threads import even_slices, set_threads, thread_count, thread_map

__all__ = ["even_slices", "set_threads", "thread_count", "thread_map"]
