"""Telling an object from a plain backdrop."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

_PLAIN_SHARE = 0.5  # of the border
_MIN_TOLERANCE = 0.04  # of the image's contrast
_MAX_TOLERANCE = 0.25


class Backdrop(NamedTuple):
    """The grey values within `tolerance` of `level`."""

    level: float
    tolerance: float


def plain_backdrop(grey: np.ndarray) -> Backdrop | None:
    """The grey that fills most of the image's border, if one does."""
    border = np.concatenate([grey[0], grey[:, -1], grey[-1, ::-1], grey[::-1, 0]]).astype(float)
    contrast = float(grey.max()) - float(grey.min())
    # The densest half of the border's values: a median would slide towards the object.
    ordered, half = np.sort(border), int(len(border) * _PLAIN_SHARE)
    widths = ordered[half:] - ordered[: len(border) - half]
    start = int(widths.argmin())
    tolerance = max(2.5 * float(widths[start]), _MIN_TOLERANCE * contrast)
    if tolerance > _MAX_TOLERANCE * contrast:
        return None
    return Backdrop(float(ordered[start + half // 2]), tolerance)


def object_mask(grey: np.ndarray) -> np.ndarray:
    """What differs from a plain backdrop, less specks and pinholes; everything if there is none."""
    backdrop = plain_backdrop(grey)
    if backdrop is None:
        return np.ones(grey.shape, bool)
    differs = np.abs(grey - np.float32(backdrop.level)) > backdrop.tolerance
    if not differs.any():
        return ~differs
    mask = _without_small_blobs(differs, 0.02 * np.count_nonzero(differs))
    return mask if mask.all() else ~_without_small_blobs(~mask, 0.02 * np.count_nonzero(mask))


def _without_small_blobs(mask: np.ndarray, least: float) -> np.ndarray:
    blobs, _ = ndimage.label(mask)
    sizes = np.bincount(blobs.ravel())
    sizes[0] = 0
    return (sizes >= min(least, sizes.max() / 4))[blobs]
