"""A view's local features, as a camera would see them from another distance and tilt."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.cache import FAR, Arrays, Cache, require
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.pyramid import Plane
from fastrec.imaging.reading import frozen
from fastrec.indexing.features import N_VALUES, Room, find_features
from fastrec.jit import kernel, simd, subroutine
from fastrec.jit.records import stacked
from fastrec.jit.simd import LANES, padded, zeros

# A local feature. One pixel in its direction, and one to its right, are `ahead` and `aside` here.
LANDMARK = np.dtype(
    [(name, "c8") for name in ("place", "ahead", "aside")]
    + [("inner", "f4"), ("values", "i1", N_VALUES)]  # `inner` is its share on the object
)
_MARGIN = 6  # pixels round a drawing, for the features on its outline


class Easel(NamedTuple):
    """Working space for drawings of an image, and the `landmarks` of the last."""

    drawing: np.ndarray
    drawing_bytes: np.ndarray
    room: Room
    landmarks: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray, zoom: float) -> Easel:
        """For this zoom or less."""
        side = padded(math.ceil(math.hypot(*grey.shape) * zoom) + 2 * _MARGIN)
        drawing, room = np.empty(side * side, np.uint16), Room.of(side, side)
        landmarks = np.empty(len(room.found), LANDMARK)
        return cls(drawing, frozen(drawing.view(np.uint8)), room, landmarks)


def seen_under(
    grey: np.ndarray, zoom: float, shortening: float, axis: float, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The `LANDMARK`s of read-only bytes, in their pixels and with no `inner`, and contrasts."""
    count = draw_landmarks(grey, (zoom, shortening, axis), floor, easel := Easel.of(grey, zoom))
    return easel.landmarks[:count], easel.room.found["contrast"][:count]


@kernel
def draw_landmarks(
    grey: np.ndarray, sight: tuple[float, float, float], floor: float, easel: Easel
) -> int:
    """`seen_under` for kernels: it fills the easel, and returns their number.

    The tilt's axis is drawn along x, so (x, y) in the drawing shows start + x along + y across.
    """
    zoom, shortening, axis = sight
    along = complex(math.cos(axis), math.sin(axis)) / zoom
    across = 1j * along / shortening
    (left, width), (top, height) = _extent(grey, along), _extent(grey, across)
    start, width = left * along + top * across, padded(width)
    _draw(grey, start, along, across, easel.drawing[: height * width].reshape(height, width))
    plane = Plane(easel.drawing_bytes[: 2 * height * width].reshape(height, 2 * width), 2)
    count = find_features(plane, (np.intp(0), height), floor, easel.room)
    _carry_back(easel.room.found[:count], start, along, across, easel.landmarks)
    return count


@subroutine
def _extent(grey: np.ndarray, way: complex) -> tuple[int, int]:
    """The first multiple of `way` that a drawing holds, and their number."""
    x, y = ((grey.shape[1] - 1) / way).real, (1j * (len(grey) - 1) / way).real
    return round(min(x, 0) + min(y, 0)) - _MARGIN, int(abs(x) + abs(y)) + 2 * _MARGIN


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


@subroutine
def _carry_back(
    features: np.ndarray, start: complex, along: complex, across: complex, landmarks: np.ndarray
) -> None:
    for number in range(len(features)):
        own, place = landmarks[number], features[number].place
        own.inner, direction = 0, features[number].direction
        own.place = start + place.real * along + place.imag * across
        own.ahead = direction.real * along + direction.imag * across
        own.aside = direction.real * across - direction.imag * along
        simd.write(own.values, simd.read(features[number].values))


@subroutine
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
