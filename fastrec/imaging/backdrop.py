"""Telling an object from a plain backdrop."""

from typing import NamedTuple

import numpy as np

from fastrec.imaging.reading import grey_of, value_range
from fastrec.jit import inline, kernel, subroutine

_PLAIN_SHARE = 0.5  # of the border
_TOLERANCE_WIDTHS = 2.5  # of the range of that share's values
_MIN_TOLERANCE = 0.04  # of the image's contrast
_MAX_TOLERANCE = 0.25
_SPECK = 0.02  # of the object's area
_TAKEN = 2  # in a mask that is being filled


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
    drop_specks(mask.reshape(-1).view(np.uint8), mask.shape[1], np.empty((2, mask.size), np.int32))
    return mask


def content_of(pixels: np.ndarray) -> np.ndarray:
    """What differs from a plain backdrop in any of an image's colours."""
    channels = np.moveaxis(np.atleast_3d(pixels)[..., :3], 2, 0)
    masks = [object_mask(grey_of(each)) for each in channels]
    return np.logical_or.reduce([mask for mask in masks if not mask.all()] or masks)


@kernel
def drop_specks(flat: np.ndarray, width: int, work: np.ndarray) -> None:
    """`without_specks` in place, for bytes row after row, with two `work` integers for each."""
    for value in range(1, -1, -1):
        _flip_small_blobs(flat, width, value, _SPECK * flat.sum(), work)


@subroutine
def _flip_small_blobs(
    flat: np.ndarray, width: int, value: int, least: float, work: np.ndarray
) -> None:
    """Flip connected pixels of `value` that number under `least`, and a quarter of the largest.

    Blobs are filled a row's run at a time. SciPy's `label` would slow each query of the recognizer;
    bench/ has the comparison.
    """
    n_runs = largest = 0
    for seed in range(len(flat)):
        if flat[seed] == value:
            first, n_runs = n_runs, _take_run(flat, width, seed, work, n_runs)
            done, size = first, 0
            while done < n_runs:
                start, stop, done = work[0, done], work[1, done], done + 1
                size += stop - start
                for way in -width, width:
                    for other in range(max(start + way, 0), min(stop + way, len(flat))):
                        if flat[np.uintp(other)] == value:
                            n_runs = _take_run(flat, width, other, work, n_runs)
            largest, work[1, first] = max(largest, size), -work[1, first]  # marks a blob's first
    size, last = 0, n_runs
    for first in range(n_runs - 1, -1, -1):
        size += abs(work[1, first]) - work[0, first]
        if work[1, first] < 0:
            kept = size >= min(least, largest / 4)
            for run in range(first, last):
                flat[work[0, run] : abs(work[1, run])] = value if kept else 1 - value
            size, last = 0, first


@inline
def _take_run(flat: np.ndarray, width: int, seed: int, work: np.ndarray, n_runs: int) -> int:
    """Mark the seed's run of equal pixels, and list its start and stop."""
    left, value = seed - np.intp(np.uint32(seed) % np.uint32(width)), flat[seed]
    start = stop = seed
    while start > left and flat[start - 1] == value:
        start -= 1
    while stop < left + width and flat[stop] == value:
        stop += 1
    flat[start:stop], work[0, n_runs], work[1, n_runs] = _TAKEN, start, stop
    return n_runs + 1
