"""Where a view's other edges lie, as seen from a few points on its own edges.

An anchor's frame has its origin on the edge and its x axis along the normal. Round it lies a disc
of slots, and a bearing says which slot holds an edge of which orientation.
"""

import math

import numpy as np

from fastrec.jit import Record, kernel, simd, subroutine
from fastrec.jit.maths import squared
from fastrec.locating import tuning
from fastrec.locating.appearance import N_EDGE_POINTS
from fastrec.parallel import even_slices, thread_map

N_BEARINGS, N_ORIENTATIONS = 64, 8
# `place` and `normal` are the anchor's, in the view. Each `orientation` is one bit.
ANCHOR = np.dtype(
    [
        ("view_number", "i8"),
        ("place", "c8"),
        ("normal", "c8"),
        ("slot", "u2", N_BEARINGS),
        ("orientation", "u1", N_BEARINGS),
    ]
)
_REACH = int(tuning.BEARING_REACH / tuning.SLOT_PITCH)
_LATTICE = np.add.outer(1j * np.arange(-_REACH, _REACH + 1), np.arange(-_REACH, _REACH + 1))
_IN_DISC = np.abs(_LATTICE) < _REACH + 0.5
SLOTS = (_LATTICE[_IN_DISC] * tuning.SLOT_PITCH).astype(np.complex64)  # in steps
_NUMBERS = np.cumsum(_IN_DISC).reshape(_LATTICE.shape) - 1


def anchors_of(views: np.ndarray, edge_points: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The `ANCHOR`s of some views, each facing both ways, as an outline's sign is unknown."""
    anchors = np.zeros((len(views), 2 * tuning.ANCHORS), ANCHOR)
    anchors["view_number"] = views[:, None]
    thread_map(
        lambda part: _fill(edge_points[views[part]], steps[views[part]], anchors[part]),
        even_slices(len(views)),
    )
    return anchors.ravel()


@subroutine
def _scatter(places: np.ndarray, normals: np.ndarray, step: int, order: np.ndarray) -> None:
    """Each point in the `order` is the least like those before it, in place and orientation."""
    gaps, turn_cost = simd.scratch(N_EDGE_POINTS, np.float64), (tuning.BEARING_TURN * step) ** 2
    gaps[:], latest = np.inf, 0
    for rank in range(N_EDGE_POINTS):
        order[rank], gaps[latest] = latest, -1
        for n in range(N_EDGE_POINTS):
            sine = (normals[n] * normals[latest].conjugate()).imag
            gaps[n] = min(gaps[n], squared(places[n] - places[latest]) + turn_cost * sine * sine)
        latest = gaps.argmax()


@subroutine
def _wobble(places: np.ndarray, normals: np.ndarray, step: int, own: int) -> float:
    """The greatest squared sine between a point's normal and its neighbours'."""
    worst = 0.0
    for n in range(N_EDGE_POINTS):
        if squared(places[n] - places[own]) < (tuning.ANCHOR_CALM * step) ** 2:
            worst = max(worst, (normals[n] * normals[own].conjugate()).imag ** 2)
    return worst


@subroutine
def _take_bearings(
    places: np.ndarray, normals: np.ndarray, step: int, order: np.ndarray, anchor: Record
) -> None:
    """Those in reach, over again if they are few. The anchor itself is always one."""
    back, count, rank = anchor.normal.conjugate(), 0, 0
    while count < N_BEARINGS:
        point, rank = order[rank % N_EDGE_POINTS], rank + 1
        at = (places[point] - anchor.place) * back / (step * tuning.SLOT_PITCH)
        column, row, normal = round(at.real), round(at.imag), normals[point] * back
        if column * column + row * row <= _REACH * _REACH:
            turns = math.atan2(normal.imag, normal.real) * (N_ORIENTATIONS / math.pi)
            anchor.orientation[count] = 1 << round(turns) % N_ORIENTATIONS
            anchor.slot[count], count = _NUMBERS[row + _REACH, column + _REACH], count + 1


@kernel
def _fill(edge_points: np.ndarray, steps: np.ndarray, anchors: np.ndarray) -> None:
    places = simd.scratch(N_EDGE_POINTS, np.complex64)
    normals = simd.scratch(N_EDGE_POINTS, np.complex64)
    order, costs = simd.scratch(N_EDGE_POINTS, np.intp), simd.scratch(N_EDGE_POINTS, np.float64)
    for view in range(len(anchors)):
        points, step = edge_points[view], steps[view]
        for n in range(N_EDGE_POINTS):
            places[n] = complex(points.x[n], points.y[n])
            normals[n] = complex(points.normal_x[n], points.normal_y[n])
        _scatter(places, normals, step, order)
        for n in range(N_EDGE_POINTS):
            costs[n] = _wobble(places, normals, step, n)
        for number in range(tuning.ANCHORS):  # steady points, far from one another
            own = costs.argmin()
            for n in range(N_EDGE_POINTS):
                gap = squared(places[n] - places[own]) / (tuning.ANCHOR_GAP * step) ** 2
                costs[n] += tuning.ANCHOR_CROWDING / (1 + gap) ** 2
            for side in range(2):
                anchor = anchors[view, 2 * number + side]
                anchor.place, anchor.normal = places[own], normals[own] * (1 - 2 * side)
                _take_bearings(places, normals, step, order, anchor)
