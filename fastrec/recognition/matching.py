"""How alike two grids of cells are, when each cell may find its partner nearby."""

import numpy as np

from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector
from fastrec.recognition.looks import GREY, N_CHANNELS, N_DIRECTIONS, SIDE, UNIT

REACH_X, REACH_Y = 3, 2  # cells; a turntable moves parts sideways most
_STIFFNESS_X, _STIFFNESS_Y = 0.012, 0.05  # the cost of a squared move
_TOLERANCE, _RELATIVE_TOLERANCE = 0.5, 0.3  # a squared distance at which half a cell is lost
_FAINT = 0.4  # the energy of a cell that counts half
_CONTRASTS = 0.6, 1.6  # the limits of the factor between two grids
_GREY_DISCOUNT = 0.8  # of its squared grey is no part of a cell's energy
_PRIOR_MASS, _PRIOR_COST = 4, 0.5  # where little is seen, little is sure
_COVER = 10  # cells along the side of a square that may be hidden

_CELLS = SIDE * SIDE
_ROW = (N_CHANNELS + 1) * LANES  # a row of cells: each channel, then the squared length
_GRID = (SIDE + 2) * _ROW
_SUMS = 2 * _CELLS + 3 * LANES
_BEST = (SIDE + 2) * LANES


@inline
def _stored(cells: np.ndarray, channel: int, row: int) -> Vector:
    values = simd.convert(simd.load(cells, channel * _CELLS + row * SIDE, LANES), np.int32)
    return simd.convert(values, np.float32) * (1 / UNIT)


@subroutine
def _lay_out(cells: np.ndarray, factor: float, grid: np.ndarray) -> None:
    for row in range(SIDE):
        length = simd.full(0, np.float32, LANES)
        for channel in range(N_CHANNELS):
            value = _stored(cells, channel, row) * (factor * factor if channel == GREY else factor)
            simd.store(grid, (row + 1) * _ROW + channel * LANES, value)
            length += value * value
        simd.store(grid, (row + 1) * _ROW + N_CHANNELS * LANES, length)


@subroutine
def _relative_contrast(query: np.ndarray, view: np.ndarray) -> float:
    """The factor from the view's looks to the query's, in the cells where they agree."""
    mass = ratio = simd.full(1e-3, np.float32, LANES)
    for row in range(SIDE):
        qq = vv = qv = simd.full(1e-3, np.float32, LANES)
        for channel in range(N_DIRECTIONS):
            q, v = _stored(query, channel, row), _stored(view, channel, row)
            qq, vv, qv = qq + q * q, vv + v * v, qv + q * v
        weight = qv * qv / (qq * vv + 0.01)
        weight *= weight
        weight *= weight
        mass, ratio = mass + weight * weight, ratio + weight * weight * simd.sqrt(qq / vv)
    return min(max(simd.total(ratio) / simd.total(mass), _CONTRASTS[0]), _CONTRASTS[1])


@subroutine
def _add_costs(grid: np.ndarray, best: np.ndarray, sums: np.ndarray) -> None:
    """Add each cell's weight, and the share of it that found no partner, to (2, SIDE, SIDE)."""
    for row in range(SIDE):
        grey = simd.load(grid, (row + 1) * _ROW + GREY * LANES, LANES)
        energy = simd.load(grid, (row + 1) * _ROW + N_CHANNELS * LANES, LANES)
        energy -= grey * grey * _GREY_DISCOUNT
        weight, at = energy / (energy + _FAINT), row * SIDE
        distance = simd.maximum(simd.load(best, at + LANES, LANES), 0)
        cost = weight * distance / (distance + _TOLERANCE + energy * _RELATIVE_TOLERANCE)
        simd.store(sums, at, simd.load(sums, at, LANES) + weight)
        simd.store(sums, _CELLS + at, simd.load(sums, _CELLS + at, LANES) + cost)


