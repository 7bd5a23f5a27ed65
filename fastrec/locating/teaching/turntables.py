"""The views of a solid: their order round it, and which of them lead the search."""

from collections.abc import Hashable, Sequence

import numpy as np

from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES
from fastrec.locating import tuning
from fastrec.locating.appearance import N_EDGE_POINTS, Appearance
from fastrec.locating.library import Turntables
from fastrec.repertoire import View


def rings_of(views: Sequence[View]) -> list[list[int]]:
    """The numbers of each solid's views, in the order of their viewpoints."""
    rings: dict[Hashable, list[tuple[float, int]]] = {}
    for number, view in enumerate(views):
        if view.viewpoint is not None:
            rings.setdefault(view.label, []).append((view.viewpoint, number))
    return [[number for _, number in sorted(ring)] for ring in rings.values()]


def linked(views: Sequence[View], rings: list[list[int]], leaders: np.ndarray) -> Turntables:
    """What a library needs to know about these views' solids."""
    viewpoints = {n: view.viewpoint for n, view in enumerate(views) if view.viewpoint is not None}
    return Turntables(leaders, rings, viewpoints)


def leaders_of(appearances: Sequence[Appearance], rings: list[list[int]]) -> np.ndarray:
    """Split each ring into runs that look like the run's leader, and give each view's leader."""
    leaders = np.arange(len(appearances))
    for ring in rings:
        around, start = [appearances[view] for view in ring], 0
        while start < len(ring):
            leader = _last_alike(around, start)
            stop = _last_alike(around, leader) + 1
            leaders[ring[start:stop]], start = ring[leader], stop
    return leaders


def _last_alike(ring: list[Appearance], start: int) -> int:
    last = start
    while last + 1 < len(ring) and likeness(ring[start], ring[last + 1]) > tuning.ALIKE_VIEWS:
        last += 1
    return last


def likeness(first: Appearance, second: Appearance) -> float:
    """The share of one view's edge points that the other has too."""
    place = first.origin.to_image(second.origin.to_object(0))
    turn = first.origin.turn / second.origin.turn
    return _shared_edges(second.edge_points, place, turn, first.edge_points, first.step)


@kernel
def _shared_edges(
    theirs: np.ndarray, place: complex, turn: complex, ours: np.ndarray, step: int
) -> float:
    """For arrays of one record. Their points z lie at place + turn z among ours."""
    own, other, count = ours[0], theirs[0], 0
    for n in range(N_EDGE_POINTS):
        point = (complex(own.x[n], own.y[n]) - place) * turn.conjugate()
        normal, is_shared = complex(own.normal_x[n], own.normal_y[n]) * turn.conjugate(), False
        for at in range(0, N_EDGE_POINTS, LANES):
            x = simd.load(other.x, at, LANES) - point.real
            y = simd.load(other.y, at, LANES) - point.imag
            sine = simd.load(other.normal_y, at, LANES) * normal.real
            sine -= simd.load(other.normal_x, at, LANES) * normal.imag
            across = simd.absolute(x * normal.real + y * normal.imag) < tuning.ALIKE_ACROSS * step
            along = simd.absolute(y * normal.real - x * normal.imag) < tuning.ALIKE_ALONG * step
            is_shared |= simd.any_lane(across & along & (simd.absolute(sine) < tuning.ALIKE_SINE))
        count += is_shared
    return count / N_EDGE_POINTS
