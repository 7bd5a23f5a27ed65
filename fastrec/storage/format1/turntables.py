"""Repainting a view with a viewpoint, of which format 1 kept up to 1024 points of a coarse plane.

Those cover most of the object there, and the rest is plain. Each has its grey and its share of
ground, with their gradients, and on the outline the grey of the ground just outside.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.cache import require
from fastrec.lessons import Lesson

_UNIT = 8192
_PROBE = 2.5  # pixels of the plane from an outline point to its ground
_MARGIN = 4  # pixels of the plane
_SMOOTHING_ROUNDS = 12


class CheckLayer(NamedTuple):
    """Format 1's record of one view."""

    blank: Lesson  # what is known besides the pixels
    origin: complex  # of the object, from its centroid
    points: np.ndarray
    frame: np.ndarray


def repainted(layer: CheckLayer) -> Lesson:
    """A lesson whose coarse plane has about these points."""
    step, zero_x, zero_y, _, count = layer.frame[:5]
    columns, rows, *values = layer.points[:, : int(count)].astype(int)
    grey, slope_x, slope_y, _, ground, out_x, out_y, outside, _ = np.array(values) / _UNIT
    first = complex(columns.min() - _MARGIN, rows.min() - _MARGIN)
    at, outward = columns + 1j * rows - first, out_x + 1j * out_y
    shape = int(at.imag.max()) + _MARGIN + 1, int(at.real.max()) + _MARGIN + 1
    fits = 1 <= step == int(step) and (max(shape) - 4 * _MARGIN) * step < max(layer.blank.shape)
    require(fits, "check/frame is wrong")

    known = np.zeros(shape, bool)
    known[_indices(at)] = True
    share = _shares(at, ground, outward, known)
    plane = _extrapolated(at, grey, slope_x + 1j * slope_y, known)
    if (rim := ground > 0).any():
        probes = np.round(at + _PROBE * np.exp(1j * np.angle(outward)))[rim]
        probed = np.zeros(shape, bool)
        probed[_indices(probes)] = True
        around = _extrapolated(probes, outside[rim], np.zeros(len(probes)), probed)
        beyond = ~known & (share > 0.5)
        plane = np.where(beyond, around + (1 - share) * (plane - around), plane)
        known |= beyond
    # Shrinking blurred by about this variance, in the plane's pixels; undo that to first order.
    plane, variance = _smoothed(plane, known), {1: 0, 3: 0.15}.get(step, 0.22)
    plane -= variance / 2 * ndimage.laplace(plane)

    centroid = layer.blank.own_pose.place - layer.origin
    corner = centroid + complex(zero_x, zero_y) + first * step - (step - 1) / 2 * (1 + 1j)
    pixels, share = (_enlarged(each, int(step)) for each in (plane, share))
    (left, top), (height, width) = (round(corner.real), round(corner.imag)), layer.blank.shape
    inside = np.s_[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
    return layer.blank._replace(
        pixels=(pixels[inside] * 220 + 18).round().clip(0, 255).astype(np.uint8),
        mask=share[inside] < 0.5,
        corner=complex(max(left, 0), max(top, 0)),
    )


def _indices(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points.imag.astype(int), points.real.astype(int)


def _extrapolated(
    at: np.ndarray, values: np.ndarray, slopes: np.ndarray, known: np.ndarray, reach: float = 0.5
) -> np.ndarray:
    """Each pixel from the nearest point, whose slope holds for `reach` pixels."""
    numbers = np.zeros(known.shape, int)
    numbers[_indices(at)] = np.arange(len(at))
    distances, nearest = ndimage.distance_transform_edt(~known, return_indices=True)
    number, (rows, columns) = numbers[tuple(nearest)], np.indices(known.shape)
    way = (columns + 1j * rows - at[number]) * np.minimum(reach / (distances + 1e-9), 1)
    return values[number] + (np.conj(slopes[number]) * way).real


def _shares(
    at: np.ndarray, ground: np.ndarray, outward: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """The share of ground: a pixel without a point is all object, or lies beyond an outline."""
    beyond = _extrapolated(at, ground, outward, known, reach=1.5) > 0.3
    return np.where(known, _extrapolated(at, ground, outward, known), beyond)


def _smoothed(plane: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    for _ in range(_SMOOTHING_ROUNDS):
        plane = np.where(fixed, plane, ndimage.uniform_filter(plane, 3))
    return plane


def _enlarged(plane: np.ndarray, step: int) -> np.ndarray:
    return ndimage.zoom(plane, step, mode="nearest", grid_mode=True)
