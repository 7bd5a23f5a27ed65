"""EM that pulls a view's edge points onto the scene's nearest edges, under a similarity.

The E step weighs a point by w = cos^4 of the angle between its normal and the edge's. The M step is
the least-squares change of pose that closes the gaps along the normals, each weighted by w^2.

    agreement = the mean of cos^6 (1 - GAP_COST gap^2)
"""

import math

import numpy as np

from fastrec.estimation import least_squares
from fastrec.geometry.motion import (
    MAX_FREE,
    Motion,
    lever,
    move,
    set_similarity,
    store_slopes,
    turn_of,
)
from fastrec.geometry.poses import Pose
from fastrec.imaging.gradients import BORDER, Gradients
from fastrec.imaging.pyramid import to_plane
from fastrec.jit import Record, kernel, simd, subroutine
from fastrec.jit.maths import clip
from fastrec.jit.simd import LANES
from fastrec.locating import tuning
from fastrec.locating.appearance import N_EDGE_POINTS, Appearance
from fastrec.locating.search.propose.orientations import (
    NORMAL_UNIT,
    OFFSET_UNIT,
    edges_of,
    unpack,
)
from fastrec.locating.search.scene import Scene
from fastrec.protocols import Photograph

_ROWS = (MAX_FREE + 1) * N_EDGE_POINTS
_N_MOVES = len(tuning.SNAP_GIVE_UP)


@subroutine
def snap(points: Record, edges: np.ndarray, matrix: np.ndarray, n_free: int, least: float) -> float:
    """Improve a matrix into the array of `edges`, and return the agreement there.

    It gives up on a pose that will not reach `least`.
    """
    rows, system = simd.scratch(_ROWS, np.float32), simd.scratch(1, least_squares.SYSTEM)[0]
    (height, stride), agreement = edges.shape, 0.0
    for n_moves in range(_N_MOVES + 1):
        turn = turn_of(matrix)
        zoom = math.sqrt(turn.real**2 + turn.imag**2)
        cos, sin = turn.real / zoom, turn.imag / zoom
        total = arms = simd.full(0, np.float32, LANES)
        for n in range(0, N_EDGE_POINTS, LANES):
            u, v = simd.load(points.x, n, LANES), simd.load(points.y, n, LANES)
            own_x = simd.load(points.normal_x, n, LANES)
            own_y = simd.load(points.normal_y, n, LANES)
            x = u * turn.real - v * turn.imag + matrix[0, 2]
            y = u * turn.imag + v * turn.real + matrix[1, 2]
            nx, ny = own_x * cos - own_y * sin, own_x * sin + own_y * cos
            column = simd.floor(clip(x + 0.5, 0.0, stride - 1.0))
            row = simd.floor(clip(y + 0.5, 0.0, height - 1.0))
            index = simd.convert(row, np.int32) * stride + simd.convert(column, np.int32)
            edge_x, edge_y, offset_x, offset_y = unpack(simd.gather(edges, index, np.int32))

            along = (edge_x * nx + edge_y * ny) * (1 / NORMAL_UNIT)
            along = simd.where(
                simd.load(points.signed, n, LANES) > 0, simd.maximum(along, 0), along
            )
            along *= along
            gap = (column - x + offset_x * (1 / OFFSET_UNIT)) * nx
            gap += (row - y + offset_y * (1 / OFFSET_UNIT)) * ny
            weight = along * along
            total += weight * along * simd.maximum(1 - gap * gap * tuning.GAP_COST, 0)
            if n_moves == _N_MOVES:
                continue
            arms += u * u + v * v
            slope = weight * zoom
            store_slopes(rows[n:], N_EDGE_POINTS, n_free, u, v, own_x * slope, own_y * slope)
            simd.store(rows, n_free * N_EDGE_POINTS + n, gap * weight)
        agreement = simd.total(total) / N_EDGE_POINTS
        if n_moves == _N_MOVES or agreement < least * tuning.SNAP_GIVE_UP[n_moves]:
            break
        least_squares.clear(system, n_free)
        least_squares.add_products(rows, N_EDGE_POINTS, n_free, N_EDGE_POINTS, system)
        radius = math.sqrt(simd.total(arms) / N_EDGE_POINTS)
        for parameter in range(n_free):  # a little damping, worth one point
            std = 1 / (zoom * lever(parameter, radius))
            least_squares.add_prior(system, n_free, parameter, 0.0, std)
        least_squares.factor(system, n_free)
        least_squares.solve(system, n_free, n_free)
        for parameter in range(n_free if n_moves < _N_MOVES - 1 else 0):
            system.solution[parameter] *= tuning.SNAP_OVERSHOOT
        move(matrix, system.solution, radius)
    return agreement


def edge_agreements(appearance: Appearance, scene: Photograph, poses: list[Pose]) -> np.ndarray:
    """The share of a view's edges that an image confirms, at each pose of the object."""
    step, origin = appearance.step, appearance.origin
    level = Scene(scene).level(step, appearance.channel)
    edges = edges_of(Gradients.of(level.plane), level.floor)
    centroids = np.array([pose.to_image(origin.to_object(0)) for pose in poses], complex)
    places = (
        to_plane(centroids.real, step) + 1j * to_plane(centroids.imag, step) + BORDER * (1 + 1j)
    )
    turns = np.array([pose.turn for pose in poses], complex) / (origin.turn * step)
    found = np.empty(len(poses))
    _agreements(appearance.edge_points, edges, places, turns, Motion.RIGID.value, found)
    return found


@kernel
def _agreements(
    points: np.ndarray,
    edges: np.ndarray,
    places: np.ndarray,
    turns: np.ndarray,
    n_free: int,
    found: np.ndarray,
) -> None:
    matrix = simd.scratch(9, np.float64).reshape(3, 3)
    for n in range(len(found)):
        set_similarity(matrix, places[n], turns[n])
        found[n] = snap(points[0], edges, matrix, n_free, np.inf)  # gives up before any move
