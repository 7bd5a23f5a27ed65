"""Telling an object from a plain backdrop."""

from typing import NamedTuple

import numpy as np

from fastrec.imaging.reading import grey_of, value_range
from fastrec.jit import kernel, subroutine

_PLAIN_SHARE = 0.5  # of the border
_TOLERANCE_WIDTHS = 2.5  # of the range of that share's values
_MIN_TOLERANCE = 0.04  # of the image's contrast
_MAX_TOLERANCE = 0.25
_SPECK = 0.02  # of the object's area


class Backdrop(NamedTuple):
    """The grey values within `tolerance` of `level`."""

    level: float
    tolerance: float


def plain_backdrop(grey: np.ndarray) -> Backdrop | None:
    """The grey that fills most of the image's border, if one does."""
    border = np.concatenate([grey[0], grey[:, -1], grey[-1, ::-1], grey[::-1, 0]]).astype(float)
    low, high = value_range(np.asarray(grey, np.float32))
    contrast = high - low
    # The densest half of the border's values: a median would slide towards the object.
    ordered, half = np.sort(border), int(len(border) * _PLAIN_SHARE)
    widths = ordered[half:] - ordered[: len(border) - half]
    start = int(widths.argmin())
    tolerance = max(_TOLERANCE_WIDTHS * float(widths[start]), _MIN_TOLERANCE * contrast)
    if tolerance > _MAX_TOLERANCE * contrast:
        return None
    return Backdrop(float(ordered[start + half // 2]), tolerance)


def object_mask(grey: np.ndarray) -> np.ndarray:
    """What differs from a plain backdrop, less specks and pinholes; everything if there is none."""
    backdrop = plain_backdrop(grey)
    if backdrop is None:
        return np.ones(grey.shape, bool)
    return without_specks(np.abs(grey - np.float32(backdrop.level)) > backdrop.tolerance)


def without_specks(mask: np.ndarray) -> np.ndarray:
    """A mask less its specks and pinholes."""
    mask = np.array(mask, order="C")
    _drop_specks(mask.reshape(-1).view(np.uint8), mask.shape[1], np.empty((2, mask.size), np.int32))
    return mask


def content_of(pixels: np.ndarray) -> np.ndarray:
    """What differs from a plain backdrop in any of an image's colours."""
    channels = np.moveaxis(np.atleast_3d(pixels)[..., :3], 2, 0)
    masks = [object_mask(grey_of(each)) for each in channels]
    return np.logical_or.reduce([mask for mask in masks if not mask.all()] or masks)


@kernel
def _drop_specks(flat: np.ndarray, width: int, work: np.ndarray) -> None:
    for value in range(1, -1, -1):
        _flip_small_blobs(flat, width, value, _SPECK * flat.sum(), work)


@subroutine
def _flip_small_blobs(
    flat: np.ndarray, width: int, value: int, least: float, work: np.ndarray
) -> None:
    """Flip connected pixels of `value` that number under `least`, and a quarter of the largest.

    SciPy's `label` would slow each query of the recognizer; bench/ has the comparison.
    """
    queue, ends, n_blobs, n_queued, largest = work[0], work[1], 0, 0, 0
    for seed in range(len(flat)):
        if flat[seed] != value:
            continue
        first = done = n_queued
        queue[n_queued], flat[seed], n_queued = seed, 2, n_queued + 1
        while done < n_queued:
            pixel, done = queue[done], done + 1
            column = pixel % width
            for other in (
                pixel - (column > 0),
                pixel + (column < width - 1),
                pixel - width,
                pixel + width,
            ):
                if 0 <= other < len(flat) and flat[other] == value:
                    queue[n_queued], flat[other], n_queued = other, 2, n_queued + 1
        ends[n_blobs], n_blobs, largest = n_queued, n_blobs + 1, max(largest, n_queued - first)
    first = 0
    for end in ends[:n_blobs]:
        kept = end - first >= min(least, largest / 4)
        for pixel in queue[first:end]:
            flat[pixel] = value if kept else 1 - value
        first = end
