"""What every kernel stands on: compiler flags, SIMD vectors, vector maths and threads."""

from fastrec.jit.compiler import inline, kernel, subroutine
from fastrec.jit.threads import even_slices, set_threads, single_threaded, thread_count, thread_map

__all__ = [
    "even_slices",
    "inline",
    "kernel",
    "set_threads",
    "single_threaded",
    "subroutine",
    "thread_count",
    "thread_map",
]
