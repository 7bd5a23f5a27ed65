"""Stage one: every position and angle on a coarse grid.

Each component of the mixture adds its label's response at its turned position. Positions are
neighbours in memory, so one byte addition serves 64 of them.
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
SPAN = 128  # positions scored at a time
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


@inline
def _votes(maps: np.ndarray, position: int, offsets: np.ndarray, angle: int) -> Vector:
    votes = simd.full(0, np.int16, SPAN)
    for first in range(angle * N_VOTERS, (angle + 1) * N_VOTERS, 16):
        part = simd.full(0, np.int8, SPAN)  # 16 responses fit in a byte
        for n in range(first, first + 16, 4):
            a = simd.load(maps, position + offsets[np.uintp(n)], SPAN)
            b = simd.load(maps, position + offsets[np.uintp(n + 1)], SPAN)
            c = simd.load(maps, position + offsets[np.uintp(n + 2)], SPAN)
            part += (a + b) + (c + simd.load(maps, position + offsets[np.uintp(n + 3)], SPAN))
        votes += simd.convert(part, np.int16)
    return simd.reinterpret(simd.maximum(votes, 0), np.uint16)


@subroutine
def vote(
    maps: np.ndarray, start: int, offsets: np.ndarray, n_angles: int, peaks: np.ndarray
) -> None:
    """Fill (N_PEAKS, positions) with the best local maxima over angle, as votes and angle in one."""
    nothing = simd.full(0, np.uint16, SPAN)
    for at in range(0, peaks.shape[1], SPAN):
        for rank in range(N_PEAKS):
            simd.store(peaks[rank], at, nothing)
        before = now = nothing
        for angle in range(n_angles + 1):
            after = _votes(maps, start + at, offsets, angle) if angle < n_angles else nothing
            entry = (now << _ANGLE_BITS) | max(angle - 1, 0)
            entry = simd.where((now > before) & (now >= after), entry, nothing)
            for rank in range(N_PEAKS):
                held = simd.load(peaks[rank], at, SPAN)
                simd.store(peaks[rank], at, simd.maximum(held, entry))
                entry = simd.minimum(held, entry)
            before, now = now, after


@inline
def votes_of(entry: int) -> int:
    """The votes in an entry of `peaks`."""
    return entry >> _ANGLE_BITS


@inline
def angle_of(entry: int) -> int:
    """The number of the angle in an entry of `peaks`."""
    return entry & (MAX_ANGLES - 1)


@subroutine
def keep_local_maxima(peaks: np.ndarray, stride: int, n_rows: int, kept: np.ndarray) -> None:
    """Copy `n_rows` of peaks from the second on, less those beaten next door at a like angle."""
    for rank in range(N_PEAKS):
        for at in range(0, n_rows * stride, 32):
            entry = simd.load(peaks[rank], at + stride + 1, 32)
            angle, best = entry & (MAX_ANGLES - 1), entry
            for other in range(N_PEAKS):
                for row in range(3):
                    for column in range(3):
                        rival = simd.load(peaks[other], at + row * stride + column, 32)
                        alike = (rival & (MAX_ANGLES - 1)) - angle + 1 <= 2
                        best = simd.maximum(best, simd.where(alike, rival, 0))
            simd.store(kept[rank], at, simd.where(entry == best, entry, 0))
