"""EM that pulls a view's edge points onto the scene's nearest edges, under an affine map.

The E step weighs a point by w = cos^4 of the angle between its normal and the edge's. The M step is
the least-squares change of pose that closes the gaps along the normals, each weighted by w^2.

    agreement = the mean of cos^6 (1 - GAP_COST gap^2)
"""

import math

import numpy as np

from fastrec.estimation import least_squares
from fastrec.geometry.motion import (
    MATRIX,
    MAX_FREE,
    Motion,
    bend_of,
    into_plane,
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
def _gaps(
    points: Record, edges: np.ndarray, matrix: np.ndarray, n_free: int, rows: np.ndarray
) -> float:
    """The E step: fill in the points' equations, and return the agreement."""
    (height, stride), area = edges.shape, matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]
    if area <= 0:
        return 0.0
    (a, b, left), (c, d, top), _ = into_plane(matrix, 1)
    total, size = simd.zeros(), np.float32(area)
    last_column, last_row = np.float32(stride - 1), np.float32(height - 1)
    for n in range(0, N_EDGE_POINTS, LANES):
        u, v = simd.load(points.x, n, LANES), simd.load(points.y, n, LANES)
        x, y = u * a + (v * b + left), u * c + (v * d + top)
        column = simd.floor(clip(x + 0.5, 0.0, last_column))
        row = simd.floor(clip(y + 0.5, 0.0, last_row))
        index = simd.convert(row, np.int32) * stride + simd.convert(column, np.int32)
        simd.store(rows, n, column - x)
        simd.store(rows, N_EDGE_POINTS + n, row - y)
        packed = simd.gather(edges, index, np.int32)
        simd.store(rows, 2 * N_EDGE_POINTS + n, simd.reinterpret(packed, np.float32))
    # Two loops, so that each fits in the registers, and no sum waits for the memory.
    for n in range(0, N_EDGE_POINTS, LANES):
        own_x, own_y = simd.load(points.normal_x, n, LANES), simd.load(points.normal_y, n, LANES)
        nx, ny = own_x * d - own_y * c, own_y * a - own_x * b
        shrink = 1 / simd.sqrt(nx * nx + ny * ny)
        packed = simd.reinterpret(simd.load(rows, 2 * N_EDGE_POINTS + n, LANES), np.int32)
        edge_x, edge_y, offset_x, offset_y = unpack(packed)
        along = (edge_x * nx + edge_y * ny) * (shrink * (1 / NORMAL_UNIT))
        along = simd.maximum(along, simd.load(points.signed, n, LANES) - 1)
        gap = (simd.load(rows, n, LANES) + offset_x * (1 / OFFSET_UNIT)) * nx
        gap += (simd.load(rows, N_EDGE_POINTS + n, LANES) + offset_y * (1 / OFFSET_UNIT)) * ny
        gap, along = gap * shrink, along * along
        weight = along * along
        total += weight * along * simd.maximum(1 - gap * gap * tuning.GAP_COST, 0)
        u, v = simd.load(points.x, n, LANES), simd.load(points.y, n, LANES)
        slope = weight * shrink * size
        store_slopes(rows[n:], N_EDGE_POINTS, n_free, u, v, own_x * slope, own_y * slope)
        simd.store(rows, n_free * N_EDGE_POINTS + n, gap * weight)
    return simd.total(total) / N_EDGE_POINTS


@subroutine
def snap(points: Record, edges: np.ndarray, matrix: np.ndarray, n_free: int, least: float) -> float:
    """Improve a matrix into the array of `edges`, and return the agreement there.

    It gives up on a pose that will not reach `least`, and stops once a move has gained nothing.
    """
    rows, system = simd.scratch(_ROWS, np.float32), simd.scratch(1, least_squares.SYSTEM)[0]
    u, v = simd.read(points.x), simd.read(points.y)
    radius = math.sqrt(simd.total(u * u + v * v) / N_EDGE_POINTS)
    agreement = 0.0
    for n_moves in range(_N_MOVES):
        before, agreement = agreement, _gaps(points, edges, matrix, n_free, rows)
        if agreement <= max(least * tuning.SNAP_GIVE_UP[n_moves], before):
            return agreement
        least_squares.clear(system, n_free)
        least_squares.add_products(rows, N_EDGE_POINTS, n_free, N_EDGE_POINTS, system)
        zoom = math.sqrt(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
        for parameter in range(n_free):  # a little damping, worth one point
            system.entries[parameter, parameter] += (zoom * lever(parameter, radius)) ** 2
        least_squares.factor(system, n_free)
        least_squares.solve(system, n_free, n_free)
        for parameter in range(n_free if n_moves < _N_MOVES - 1 else 0):
            system.solution[parameter] *= tuning.SNAP_OVERSHOOT
        move(matrix, system.solution, radius)
    return _gaps(points, edges, matrix, n_free, rows)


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
    matrix, rows = simd.scratch(1, MATRIX)[0].entries, simd.scratch(_ROWS, np.float32)
    for n in range(len(found)):
        set_similarity(matrix, places[n], turns[n])
        found[n] = _gaps(points[0], edges, matrix, n_free, rows)
