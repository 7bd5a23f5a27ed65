"""Which of a view's edges a scene shows, at a pose."""

import math

import numpy as np

from fastrec.geometry.motion import matrix_of, project
from fastrec.imaging.gradients import BORDER, Gradients
from fastrec.imaging.pyramid import to_plane
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.search.propose.orientations import EDGE, NORMAL_UNIT, edges_of
from fastrec.locating.search.scene import Scene
from fastrec.protocols import Edges, Photograph


def traced(photograph: Photograph, placed: list[tuple[Appearance, np.ndarray]]) -> list[Edges]:
    """For views, each with the matrix from its object's frame to the scene."""
    scene, maps, found = Scene(photograph), dict[tuple[int, int, bool], np.ndarray](), []
    for appearance, to_scene in placed:
        origin = appearance.origin
        matrix = to_scene @ matrix_of(origin.to_object(0), 1 / origin.turn)
        places, ways, signed = _edges_under(appearance, matrix / matrix[2, 2])
        step = scene.pyramid.step_near(float(np.abs(ways).mean()))
        key = step, appearance.channel, appearance.in_relief
        if key not in maps:
            level = scene.level(*key)
            maps[key] = edges_of(Gradients.of(level.plane), level.floor).view(EDGE)
        along = _alignment(maps[key], step, places, ways * (-1j / np.abs(ways)))
        along *= math.copysign(1, along @ signed)  # for a negative
        agree = np.where(signed, along, np.abs(along)) > tuning.EDGE_IN_PLACE
        ends = places[:, None] + ways[:, None] * (-tuning.EDGE_REACH, tuning.EDGE_REACH)
        found.append(Edges(np.stack([ends.real, ends.imag], axis=-1), agree))
    return found


def _edges_under(appearance: Appearance, matrix: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each point's place, one step along its edge, and whether its sign counts."""
    x, y, normal_x, normal_y, signed = appearance.edge_points[0]
    u, v = project(matrix, x, y)
    far_u, far_v = project(matrix, x - appearance.step * normal_y, y + appearance.step * normal_x)
    return u + 1j * v, far_u - u + 1j * (far_v - v), signed


def _alignment(edges: np.ndarray, step: int, places: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The cosine between each normal and the scene's; less where that is faint."""
    rows, columns = (
        np.rint(to_plane(along, step) + BORDER).clip(0, side - 1).astype(np.intp)
        for along, side in zip((places.imag, places.real), edges.shape, strict=True)
    )
    seen = edges[rows, columns]
    return np.asarray(
        (seen["normal_x"] * normals.real + seen["normal_y"] * normals.imag) / NORMAL_UNIT
    )
