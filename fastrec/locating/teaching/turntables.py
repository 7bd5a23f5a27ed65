"""The views of a solid: their order round it, and which of them lead the search."""

from collections.abc import Hashable, Sequence

import numpy as np

from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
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
    while last + 1 < len(ring) and _likeness(ring[start], ring[last + 1]) > tuning.ALIKE_VIEWS:
        last += 1
    return last


def _likeness(first: Appearance, second: Appearance) -> float:
    """The share of one view's edge points that the other has too."""
    (here, normals), (there, others) = _edges(first), _edges(second)
    gaps = (there - here[:, None]) * normals[:, None].conj() / first.step
    near = (np.abs(gaps.real) < tuning.ALIKE_ACROSS) & (np.abs(gaps.imag) < tuning.ALIKE_ALONG)
    parallel = np.abs((others * normals[:, None].conj()).imag) < tuning.ALIKE_SINE
    return float((near & parallel).any(axis=1).mean())


def _edges(appearance: Appearance) -> tuple[np.ndarray, np.ndarray]:
    """Positions and normals in the object's frame."""
    points, origin = appearance.edge_points[0], appearance.origin
    normals = points["normal_x"] + 1j * points["normal_y"]
    return origin.to_object(points["x"] + 1j * points["y"]), normals / origin.turn
