"""EM that pulls a view's edge points onto the scene's nearest edges, under an affine map.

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
    bend_of,
    lever,
    move,
    place_of,
    set_affine,
    set_similarity,
    sizes_of,
    store_slopes,
    turn_of,
)
from fastrec.geometry.poses import Pose
from fastrec.imaging.gradients import BORDER, Gradients
from fastrec.imaging.pyramid import from_plane, to_plane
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
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import Level, Scene
from fastrec.parallel import thread_map
from fastrec.protocols import Photograph

_ROWS = (MAX_FREE + 1) * N_EDGE_POINTS
_SIMILARITY = Motion.SIMILARITY.value
_N_MOVES = len(tuning.SNAP_GIVE_UP)


@subroutine
def snap(points: Record, edges: np.ndarray, matrix: np.ndarray, n_free: int, least: float) -> float:
    """Improve a matrix into the array of `edges`, and return the agreement there.

    It gives up on a pose that will not reach `least`.
    """
    rows, system = simd.scratch(_ROWS, np.float32), simd.scratch(1, least_squares.SYSTEM)[0]
    (height, stride), agreement = edges.shape, 0.0
    for n_moves in range(_N_MOVES + 1):
        area = matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]
        if area <= 0:
            return 0.0
        zoom = math.sqrt(area)
        a, b = np.float32(matrix[0, 0]), np.float32(matrix[0, 1])
        c, d = np.float32(matrix[1, 0]), np.float32(matrix[1, 1])
        total = arms = simd.full(0, np.float32, LANES)
        for n in range(0, N_EDGE_POINTS, LANES):
            u, v = simd.load(points.x, n, LANES), simd.load(points.y, n, LANES)
            own_x = simd.load(points.normal_x, n, LANES)
            own_y = simd.load(points.normal_y, n, LANES)
            x, y = u * a + v * b + matrix[0, 2], u * c + v * d + matrix[1, 2]
            nx, ny = own_x * d - own_y * c, own_y * a - own_x * b
            shrink = simd.full(1 / zoom, np.float32, LANES)
            if n_free > _SIMILARITY:
                shrink = 1 / simd.sqrt(nx * nx + ny * ny)
            nx, ny = nx * shrink, ny * shrink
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
            slope = weight * shrink * area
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


def snapped(query: Query, proposals: np.ndarray, channel: int) -> np.ndarray:
    """Those of some affine proposals whose edges agree well enough, under the search's motion."""
    matrices, stack = proposals["matrix"], query.library.stack
    sizes = sizes_of(matrices)
    steps = query.scene.pyramid.steps_near(
        query.library.voting_steps[proposals["view_number"]] * sizes
    )
    terms = query.motion.value, query.options.scales[0], query.min_agreement

    def work(level: Level) -> None:
        edges = edges_of(Gradients.of(level.plane), level.floor)
        chosen = np.flatnonzero(steps == level.step)
        _snap_each(proposals, chosen, stack.edge_points, edges, level.step, terms)

    thread_map(work, [query.scene.level(step, channel) for step in np.unique(steps).tolist()])
    proposals["channel"] = channel
    return proposals.compress(proposals["score"] >= query.min_agreement)


@kernel
def _snap_each(
    proposals: np.ndarray,
    chosen: np.ndarray,
    points: np.ndarray,
    edges: np.ndarray,
    step: int,
    terms: tuple[int, float, float],
) -> None:
    (n_free, fixed_scale, least), border = terms, complex(BORDER, BORDER)
    for index in chosen:
        proposal, matrix = proposals[index], proposals[index].matrix
        place, turn = place_of(matrix), turn_of(matrix) * (1 / step)
        bend = bend_of(matrix) * (1 / step) if n_free > _SIMILARITY else 0j
        turn *= 1.0 if n_free >= _SIMILARITY else fixed_scale / (step * abs(turn))
        place = complex(to_plane(place.real, step), to_plane(place.imag, step))
        set_affine(matrix, place + border, turn, bend)
        proposal.score = snap(points[proposal.view_number], edges, matrix, n_free, least)
        place = from_plane(place_of(matrix) - border, step)
        set_affine(matrix, place, turn_of(matrix) * step, bend_of(matrix) * step)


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
