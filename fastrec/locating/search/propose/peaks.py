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
def count_by_votes(kept: np.ndarray, end: int, counts: np.ndarray) -> None:
    """Fill `counts[v]` with the number of peaks that have more than v votes."""
    counts[:] = 0
    for rank in range(N_PEAKS):
        position = next_above(kept[rank], np.intp(0), end, np.intp(0))
        while position < end:
            counts[votes_of(kept[rank, position]) - 1] += 1
            position = next_above(kept[rank], position + 1, end, np.intp(0))
    for votes in range(MAX_VOTES - 1, 0, -1):
        counts[votes - 1] += counts[votes]


@inline
def votes_to_beat(counts: np.ndarray, quota: float) -> int:
    """The votes that `quota` peaks exceed, or fewer."""
    votes = 0
    while votes < MAX_VOTES and counts[votes] > quota:
        votes += 1
    return votes


@subroutine
def next_above(entries: np.ndarray, position: int, end: int, votes: int) -> int:
    """The first position from this one on with more than these votes, or else `end` or more."""
    lowest = (votes + 1) * MAX_ANGLES - 1
    while position < end:
        n_passed = simd.first_lane(simd.load(entries, position, GROUP) > lowest)
        position += n_passed
        if n_passed < GROUP:
            break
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
