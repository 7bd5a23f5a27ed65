"""A taught image with what was learnt from it."""

from typing import Any

import numpy as np

from fastrec.geometry.motion import matrix_of
from fastrec.imaging.reading import Decoded
from fastrec.locator import Locator
from fastrec.overlays.canvas import INK, displayable, draw, strokes_of, zoomed
from fastrec.overlays.matches import AGREES

_GRIP, _ARM = (255, 210, 60), 9  # its colour, and its size in pixels


def _learnt_edges(locator: Locator, number: int) -> np.ndarray:
    """(n, 2, 2) ends of the edges that are sought, in the whole of one taught image."""
    lesson, role = locator.model_.lessons[number], locator.model_.repertoire.roles[number]
    placed = locator._view_numbers[role.seed], matrix_of(role.pose.place, role.pose.turn)
    (edges,) = locator.model_.edges(locator._read(Decoded(np.asarray(lesson.pixels))), [placed])
    return edges.segments


def lesson_picture(estimator: Any, number: int, side: int) -> np.ndarray:
    """With its ground dimmed, and for a locator its edges and the point that matches give."""
    lesson = estimator.model_.lessons[number]
    zoom = side / max(lesson.pixels.shape[:2])
    picture = displayable(np.asarray(lesson.pixels), zoom)
    if lesson.mask is not None:
        is_ground = displayable(np.asarray(lesson.mask) * np.uint8(255), zoom) < 128
        picture = np.where(is_ground, picture // 4 + np.array(INK, np.uint8), picture)
    if isinstance(estimator, Locator):
        corner = np.array([lesson.corner.real, lesson.corner.imag])
        starts, ends = zoomed(_learnt_edges(estimator, number) - corner, zoom).T
        draw(picture, strokes_of(starts, ends, 2, AGREES))
        place = zoomed(estimator.model_.repertoire.roles[number].pose[:2] - corner, zoom)
        arms = _ARM * np.array([1, 1j])
        draw(picture, strokes_of(place - arms, place + arms, 5, INK))
        draw(picture, strokes_of(place - arms, place + arms, 2.5, _GRIP))
    return picture
