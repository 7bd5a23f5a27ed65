"""Stage two: EM that pulls an object's edge points onto the scene's nearest edges.

The E step weighs each point by how well the edge there fits its label; the M step is a weighted
least-squares change of pose along the edge normals.
"""

import math

import numpy as np

from fastrec.jit import kernel, simd, subroutine
from fastrec.jit.maths import clip
from fastrec.jit.simd import LANES
from fastrec.mixture.gradients.labels import OFFSET_UNIT, unpack
from fastrec.mixture.gradients.least_squares import SIZE, SYSTEM, add_products, solve

X, Y, NORMAL_X, NORMAL_Y, SIGNED = range(5)  # the rows of an object's edge points
N_EDGE_POINTS = 128
_ROWS = 5 * N_EDGE_POINTS
_N_STEPS = 3
_OVERSHOOT = 1.3  # offsets saturate, so a plain step falls short


@subroutine
def snap(
    points: np.ndarray, edges: np.ndarray, at: complex, turn: complex, n_free: int, least: float
) -> tuple[float, complex, complex]:
    """The agreement from 0 to 1 at the improved pose, which maps a point p to at + turn * p.

    `n_free` is 3, or 4 to free the scale. It gives up on a pose that will not reach `least`.
    """
    rows, system = simd.scratch(_ROWS, np.float32), simd.scratch(SYSTEM, np.float64)
    change = simd.scratch(4, np.float64)
    change[3], agreement = 0, 0.0
    height, stride = edges.shape
    for step in range(_N_STEPS + 1):
        zoom = math.sqrt(turn.real**2 + turn.imag**2)
        cos, sin = turn.real / zoom, turn.imag / zoom
        total = leverage = simd.full(0, np.float32, LANES)
        for n in range(0, N_EDGE_POINTS, LANES):
            u, v = simd.load(points[X], n, LANES), simd.load(points[Y], n, LANES)
            u, v = u * turn.real - v * turn.imag, u * turn.imag + v * turn.real
            nx, ny = simd.load(points[NORMAL_X], n, LANES), simd.load(points[NORMAL_Y], n, LANES)
            nx, ny = nx * cos - ny * sin, nx * sin + ny * cos
            x, y = u + at.real, v + at.imag
            column = simd.floor(clip(x + 0.5, 0.0, stride - 1.0))
            row = simd.floor(clip(y + 0.5, 0.0, height - 1.0))
            index = simd.convert(row, np.int32) * stride + simd.convert(column, np.int32)
            edge = simd.gather(edges, index, np.int32)

            along = (unpack(edge, 0) * nx + unpack(edge, 1) * ny) * (1 / 127)
            signed = simd.load(points[SIGNED], n, LANES) > 0
            along = simd.where(signed, simd.maximum(along, 0), along)
            along *= along
            gap = (column - x + unpack(edge, 2) * (1 / OFFSET_UNIT)) * nx
            gap += (row - y + unpack(edge, 3) * (1 / OFFSET_UNIT)) * ny
            weight = along * along
            total += weight * along * simd.maximum(1 - gap * gap * 0.6, 0)
            leverage += u * u + v * v

            nx, ny = nx * weight, ny * weight
            simd.store(rows, n, nx)
            simd.store(rows, N_EDGE_POINTS + n, ny)
            simd.store(rows, 2 * N_EDGE_POINTS + n, ny * u - nx * v)
            simd.store(rows, 3 * N_EDGE_POINTS + n, nx * u + ny * v)
            simd.store(rows, n_free * N_EDGE_POINTS + n, gap * weight)
        agreement = simd.total(total) / N_EDGE_POINTS
        if step == _N_STEPS or agreement < least * (0.55, 0.8, 0.92)[step]:
            break
        system[: 5 * SIZE] = 0
        add_products(rows, N_EDGE_POINTS, n_free + 1, N_EDGE_POINTS, system)
        for unknown in range(n_free):  # a little damping, worth one point
            system[unknown * (SIZE + 1)] += (
                1 if unknown < 2 else simd.total(leverage) / N_EDGE_POINTS
            )
        solve(system, n_free, change)
        gain = _OVERSHOOT if step < _N_STEPS - 1 else 1.0
        at += gain * complex(change[0], change[1])
        twist = complex(1, gain * change[2])
        turn *= twist * ((1 + gain * change[3]) / math.sqrt(1 + twist.imag**2))
    return agreement, at, turn


@kernel
def agreements(points: np.ndarray, edges: np.ndarray, poses: np.ndarray, found: np.ndarray) -> None:
    """The agreement at each of (n, 2) complex poses, which are not improved."""
    for n in range(len(poses)):
        found[n] = snap(points, edges, poses[n, 0], poses[n, 1], np.intp(3), np.inf)[0]
