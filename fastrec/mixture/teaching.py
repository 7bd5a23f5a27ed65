"""From an object's lessons to its mixtures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.errors import BadImage
from fastrec.geometry.poses import Pose
from fastrec.jit.simd import padded
from fastrec.lessons import Lesson
from fastrec.mixture import density
from fastrec.mixture.fitting import AREA, VAR_X, VAR_Y, fit_mixture
from fastrec.mixture.quantiser import BACKDROP, Quantiser
from fastrec.mixture.samples import pack

_REACH, _NEARLY_ALL, _SPARE_PIXELS = 1.2, 0.995, 2  # so that a radius holds the Gaussians' tails
_MIN_POINTS = 16  # of the object, in each image
_MOST_OF_AN_IMAGE = 0.95  # an object that fills more has another backdrop


class LevelObject(NamedTuple):
    """The mixtures of one view, centred on `anchor` in the object's frame."""

    mixtures: np.ndarray  # (levels, 6, components), as `density` describes
    anchor: complex
    radius: float
    fit: float  # the mean log density of the object's own pixels


def fitted(
    posed: Sequence[tuple[Lesson, Pose]], quantiser: Quantiser, n_components: int
) -> LevelObject:
    """The mixtures for lessons that show the object at these poses in their whole images."""
    parts = [points_of(lesson, pose, quantiser) for lesson, pose in posed]
    points, levels = map(np.concatenate, zip(*parts, strict=True))
    anchor = complex(points.mean())
    points -= anchor
    mixtures = np.zeros((len(quantiser.thresholds) + 1, 6, padded(n_components)), np.float32)
    mixtures[:, [VAR_X, VAR_Y]] = 1
    for level in np.unique(levels):
        mixture = fit_mixture(points[levels == level], n_components)
        mixture[AREA] *= np.count_nonzero(levels == level) / len(posed)
        mixtures[level, :, : mixture.shape[1]] = mixture
    own = pack(points.real, points.imag, levels, 1 / len(points))
    fit = density.log_likelihood(mixtures, own, 0.0, 0.0, 0.0)
    radius = _REACH * float(np.quantile(abs(points), _NEARLY_ALL)) + _SPARE_PIXELS
    return LevelObject(mixtures, anchor, radius, fit)


def points_of(lesson: Lesson, pose: Pose, quantiser: Quantiser) -> tuple[np.ndarray, np.ndarray]:
    """The object's pixels in its own frame, and their levels."""
    grey, mask = lesson.picture()
    levels = quantiser(grey)
    rows, columns = np.nonzero((levels != BACKDROP) & (True if mask is None else mask))
    if len(rows) > _MOST_OF_AN_IMAGE * grey.size:
        raise BadImage("the paper's method needs the same backdrop in every teaching image")
    if len(rows) < _MIN_POINTS:
        raise BadImage("it has too little contrast with the backdrop")
    return pose.to_object(columns + 1j * rows + lesson.corner), levels[rows, columns]
