"""The one place for Numba's flags and its disk cache."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# No fast-math: minus infinity means a forbidden transition, and strict arithmetic gives the same
# bits on every CPU. No reference counting either, which threads would fight over; so kernels
# cannot allocate, and take their buffers from the caller or from `simd.scratch`.
FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_PACKAGE = Path(__file__).parents[1]

Compiled = Callable[..., Any]


def inline(function: Compiled) -> Compiled:
    """Compile a small helper that is merged into the kernels that call it."""
    return numba.njit(**FLAGS, forceinline=True, no_cpython_wrapper=True)(function)


def subroutine(function: Compiled) -> Compiled:
    """Compile a function that only other kernels call."""
    return numba.njit(**FLAGS, no_cpython_wrapper=True)(function)


def kernel(function: Compiled) -> Compiled:
    """Compile a function for Python to call, cached on disk wherever a folder is writable."""
    compiled = numba.njit(**FLAGS)(function)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        # Numba watches only the kernel's own file, and ignores its bounds-check switch.
        index = compiled._cache._cache_file
        own = Path(function.__code__.co_filename).parent
        folders = own, _PACKAGE / "mixture", _PACKAGE / "jit"
        index._source_stamp = (*map(_stamp, folders), bool(numba.config.BOUNDSCHECK))
    return compiled


@functools.cache
def _stamp(folder: Path) -> tuple[tuple[float, int], ...]:
    return tuple((s.st_mtime, s.st_size) for s in map(Path.stat, sorted(folder.glob("*.py"))))
