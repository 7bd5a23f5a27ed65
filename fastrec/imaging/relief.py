"""The root mean square of an image's slope. It shows where a pattern is that a plane blurs away."""

import numpy as np
from scipy import ndimage

from fastrec.imaging.pyramid import Plane, Pyramid

_BLUR = 0.8  # steps
_EDGE = 5  # steps that hold the whole of an edge after that blur
_RANGE = 0, 1


def relief_of(pyramid: Pyramid, step: int) -> np.ndarray:
    """For each pixel of a plane, as a difference of `values` across two of the image's pixels."""
    grey = np.pad(pyramid.values(1), 1, "edge")
    squares = (grey[1:-1, 2:] - grey[1:-1, :-2]) ** 2 + (grey[2:, 1:-1] - grey[:-2, 1:-1]) ** 2
    energy = smoothed(Pyramid(squares, _RANGE).values(step))
    # A plain root would move the edge of a pattern outwards.
    return np.asarray(energy / np.sqrt(ndimage.maximum_filter(energy, _EDGE) + 1e-9))


def smoothed(values: np.ndarray) -> np.ndarray:
    """Without what a plane keeps of a pattern that is near the size of its pixels."""
    return np.asarray(ndimage.gaussian_filter(values, _BLUR))


def plane_of(relief: np.ndarray) -> Plane:
    """For the kernels."""
    return Pyramid(relief, _RANGE).plane(1)
