"""Picking the best of `voting`'s peaks over angle: those that are peaks over position too."""

import numpy as np

from fastrec.estimation.peaks import parabola_peak
from fastrec.jit import inline, simd, subroutine
from fastrec.locating import tuning
from fastrec.locating.search.propose.voting import (
    MAX_ANGLES,
    MAX_VOTES,
    N_PEAKS,
    angle_of,
    votes_of,
)

GROUP = 32  # entries in a vector
_NEAR_QUOTA = 0.95  # close enough to end the search for a threshold


@subroutine
def keep_local_maxima(
    peaks: np.ndarray, stride: int, n_rows: int, n_columns: int, kept: np.ndarray
) -> None:
    """Copy the peaks inside a border of one, less those beaten next door at a like angle."""
    for rank in range(N_PEAKS):
        for at in range(0, n_rows * stride, GROUP):
            entry = simd.load(peaks[rank], at + stride + 1, GROUP)
            if not simd.any_lane(entry >= MAX_ANGLES):
                simd.store(kept[rank], at, entry)
                continue
            angle, best = entry & (MAX_ANGLES - 1), entry
            for other in range(N_PEAKS):
                for row in range(3):
                    for column in range(3):
                        rival = simd.load(peaks[other], at + row * stride + column, GROUP)
                        alike = (rival & (MAX_ANGLES - 1)) - angle + 1 <= 2
                        best = simd.maximum(best, simd.where(alike, rival, 0))
            simd.store(kept[rank], at, simd.where(entry == best, entry, 0))
        for row in range(n_rows):
            kept[rank, row * stride + n_columns : (row + 1) * stride] = 0
        kept[rank, n_rows * stride : n_rows * stride + GROUP] = 0


@subroutine
def threshold(kept: np.ndarray, n_positions: int, quota: int) -> int:
    """An entry that about `quota` peaks exceed, and no more; by bisection."""
    low, high = int(np.intp(MAX_ANGLES)), (MAX_VOTES + 1) * MAX_ANGLES
    while low < high:
        middle, count = (low + high) // 2, simd.full(0, np.int32, GROUP)
        for rank in range(N_PEAKS):
            for at in range(0, n_positions, GROUP):
                entries = simd.convert(simd.load(kept[rank], at, GROUP), np.int32)
                count -= (middle - entries) >> 31
        n_above = simd.total(count)
        if _NEAR_QUOTA * quota <= n_above <= quota:
            return middle
        low, high = (middle + 1, high) if n_above > quota else (low, middle)
    return low


@subroutine
def next_above(entries: np.ndarray, position: int, end: int, lowest: int) -> int:
    """The first position from this one on whose entry exceeds `lowest`, or else one past `end`."""
    while position < end and not simd.any_lane(simd.load(entries, position, GROUP) > lowest):
        position += GROUP
    while position < end and entries[position] <= lowest:
        position += 1
    return position


@subroutine
def _along(peaks: np.ndarray, position: int, step: int, entry: int) -> float:
    before = after = tuning.UNRECORDED_VOTES * votes_of(entry)
    for rank in range(N_PEAKS):
        if abs(angle_of(peaks[rank, position - step]) - angle_of(entry)) <= 1:
            before = max(before, votes_of(peaks[rank, position - step]))
        if abs(angle_of(peaks[rank, position + step]) - angle_of(entry)) <= 1:
            after = max(after, votes_of(peaks[rank, position + step]))
    return parabola_peak(before, votes_of(entry), after)


@inline
def between_cells(peaks: np.ndarray, position: int, stride: int, entry: int) -> complex:
    """How far from its cell a local maximum lies."""
    return complex(
        _along(peaks, position, np.intp(1), entry), _along(peaks, position, stride, entry)
    )