@subroutine
def _least_cost_round_a_cover(sums: np.ndarray) -> float:
    """The mean cost outside the square of cells whose hiding helps most."""
    mass, cost = simd.total(simd.load(sums, 0, _CELLS)), simd.total(simd.load(sums, _CELLS, _CELLS))
    least = simd.full(1, np.float32, LANES)
    for top in range(SIDE - _COVER + 1):
        for part in range(2):
            columns = simd.full(0, np.float32, LANES)
            for row in range(top, top + _COVER):
                columns += simd.load(sums, part * _CELLS + row * SIDE, LANES)
            simd.store(sums, 2 * _CELLS + part * LANES, columns)
        hidden = simd.full(0, np.float32, 32)
        for column in range(_COVER):
            hidden += simd.load(sums, 2 * _CELLS + column, 32)
        seen = mass - simd.take(hidden, 0, 16, 1)
        mean = (cost - simd.take(hidden, 16, 32, 1) + _PRIOR_MASS * _PRIOR_COST) / (
            seen + _PRIOR_MASS
        )
        least = simd.minimum(least, simd.where(simd.lane_numbers() <= SIDE - _COVER, mean, 1))
    return -simd.largest(0 - least)


@kernel
def match(
    query: np.ndarray, views: np.ndarray, chosen: np.ndarray, covered: bool, scores: np.ndarray
) -> None:
    """Score the `chosen` views from 0 to 1.

    If the query may be `covered`, a square of it is left out, and its contrast is not trusted.
    """
    ours, theirs = simd.scratch(_GRID, np.float32), simd.scratch(_GRID, np.float32)
    our_best, their_best = simd.scratch(_BEST, np.float32), simd.scratch(_BEST, np.float32)
    sums = simd.scratch(_SUMS, np.float32)
    for at in range(0, _GRID, LANES):
        simd.store(theirs, at, simd.full(0, np.float32, LANES))
    for number in range(len(chosen)):
        view = views[chosen[number]]
        _lay_out(query, 1 / _relative_contrast(query, view) if covered else 1.0, ours)
        _lay_out(view, 1.0, theirs)
        for at in range(0, _BEST, LANES):
            simd.store(our_best, at, simd.full(1e9, np.float32, LANES))
            simd.store(their_best, at, simd.full(1e9, np.float32, LANES))
        for dx in range(-REACH_X, REACH_X + 1):
            column = simd.lane_numbers() + dx
            sideways = simd.where((column >= 0) & (column < SIDE), _STIFFNESS_X * dx * dx, 1e9)
            for other in range(1, SIDE + 1):
                at = other * _ROW + dx
                looks = simd.load(theirs, at, 128)  # the eight directions
                grey = simd.load(theirs, at + GREY * LANES, LANES)
                length = simd.load(theirs, at + N_CHANNELS * LANES, LANES) + sideways
                least = simd.load(their_best, other * LANES + dx, LANES)
                for row in range(max(other - REACH_Y, 1), min(other + REACH_Y, SIDE) + 1):
                    products = looks * simd.load(ours, row * _ROW, 128)
                    half = simd.take(products, 0, 64, 1) + simd.take(products, 64, 128, 1)
                    quarter = simd.take(half, 0, 32, 1) + simd.take(half, 32, 64, 1)
                    dot = simd.take(quarter, 0, 16, 1) + simd.take(quarter, 16, 32, 1)
                    dot += grey * simd.load(ours, row * _ROW + GREY * LANES, LANES)
                    distance = length + simd.load(ours, row * _ROW + N_CHANNELS * LANES, LANES)
                    distance += _STIFFNESS_Y * (row - other) ** 2 - (dot + dot)
                    least = simd.minimum(least, distance)
                    held = simd.load(our_best, row * LANES, LANES)
                    simd.store(our_best, row * LANES, simd.minimum(held, distance))
                simd.store(their_best, other * LANES + dx, least)
        for at in range(0, _SUMS, LANES):
            simd.store(sums, at, simd.full(1e-6, np.float32, LANES))
        _add_costs(ours, our_best, sums)
        _add_costs(theirs, their_best, sums)
        if covered:
            scores[number] = 1 - _least_cost_round_a_cover(sums)
        else:
            cost = simd.total(simd.load(sums, _CELLS, _CELLS))
            scores[number] = 1 - cost / simd.total(simd.load(sums, 0, _CELLS))
