"""The one place for Numba's flags and its disk cache."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

# No fast-math: minus infinity means a forbidden transition, and a sum keeps its order on every
# CPU. No reference counting either, which threads would fight over; so kernels
# cannot allocate, and take their buffers from the caller or from `simd.scratch`.
FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_PACKAGE = Path(__file__).parents[1]

Compiled = Callable[..., Any]
Record = Any  # annotates one element of a record array, whose fields a kernel reads as attributes


class _AlwaysCompiling(event.Listener):
    """Lifts `NUMBA_DISABLE_JIT` for our kernels, whose vectors exist only in compiled code.

    Numba's own helpers consult it while a kernel is compiled. The user's functions still obey it.
    """

    depth = 0

    def on_start(self, _: Any) -> None:
        self.depth += 1
        numba.config.DISABLE_JIT = False

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        numba.config.DISABLE_JIT = not self.depth


if numba.config.DISABLE_JIT:
    event.register("numba:compiler_lock", _AlwaysCompiling())


def _jitted(function: Compiled, **options: bool) -> Any:
    with global_compiler_lock:
        return numba.njit(**FLAGS, **options)(function)


def inline(function: Compiled) -> Compiled:
    """Compile a small helper that is merged into the kernels that call it."""
    return _jitted(function, forceinline=True, no_cpython_wrapper=True)


def shared[Function: Compiled](function: Function) -> Function:
    """Leave a small helper as it is for Python, and let kernels call it too."""
    return register_jitable(**FLAGS, forceinline=True)(function)


def subroutine(function: Compiled) -> Compiled:
    """Compile a function that only other kernels call."""
    return _jitted(function, no_cpython_wrapper=True)


def kernel(function: Compiled) -> Compiled:
    """Compile a function for Python to call, cached on disk wherever a folder is writable."""
    compiled = _jitted(function)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        # Numba watches only the kernel's own file, and ignores its bounds-check switch.
        index = compiled._cache._cache_file
        index._source_stamp = _stamp(), bool(numba.config.BOUNDSCHECK)
        # This is compared before a stale index is unpickled, which may name a class that is gone.
        index._version = numba.__version__, _stamp()
    return compiled


@functools.cache
def _stamp() -> str:
    """A digest of the package's source, any of which a kernel may have compiled in."""
    sources = map(Path.read_bytes, sorted(_PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()
