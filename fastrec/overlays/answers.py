"""An estimator's answer for an image, with its picture."""

from __future__ import annotations  # some name modules that are slow to import

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastrec import arguments
from fastrec.imaging.reading import Decoded, ImageLike, read_pixels
from fastrec.locator import Locator
from fastrec.overlays.matches import Overlay, overlay_of
from fastrec.overlays.neighbours import Neighbour, panel_of, strip_of
from fastrec.results import Identity, Match, NearMiss

if TYPE_CHECKING:
    from fastrec.recognizer import Recognizer

_panels: weakref.WeakKeyDictionary[Any, tuple[Any, dict[int, np.ndarray]]] = (
    weakref.WeakKeyDictionary()
)
_MOST_PANELS = 1000


def pixels_for(estimator: Any, image: ImageLike) -> np.ndarray:
    """An image in RGB order, as this estimator would read it."""
    return read_pixels(image, bgr=arguments.is_bgr(estimator.channels))[0]


def with_edges(
    locator: Locator,
    pixels: np.ndarray,
    matches: Sequence[Match],
    misses: Sequence[NearMiss] = (),
    least_side: int = 0,
) -> Overlay:
    """The overlay of matches and near misses, for pixels in RGB order."""
    shown = [*matches, *(miss.match for miss in misses)]
    return overlay_of(pixels, matches, locator.edges(Decoded(pixels), shown), misses, least_side)


def identified(
    recognizer: Recognizer, image: ImageLike, count: int = 5
) -> tuple[Identity, np.ndarray]:
    """What an image shows, and its strip of nearest views."""
    identity, nearest = recognizer._examined(image, count)
    model, panels = _panels.get(recognizer, (None, {}))
    if model is not recognizer.model_ or len(panels) > _MOST_PANELS:
        model, panels = _panels[recognizer] = recognizer.model_, {}
    neighbours = []
    for view, score in nearest:
        lesson = model.lessons[view]
        if view not in panels:  # unpacking and shrinking it would take longer than the answer
            panels[view] = panel_of(np.asarray(lesson.pixels))
        number = int(recognizer._class_numbers[view])
        neighbours.append(Neighbour(panels[view], lesson.label, number, lesson.viewpoint, score))
    return identity, strip_of(pixels_for(recognizer, image), identity, neighbours)
