"""One call at two sizes, and on one thread."""

import tracemalloc
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

import fastrec
from fastrec.parallel import thread_count

HEADER = [
    *("Call", "Size", "Mean (ms)", "99th percentile", "One thread", "Peak (MB)"),
    *("Ten times the size: ms", "MB"),
]
SECONDS = 0.4  # of repeating a call
LONG = 3  # seconds; such a call is timed once, and not traced


class Case(NamedTuple):
    """`prepare(size)` returns the call."""

    name: str
    prepare: Callable[[float], Callable]
    size: float
    unit: str
    least: float | None = None  # a size for a quick run, if `size` is slow


class Elsewhere(NamedTuple):
    """What a call returns that has run in another process."""

    peak: float | None = None  # of resident megabytes


def _times(call, seconds):
    times = []
    while sum(times) <= seconds:
        start = perf_counter()
        result = call()
        times.append(perf_counter() - start)
    return 1e3 * np.array(times), result


def _measured(call, seconds):
    """Milliseconds for each run, the peak in megabytes, and whether the call is worth repeating."""
    times, result = _times(call, 0)
    is_local = not isinstance(result, Elsewhere)
    if not seconds or times[0] > 1e3 * LONG:
        return times, None if is_local else result.peak, False
    times, result = _times(call, seconds)
    if not is_local:
        return times, result.peak, False
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return times, peak, True


def row_of(case, is_quick):
    size = case.least or case.size if is_quick else case.size
    call, usual, alone, larger = case.prepare(size), thread_count(), None, [None, None]
    times, peak, repeats = _measured(call, 0 if is_quick else SECONDS)
    if repeats:
        fastrec.set_threads(1)
        alone = _times(call, SECONDS)[0].mean()
        fastrec.set_threads(usual)
    if not is_quick:
        larger_times, larger_peak, _ = _measured(case.prepare(10 * size), SECONDS)
        larger = [larger_times.mean(), larger_peak]
    figures = times.mean(), np.percentile(times, 99), alone, peak, *larger
    cells = ["-" if each is None else f"{float(f'{each:.2g}'):g}" for each in figures]
    return [case.name, f"{size:g} {case.unit}", *cells]
