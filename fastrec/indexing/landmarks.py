"""A view's local features, as a camera would see them from another distance and tilt."""

import math

import numpy as np

from fastrec.cache import FAR, Arrays, Cache, require
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.pyramid import Plane
from fastrec.indexing.features import N_VALUES, features_of
from fastrec.jit import kernel, simd
from fastrec.jit.records import stacked
from fastrec.jit.simd import LANES, padded, zeros

# A local feature. One pixel in its direction, and one to its right, are `ahead` and `aside` here.
LANDMARK = np.dtype(
    [(name, "c8") for name in ("place", "ahead", "aside")]
    + [("inner", "f4"), ("values", "i1", N_VALUES)]  # `inner` is its share on the object
)
_MARGIN = 6  # pixels round a drawing, for the features on its outline


def seen_under(
    grey: np.ndarray, zoom: float, shortening: float, axis: float, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The `LANDMARK`s of read-only bytes, in their pixels and with no `inner`, and their contrasts.

    The axis of the tilt is drawn along x, so a point p of the drawing shows start + back(p).
    """
    along = complex(math.cos(axis), math.sin(axis)) / zoom
    across, (height, width) = 1j * along / shortening, grey.shape
    corners = 0, width - 1, 1j * (height - 1), width - 1 + 1j * (height - 1)
    x, y = ([(corner / way).real for corner in corners] for way in (along, across))
    start = (round(min(x)) - _MARGIN) * along + (round(min(y)) - _MARGIN) * across
    shape = int(max(y) - min(y)) + 2 * _MARGIN, padded(int(max(x) - min(x)) + 2 * _MARGIN)
    _draw(grey, start, along, across, drawing := np.empty(shape, np.uint16))
    drawing.flags.writeable = False
    features = features_of(Plane(drawing.view(np.uint8), 2), floor)
    _carry_back(features, start, along, across, landmarks := np.zeros(len(features), LANDMARK))
    return landmarks, features["contrast"]


def landmark_arrays(landmarks: list[np.ndarray]) -> Arrays:
    """Each view's landmarks, for a model file."""
    counts = np.array([len(each) for each in landmarks], np.int64)
    return {"landmarks/counts": counts, "landmarks/all": stacked(landmarks)}


def restored_landmarks(cache: Cache, n_views: int) -> list[np.ndarray]:
    """The inverse of `landmark_arrays`."""
    counts = cache.array("landmarks/counts", np.int64, (n_views,), 0, FAR)
    landmarks = cache.array("landmarks/all", LANDMARK, (counts.sum(),), -FAR, FAR)
    areas = (landmarks["ahead"].conj() * landmarks["aside"]).imag
    require((areas > 0.1).all(), "a landmark is wrong")
    return np.split(landmarks, counts.cumsum()[:-1])


@kernel
def _carry_back(
    features: np.ndarray, start: complex, along: complex, across: complex, landmarks: np.ndarray
) -> None:
    for number in range(len(features)):
        own, place, direction = (
            landmarks[number],
            features[number].place,
            features[number].direction,
        )
        own.place = start + place.real * along + place.imag * across
        own.ahead = direction.real * along + direction.imag * across
        own.aside = direction.real * across - direction.imag * along
        simd.write(own.values, simd.read(features[number].values))


@kernel
def _draw(
    grey: np.ndarray, start: complex, along: complex, across: complex, drawing: np.ndarray
) -> None:
    """Each pixel is a mean over its footprint, lest a foreshortened one be aliased."""
    n_along, n_across = math.ceil(abs(along) - 0.01), math.ceil(abs(across) - 0.01)
    for y in range(len(drawing)):
        for x in range(0, drawing.shape[1], LANES):
            total = zeros()
            for i in range(n_along):
                for j in range(n_across):
                    at = start + (x + (i + 0.5) / n_along - 0.5) * along
                    at += (y + (j + 0.5) / n_across - 0.5) * across
                    u, v = simd.lane_numbers() * along.real, simd.lane_numbers() * along.imag
                    total += bilinear(Plane(grey, 1), u + at.real, v + at.imag)[0]
            pixels = simd.convert(total * (1 / (n_along * n_across)), np.int32)
            simd.store(drawing, y * drawing.shape[1] + x, simd.convert(pixels, np.uint16))
