"""What is printed on an object: its local features, with the colours round each.

They need no outline. An object is taken to lie towards the middle of what is not backdrop.
"""

import bisect
import functools
import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.colour import tints_of
from fastrec.imaging.noise import noise_level
from fastrec.imaging.pyramid import STEPS, WHITE, Pyramid, from_plane
from fastrec.imaging.reading import frozen, grey_of
from fastrec.indexing.features import features_of
from fastrec.indexing.landmarks import LANDMARK, Easel, draw_landmarks
from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.maths import LN2, log2, squared
from fastrec.recognition import tuning
from fastrec.recognition.framing import Framed
from fastrec.recognition.thumbnails import DEPTH, pixel_at, thumbnail_of

N_TINTS, TINT_UNIT = 8, 50  # warmth and then greenness at four spots, in these parts
_SPOTS = np.append(0, 5 * np.exp(2j * np.pi * np.arange(3) / 3)).astype(np.complex64)
_RIM_WAYS = tuning.CLEAR_OF_RIM * np.exp(2j * np.pi * np.arange(6) / 6)
_HALF = 0.5 + 0.5j  # from a pixel's corner to its centre
_DRAWING = np.dtype([("zoom", "f8"), ("shortening", "f8"), ("axis", "f8"), ("most", "i8")])
_HALVINGS = 24
_LEAST_SIDE = 18  # of a plane that is searched


class Sighted(NamedTuple):
    """The best features in one plane of a `Print`, how surely each is the object's, and tints."""

    features: np.ndarray
    inner: np.ndarray
    tints: np.ndarray


class Surroundings(NamedTuple):
    """Thumbnails of a `Print`, each with its step, and the Gaussian that the object lies in."""

    colours: np.ndarray
    colour_step: float
    mask: np.ndarray
    mask_step: float
    centre: complex
    spread: float


class Source(NamedTuple):
    """One plane of a `Print` as bytes, and the faintest feature in it."""

    grey: np.ndarray
    step: int
    floor: float


