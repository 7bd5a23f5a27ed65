"""Votes for every position and angle on a coarse grid.

Each voter adds the response to its turned orientation at its turned position. Positions are
neighbours in memory, and a response takes half a byte, so one load serves 128 of them.
"""

import math

import numpy as np

from fastrec.jit import Record, inline, simd, subroutine
from fastrec.jit.simd import LANES, Vector
from fastrec.locating.appearance import N_VOTERS
from fastrec.locating.search.propose.orientations import MAX_RESPONSE, N_SIGNED, N_UNSIGNED

MAX_ANGLES = 128
N_PEAKS = 3  # angles kept at each position, for objects that look alike from several
SPAN = 256  # positions scored at a time
HALF = SPAN // 2
MAX_VOTES = N_VOTERS * MAX_RESPONSE
_ANGLE_BITS = 7
_PART = 64  # entries that fit in the registers


@inline
def _nearest(value: Vector) -> Vector:
    return simd.convert(simd.floor(value + 0.5), np.int32)


@subroutine
def bent(voters: Record, bend: complex, tilted: Record) -> Record:
    """Fill and return `tilted`: the voters under z -> (1 - |bend|) z + bend conj(z)."""
    for n in range(N_VOTERS):
        place, angle = complex(voters.x[n], voters.y[n]), 2 * math.pi * voters.direction[n]
        place = (1 - abs(bend)) * place + bend * place.conjugate()
        normal = complex(math.cos(angle), math.sin(angle))
        normal = (1 - abs(bend)) * normal - bend * normal.conjugate()
        tilted.x[n], tilted.y[n], tilted.signed[n] = place.real, place.imag, voters.signed[n]
        tilted.direction[n] = math.atan2(normal.imag, normal.real) / (2 * math.pi)
    return tilted


@subroutine
def place_voters(
    voters: Record, angle: float, zoom: float, stride: int, map_size: int, offsets: np.ndarray
) -> None:
    """Where in the response maps each voter reads, for an object at position zero."""
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    for at in range(0, N_VOTERS, LANES):
        x, y = simd.load(voters.x, at, LANES), simd.load(voters.y, at, LANES)
        turns = simd.load(voters.direction, at, LANES) - angle / (2 * math.pi)
        direction, signed = _nearest(turns * N_SIGNED), simd.load(voters.signed, at, LANES) > 0
        with_sign, without = (direction & (N_SIGNED - 1)) + N_UNSIGNED, direction & (N_UNSIGNED - 1)
        cell = _nearest(y * cos - x * sin) * stride + _nearest(x * cos + y * sin)
        simd.store(offsets, at, simd.where(signed, with_sign, without) * map_size + cell)


@subroutine
def pair_up(maps: np.ndarray) -> None:
    """Put into each byte's upper half the response `HALF` positions further on."""
    for at in range(0, maps.size - SPAN + 1, HALF):
        further = simd.load(maps, at + HALF, HALF)
        simd.store(maps, at, simd.load(maps, at, HALF) | (further << 4))


@inline
def _half_sum(maps: np.ndarray, position: int, offsets: np.ndarray, first: int) -> Vector:
    """The responses to half of the voters fit in a byte."""
    both = shifted = simd.full(0, np.uint8, HALF)
    for n in range(first, first + N_VOTERS // 2, 2):
        pair = simd.load(maps, position + offsets[np.uintp(n)], HALF)
        pair += simd.load(maps, position + offsets[np.uintp(n + 1)], HALF)
        both += pair
        shifted += simd.reinterpret(simd.reinterpret(pair, np.uint16) >> 4, np.uint8)
    # Bytes were shifted in pairs, so each odd byte's lower sum has got into its neighbour's upper.
    both, shifted = simd.reinterpret(both, np.uint16), simd.reinterpret(shifted, np.uint16)
    stray = simd.reinterpret((both >> 4) & 0xF0, np.uint8)
    upper = simd.reinterpret(shifted, np.uint8) - stray
    return simd.join(simd.reinterpret(both, np.uint8) - (upper << 4), upper)


@inline
def _votes(maps: np.ndarray, position: int, offsets: np.ndarray, angle: int) -> Vector:
    """The sum of the responses beyond that of clutter, which is `MAX_VOTES`."""
    lacking = MAX_VOTES - _half_sum(maps, position, offsets, angle * N_VOTERS)
    rest = _half_sum(maps, position, offsets, angle * N_VOTERS + N_VOTERS // 2)
    return simd.maximum(rest, lacking) - lacking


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
    nothing, latest = simd.full(0, np.uint8, SPAN), simd.scratch(SPAN, np.uint8)
    for at in range(0, peaks.shape[1], SPAN):
        for rank in range(N_PEAKS):
            simd.store(peaks[rank], at, simd.convert(nothing, np.uint16))
        before = now = nothing
        for angle in range(n_angles + 1 if busy[0] - SPAN < at < busy[1] else 0):
            after = _votes(maps, start + at, offsets, angle) if angle < n_angles else nothing
            peak = simd.where((now > simd.maximum(before, least)) & (now >= after), now, nothing)
            simd.store(latest, 0, peak)
            for part in range(0, SPAN if simd.any_lane(peak > 0) else 0, _PART):
                votes = simd.convert(simd.load(latest, part, _PART), np.uint16)
                entry = (votes << _ANGLE_BITS) | (angle - 1)
                for rank in range(N_PEAKS):
                    held = simd.load(peaks[rank], at + part, _PART)
                    simd.store(peaks[rank], at + part, simd.maximum(held, entry))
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
