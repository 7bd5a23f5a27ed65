"""Stage one: every position and angle on a coarse grid.

Each component of the mixture adds its label's response at its turned position. Positions are
neighbours in memory, and a response takes half a byte, so one load serves 128 of them.
"""

import math

import numpy as np

from fastrec.jit import inline, simd, subroutine
from fastrec.jit.simd import LANES, Vector
from fastrec.mixture.gradients.labels import MAX_RESPONSE, N_SIGNED, N_UNSIGNED

X, Y, DIRECTION, SIGNED = range(4)  # the rows of an object's voters; DIRECTION is in turns
N_VOTERS = 64
MAX_ANGLES = 128
N_PEAKS = 3  # angles kept at each position, for objects that look alike from several
SPAN = 256  # positions scored at a time
HALF = SPAN // 2
MAX_VOTES = N_VOTERS * MAX_RESPONSE
OFFSETS = MAX_ANGLES * N_VOTERS
_ANGLE_BITS = 7


@inline
def _nearest(value: Vector) -> Vector:
    return simd.convert(simd.floor(value + 0.5), np.int32)


@subroutine
def place_voters(
    voters: np.ndarray, angle: float, zoom: float, stride: int, map_size: int, offsets: np.ndarray
) -> None:
    """Where in the response maps each voter reads, for an object at position zero."""
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    for at in range(0, N_VOTERS, LANES):
        x, y = simd.load(voters[X], at, LANES), simd.load(voters[Y], at, LANES)
        label = _nearest(
            (simd.load(voters[DIRECTION], at, LANES) - angle / (2 * math.pi)) * N_SIGNED
        )
        signed = simd.load(voters[SIGNED], at, LANES) > 0
        label = simd.where(signed, (label & (N_SIGNED - 1)) + N_UNSIGNED, label & (N_UNSIGNED - 1))
        cell = _nearest(y * cos - x * sin) * stride + _nearest(x * cos + y * sin)
        simd.store(offsets, at, label * map_size + cell)


@subroutine
def pair_up(maps: np.ndarray) -> None:
    """Put into each byte's upper half the response `HALF` positions further on."""
    for at in range(0, maps.size - SPAN + 1, HALF):
        further = simd.load(maps, at + HALF, HALF)
        simd.store(maps, at, simd.load(maps, at, HALF) | (further << 4))


@inline
def _two(maps: np.ndarray, position: int, offsets: np.ndarray, n: int) -> Vector:
    first, second = offsets[np.uintp(n)], offsets[np.uintp(n + 1)]
    return simd.load(maps, position + first, HALF) + simd.load(maps, position + second, HALF)


@inline
def _votes(maps: np.ndarray, position: int, offsets: np.ndarray, angle: int) -> Vector:
    votes = simd.full(0, np.uint16, SPAN)
    for first in range(angle * N_VOTERS, (angle + 1) * N_VOTERS, 32):  # 32 responses fit in a byte
        both = upper = simd.full(0, np.uint8, HALF)
        for n in range(first, first + 32, 4):
            a, b = _two(maps, position, offsets, n), _two(maps, position, offsets, n + 2)
            both, upper = both + (a + b), upper + ((a >> 4) + (b >> 4))
        votes += simd.convert(simd.join(both - (upper << 4), upper), np.uint16)
    return simd.convert(simd.maximum(votes, MAX_VOTES) - MAX_VOTES, np.uint8)


@subroutine
def vote(
    maps: np.ndarray,
    start: int,
    offsets: np.ndarray,
    n_angles: int,
    least: int,
    busy: tuple[int, int],
    peaks: np.ndarray,
) -> None:
    """Fill (N_PEAKS, positions) with the best maxima over angle that have more than `least` votes.

    An entry holds the votes and the angle's number, so that entries compare as their votes do.
    One without votes is no peak. Positions far outside the range `busy` get none.
    """
    nothing = simd.full(0, np.uint8, SPAN)
    for at in range(0, peaks.shape[1], SPAN):
        for rank in range(N_PEAKS):
            simd.store(peaks[rank], at, simd.convert(nothing, np.uint16))
        before = now = nothing
        for angle in range(n_angles + 1 if busy[0] - SPAN < at < busy[1] else 0):
            after = _votes(maps, start + at, offsets, angle) if angle < n_angles else nothing
            peak = simd.where((now > simd.maximum(before, least)) & (now >= after), now, nothing)
            if simd.any_lane(peak > 0):
                entry = (simd.convert(peak, np.uint16) << _ANGLE_BITS) | (angle - 1)
                for rank in range(N_PEAKS):
                    held = simd.load(peaks[rank], at, SPAN)
                    simd.store(peaks[rank], at, simd.maximum(held, entry))
                    entry = simd.minimum(held, entry)
            before, now = now, after


@inline
def angle_of(entry: int) -> int:
    """The number of the angle in an entry of `peaks`."""
    return int(np.intp(entry)) & (MAX_ANGLES - 1)


@inline
def votes_of(entry: int) -> int:
    """The votes in an entry of `peaks`."""
    return int(np.intp(entry)) >> _ANGLE_BITS


@subroutine
def _vertex(peaks: np.ndarray, position: int, step: int, entry: int) -> float:
    before = after = 0
    for rank in range(N_PEAKS):
        if abs(angle_of(peaks[rank, position - step]) - angle_of(entry)) <= 1:
            before = max(before, votes_of(peaks[rank, position - step]))
        if abs(angle_of(peaks[rank, position + step]) - angle_of(entry)) <= 1:
            after = max(after, votes_of(peaks[rank, position + step]))
    peak = votes_of(entry)
    before, after = max(before, 0.6 * peak), max(after, 0.6 * peak)  # too few to be on record
    return 0.5 * (after - before) / (2 * peak - before - after + 1e-3)


@inline
def between_cells(peaks: np.ndarray, position: int, stride: int, entry: int) -> complex:
    """How far from its cell a local maximum lies, by a parabola through its neighbours."""
    return complex(
        _vertex(peaks, position, np.intp(1), entry), _vertex(peaks, position, stride, entry)
    )


@subroutine
def keep_local_maxima(peaks: np.ndarray, stride: int, n_rows: int, kept: np.ndarray) -> None:
    """Copy `n_rows` of peaks from the second on, less those beaten next door at a like angle."""
    for rank in range(N_PEAKS):
        for at in range(0, n_rows * stride, 32):
            entry = simd.load(peaks[rank], at + stride + 1, 32)
            if not simd.any_lane(entry >= MAX_ANGLES):
                simd.store(kept[rank], at, entry)
                continue
            angle, best = entry & (MAX_ANGLES - 1), entry
            for other in range(N_PEAKS):
                for row in range(3):
                    for column in range(3):
                        rival = simd.load(peaks[other], at + row * stride + column, 32)
                        alike = (rival & (MAX_ANGLES - 1)) - angle + 1 <= 2
                        best = simd.maximum(best, simd.where(alike, rival, 0))
            simd.store(kept[rank], at, simd.where(entry == best, entry, 0))