class Print(NamedTuple):
    """An image of moderate size."""

    pyramid: Pyramid
    surroundings: Surroundings
    thumbnail: np.ndarray  # at the step of the mask
    has_colour: bool
    floor: float  # the faintest feature
    print_floor: float  # and the faintest that counts as print

    @classmethod
    def of(cls, framed: Framed) -> Print:
        """For the part of an image that was framed."""
        pixels, mask = framed.pixels, framed.canvas.mask.reshape(framed.painted.shape)
        pyramid = Pyramid(grey_of(pixels if framed.has_colour else pixels[..., 0]))
        step = pyramid.step_near(math.sqrt(math.prod(pyramid.shape)) / tuning.PRINT_SIDE)
        if step > 1 or pixels.dtype != np.uint8:
            pyramid = Pyramid(_bytes_of(pyramid, step))
        scale, centre, radius = framed.step / step, framed.figure["centre"], framed.figure["radius"]
        if not framed.stands_free:
            (height, width), mask = framed.painted.shape, np.ones_like(mask)
            centre, radius = complex(width - 1, height - 1) / 2, math.hypot(width, height) / 12**0.5
        colours = framed.canvas.thumbnail, scale
        if scale > tuning.COARSEST_TINTS:
            colours = thumbnail_of(pixels, 2 * step)[0], 2.0
        gaussian = (
            (complex(centre) + _HALF) * scale - _HALF,
            float(tuning.OBJECT_SPREAD * radius * scale),
        )
        top = framed.top / 255 if pixels.dtype == np.uint8 else 1
        floor = tuning.FAINTEST_FEATURE * WHITE * max(top, tuning.LEAST_TOP)
        noise = noise_level(_bytes_of(pyramid, 1)) * WHITE / 255
        print_floor = max(tuning.CLEAR_FEATURE * floor, tuning.CLEAR_OF_NOISE * noise)
        surroundings = Surroundings(*colours, mask, scale, *gaussian)
        return cls(
            pyramid, surroundings, framed.canvas.thumbnail, framed.has_colour, floor, print_floor
        )

    def steps(self, print_only: bool) -> list[int]:
        """The planes in which a query's features are sought."""
        least = tuning.PRINTED_SIDE if print_only else _LEAST_SIDE
        return [s for s in tuning.QUERY_STEPS if s == 1 or min(self.pyramid.shape) >= least * s]

    def sighted(self, step: int, print_only: bool) -> Sighted:
        """As a query. A feature that is faint, or takes in the outline, is no part of the print."""
        floor = self.print_floor if print_only else self.floor
        few = tuning.FEW_CHECKED if print_only else tuning.FEW_VOTING
        most = max(math.prod(self.pyramid.shape) // tuning.PIXELS_A_FEATURE, few) // step
        features = features_of(self.pyramid.plane(step), floor)
        inner, worth = np.empty(len(features)), np.empty(len(features), np.float32)
        seen = Sighted(features, inner, np.empty((len(features), N_TINTS), np.int8))
        count = _keep_best(self.surroundings, seen, step, most, print_only, worth)
        return Sighted(features[:count], inner[:count], seen.tints[:count])

    def landmarks(self) -> tuple[np.ndarray, np.ndarray]:
        """As a view: `LANDMARK`s from the centre, at several distances and tilts, with tints."""
        plans, count = _plans(min(self.pyramid.shape)), 0
        most = sum(plan["most"].sum() for plan in plans.values())
        landmarks, tints = np.empty(most, LANDMARK), np.empty((most, N_TINTS), np.int8)
        easel = Easel.of(_bytes_of(self.pyramid, 1), tuning.SHORTENING**-tuning.TILT_ZOOM)
        for step, plan in plans.items():
            source = Source(_bytes_of(self.pyramid, step), step, self.floor)
            count = _learn(self.surroundings, source, plan, easel, landmarks, tints, count)
        return landmarks[:count].copy(), tints[:count].copy()


@functools.cache
def _plans(side: int) -> dict[int, np.ndarray]:
    """The `_DRAWING`s to make of each plane, for a print whose shorter side is this long."""
    plans, n_axes = dict[int, list](), tuning.TILT_AXES if side >= tuning.TILTED_SIDE else 0
    sizes = [size for size in tuning.VIEW_SIZES if size == 1 or side >= _LEAST_SIDE * size]
    for number, size in enumerate(sizes):
        step = STEPS[bisect.bisect(STEPS, size) - 1]
        axes = (math.pi * (n + number % 2 / 2) / n_axes for n in range(n_axes))
        for shortening, axis in (1.0, 0.0), *((tuning.SHORTENING, axis) for axis in axes):
            zoom = step / size / shortening**tuning.TILT_ZOOM
            most = int(tuning.MOST_LANDMARKS * shortening / size)
            plans.setdefault(step, []).append((zoom, shortening, axis, most))
    return {step: np.array(plan, _DRAWING) for step, plan in plans.items()}


def _bytes_of(pyramid: Pyramid, step: int) -> np.ndarray:
    data, depth = pyramid.plane(step)
    return data if depth == 1 else frozen((data.view(np.uint16) >> 8).astype(np.uint8))


@subroutine
def _bar(worth: np.ndarray, most: int) -> float:
    """By bisection, the least value from 0 that no more than `most` exceed."""
    low, high = 0.0, WHITE * 4.0
    for _ in range(_HALVINGS):
        middle, count = (low + high) / 2, 0
        for value in worth:
            count += value > middle
        low, high = (middle, high) if count > most else (low, middle)
    return high


@inline
def _pixel(place: complex, step: float, shape: tuple) -> int:
    """The number of the thumbnail's pixel that is nearest to a place."""
    column, row = int((place.real + 0.5) / step), int((place.imag + 0.5) / step)
    return int(min(max(row, 0), shape[0] - 1) * shape[1] + min(max(column, 0), shape[1] - 1))


@inline
def _inner(near: Surroundings, place: complex) -> float:
    return math.exp(-squared(place - near.centre) / (2 * near.spread**2))


@subroutine
def _look_round(
    near: Surroundings, place: complex, ahead: complex, aside: complex, tints: np.ndarray
) -> float:
    """Fill in a feature's tints, and return how surely it is the object's."""
    logs = simd.scratch(DEPTH, np.float32)
    for spot in range(len(_SPOTS)):
        at = place + _SPOTS[spot].real * ahead + _SPOTS[spot].imag * aside
        colour = pixel_at(near.colours, _pixel(at, near.colour_step, near.colours.shape))
        simd.store(logs, 0, log2(colour + tuning.TINT_DARK) * (LN2 * TINT_UNIT))
        warmth, green = tints_of(logs[0], logs[1], logs[2])
        tints[spot] = round(min(max(warmth, -127), 127))
        tints[len(_SPOTS) + spot] = round(min(max(green, -127), 127))
    return _inner(near, place)


@kernel
def _keep_best(
    near: Surroundings, seen: Sighted, step: int, most: int, print_only: bool, worth: np.ndarray
) -> int:
    """Appraise the features, and move those with most contrast on the object to the front."""
    (features, inner, tints), count = seen, 0
    mask = near.mask.reshape(-1)
    for n in range(len(features)):
        place, ahead = from_plane(features[n].place, step), features[n].direction * step
        inner[n] = _look_round(near, place, ahead, ahead * 1j, tints[n])
        for way in _RIM_WAYS[: len(_RIM_WAYS) * print_only]:
            inner[n] *= mask[_pixel(place + way * step, near.mask_step, near.mask.shape)]
        worth[n] = features[n].contrast * inner[n]
    bar = _bar(worth, most)
    for n in range(len(features)):
        features[count], inner[count] = features[n], inner[n]
        simd.store(tints, count * N_TINTS, simd.load(tints, n * N_TINTS, N_TINTS))
        count += worth[n] > bar
    return count


@kernel
def _learn(
    near: Surroundings,
    source: Source,
    plan: np.ndarray,
    easel: Easel,
    landmarks: np.ndarray,
    tints: np.ndarray,
    count: int,
) -> int:
    """Add each drawing's best landmarks, counted from the object's centre, and their tints.

    One call for many drawings leaves the GIL to the threads that teach other views.
    """
    (grey, step, floor), worth = source, easel.room.response
    for drawing in plan:
        sight = drawing.zoom, drawing.shortening, drawing.axis
        found = easel.landmarks[: draw_landmarks(grey, sight, floor, easel)]
        for n in range(len(found)):
            worth[n] = easel.room.found[n].contrast * _inner(near, from_plane(found[n].place, step))
        bar = _bar(worth[: len(found)], drawing.most)
        for n in range(len(found)):
            if worth[n] > bar:
                own, place = found[n], from_plane(found[n].place, step)
                ahead, aside = complex(own.ahead * step), complex(own.aside * step)
                own.place, own.ahead, own.aside = place - near.centre, ahead, aside
                own.inner = _look_round(near, place, ahead, aside, tints[count])
                landmarks[count], count = own, count + 1
    return count
