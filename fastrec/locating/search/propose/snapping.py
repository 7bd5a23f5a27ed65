"""EM that pulls a view's edge points onto the scene's nearest edges, under an affine map.

The E step weighs a point by w = cos^4 of the angle between its normal and the edge's. The M step is
the least-squares change of pose that closes the gaps along the normals, each weighted by w^2.

    agreement = the mean of cos^6 (1 - GAP_COST gap^2)
"""

import math
from typing import NamedTuple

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
from fastrec.jit.maths import clip, squared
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
_NUDGES = tuple(tuning.NUDGE * way for way in (0j, 1 + 0j, -1 + 0j, 1j, -1j))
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


class EdgeMap(NamedTuple):
    """The `EDGE`s of a plane or of a band of it, and where in the plane the first one lies."""

    edges: np.ndarray
    step: int
    corner: complex = complex(-BORDER, -BORDER)


class Terms(NamedTuple):
    """What a proposal is held to."""

    n_free: int
    scale: float  # if that is not free
    min_agreement: float


def snapped(query: Query, proposals: np.ndarray, channel: int) -> np.ndarray:
    """Those of some affine proposals whose edges agree well enough, under the search's motion."""
    sizes = query.library.voting_steps[proposals["view_number"]] * sizes_of(proposals["matrix"])
    steps, proposals["channel"] = query.scene.pyramid.steps_near(sizes), channel
    in_relief = query.library.in_relief[proposals["view_number"]]

    def work(job: tuple[Level, np.ndarray]) -> None:
        (plane, step, _, floor), are_chosen = job
        snap_some(query, proposals, are_chosen, EdgeMap(edges_of(Gradients.of(plane), floor), step))

    jobs = [
        (query.scene.level(step, channel, kind), (steps == step) & (in_relief == kind))
        for kind in (False, True)
        for step in np.unique(steps[in_relief == kind]).tolist()
    ]
    thread_map(work, jobs)
    return agreeing(query, proposals)


def snap_some(query: Query, proposals: np.ndarray, are_chosen: np.ndarray, edges: EdgeMap) -> None:
    """Improve the poses of some proposals in place, and fill in their scores."""
    terms = Terms(query.motion.value, query.options.scales[0], query.min_agreement)
    library = query.library
    _snap_each(proposals, are_chosen, library.stack.edge_points, library.round, edges, terms)


def agreeing(query: Query, proposals: np.ndarray) -> np.ndarray:
    """Those that have been snapped, and agree well enough."""
    return proposals.compress(proposals["score"] >= query.min_agreement)


@subroutine
def _snap_from_round_about(
    points: Record, edges: np.ndarray, terms: Terms, proposal: Record
) -> None:
    """Snap a proposal; if it held a promise of more, again from round the best pose."""
    matrix, promise, proposal.score = proposal.matrix, proposal.promise, -1.0
    best = place_of(matrix), turn_of(matrix), bend_of(matrix)
    for nudge in _NUDGES:
        set_affine(matrix, best[0] + nudge, best[1], best[2])
        least = max(terms.min_agreement, proposal.score)
        agreement = snap(points, edges, matrix, terms.n_free, least)
        if agreement > proposal.score:
            proposal.score, best = agreement, (place_of(matrix), turn_of(matrix), bend_of(matrix))
        if promise < tuning.PROMISING_VOTES or proposal.score > tuning.SNAP_KEEPS_PROMISE * promise:
            break
    set_affine(matrix, best[0], best[1], best[2])


@kernel
def _snap_each(
    proposals: np.ndarray,
    are_chosen: np.ndarray,
    points: np.ndarray,
    are_round: np.ndarray,
    edge_map: EdgeMap,
    terms: Terms,
) -> None:
    edges, step, corner = edge_map
    for index in range(len(proposals)):
        if not are_chosen[index]:
            continue
        proposal, matrix = proposals[index], proposals[index].matrix
        place, turn = place_of(matrix), turn_of(matrix) * (1 / step)
        bend = bend_of(matrix) * (1 / step) if terms.n_free > _SIMILARITY else 0j
        if terms.n_free < _SIMILARITY:
            turn *= terms.scale / (step * math.sqrt(squared(turn)))
        place = complex(to_plane(place.real, step), to_plane(place.imag, step))
        set_affine(matrix, place - corner, turn, bend)
        _snap_from_round_about(points[proposal.view_number], edges, terms, proposal)
        back = 1 + 0j  # a round part keeps its angle
        if are_round[proposal.view_number]:
            back = turn * turn_of(matrix).conjugate()
            back *= 1 / math.sqrt(squared(back))
        place, turn, bend = place_of(matrix), turn_of(matrix), bend_of(matrix)
        set_affine(
            matrix,
            from_plane(place + corner, step),
            turn * back * step,
            bend * back.conjugate() * step,
        )
        proposal.agreement = proposal.score


def edge_agreements(appearance: Appearance, scene: Photograph, poses: list[Pose]) -> np.ndarray:
    """The share of a view's edges that an image confirms, at each pose of the object."""
    step, origin = appearance.step, appearance.origin
    level = Scene(scene).level(step, appearance.channel, appearance.in_relief)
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
