"""An image at steps of 1, 2, 3, 4, 6, 8, 12, ... pixels, and how kernels read it.

Pixel i of a plane is centred on (i + 0.5) * step - 0.5 of the image. A plane is (bytes, depth):
8-bit images are read in place and all else has 16 bits, and one compiled kernel serves both.
Kernels see either in units of 16 bits.
"""

import bisect
import itertools
import math

import numpy as np

from fastrec.images import frozen, value_range
from fastrec.jit import even_slices, inline, kernel, simd, subroutine, thread_map
from fastrec.jit.maths import clip
from fastrec.jit.simd import LANES, Vector

Plane = tuple[np.ndarray, int]

STEPS = sorted([2**n for n in range(14)] + [3 * 2**n for n in range(13)])
_BETWEEN = [math.sqrt(a * b) for a, b in itertools.pairwise(STEPS)]
WHITE = 65280.0
MARGIN = 4  # floats before a row in `blend_rows`; it needs `SLACK` more in all
SLACK = MARGIN + 4 * LANES
_TAPS = {2: np.array([1, 3, 3, 1], np.float32) / 8, 3: np.array([1, 2, 3, 2, 1], np.float32) / 9}
_NOISE_SAMPLES = 640
_WORTH_THREADS = 250_000  # pixels


def nearest_step(step: float) -> int:
    """The step of the plane that is closest to `step` pixels."""
    return STEPS[bisect.bisect(_BETWEEN, step)]


class Pyramid:
    """Planes are made when first asked for. `gain` turns the image's units into theirs."""

    def __init__(self, grey: np.ndarray, limits: tuple[float, float] | None = None) -> None:
        self.shape, self.gain = grey.shape, 256.0
        if grey.dtype != np.uint8:
            low, high = limits or value_range(grey)
            self.gain = WHITE / (high - low or 1)
            deep = np.empty(grey.shape, np.uint16)
            _stretch(frozen(np.asarray(grey, np.float32)).ravel(), low, self.gain, deep.ravel())
            grey = deep
        self._planes = {1: (frozen(grey).view(np.uint8), grey.itemsize)}

    def plane(self, step: int) -> Plane:
        """The image with a pixel every `step`, one of `STEPS`."""
        if step not in self._planes:
            factor = 3 if step == 3 else 2
            source = self.plane(step // factor)
            height, width = (-(-side // step) for side in self.shape)
            shrunk = np.empty((height, width), np.uint16)

            def shrink(rows: slice) -> None:
                spare = np.empty(factor * width + SLACK, np.float32)
                _shrink(source, _TAPS[factor], rows.start, spare, shrunk[rows])

            thread_map(
                shrink, even_slices(height) if shrunk.size > _WORTH_THREADS else [slice(0, height)]
            )
            self._planes[step] = frozen(shrunk).view(np.uint8), 2
        return self._planes[step]

    def step_near(self, step: float) -> int:
        """The closest plane that is large enough to interpolate in."""
        nearest = nearest_step(step)
        while nearest > 1 and min(self.shape) < 4 * nearest:
            nearest = STEPS[STEPS.index(nearest) - 1]
        return nearest

    def values(self, step: int) -> np.ndarray:
        """A plane as floats from 0 to 1."""
        data, depth = self.plane(step)
        return data / np.float32(255) if depth == 1 else data.view(np.uint16) / np.float32(WHITE)


def noise_level(grey: np.ndarray) -> float:
    """The standard deviation of an image's noise, from its calmer parts."""
    cross = np.empty(_NOISE_SAMPLES, np.float32)
    _cross_differences(grey, cross)
    cross.partition(_NOISE_SAMPLES // 2)
    return float(cross[_NOISE_SAMPLES // 2]) / (2 * 0.6745)


@kernel
def _cross_differences(grey: np.ndarray, cross: np.ndarray) -> None:
    height, width = grey.shape
    for n in range(len(cross)):
        y, x = n * (height - 1) // len(cross), int(n * 0.618034 % 1 * (width - 1))
        below, right = min(y + 1, height - 1), min(x + 1, width - 1)
        diagonal = np.float32(grey[y, x]) + np.float32(grey[below, right])
        cross[n] = abs(diagonal - np.float32(grey[y, right]) - np.float32(grey[below, x]))


@kernel
def _stretch(grey: np.ndarray, low: float, gain: float, deep: np.ndarray) -> None:
    for n in range(len(grey)):
        deep[n] = np.int32(min(max((grey[n] - low) * gain + 0.5, 0.0), WHITE))


@subroutine
def blend_rows(plane: Plane, top: int, taps: np.ndarray, row: np.ndarray) -> None:
    """A weighted sum of the rows from `top`, into `row[MARGIN:]`, with the borders repeated."""
    data, depth = plane
    height, stride = data.shape
    width = stride // depth
    for start in range(0, width if width >= LANES else 0, LANES):
        x, blend = min(start, width - LANES), simd.full(0, np.float32, LANES)
        for tap in range(len(taps)):
            at = min(max(top + tap, 0), height - 1) * stride + x * depth
            if depth == 1:
                pixels = simd.convert(simd.load(data, at, LANES), np.int32) << 8
            else:
                pixels = simd.convert(
                    simd.reinterpret(simd.load(data, at, 32), np.uint16), np.int32
                )
            blend += simd.convert(pixels, np.float32) * taps[tap]
        simd.store(row, MARGIN + x, blend)
    for x in range(width if width < LANES else 0):
        row[MARGIN + x] = 0
        for tap in range(len(taps)):
            y = min(max(top + tap, 0), height - 1)
            low = data[y, 2 * x] if depth == 2 else np.uint8(0)
            row[MARGIN + x] += taps[tap] * np.float32(256 * data[y, depth * x + depth - 1] + low)
    row[:MARGIN] = row[MARGIN]
    row[MARGIN + width :] = row[MARGIN + width - 1]


@kernel
def _shrink(plane: Plane, taps: np.ndarray, top: int, row: np.ndarray, shrunk: np.ndarray) -> None:
    factor, (height, width) = len(taps) - 2, shrunk.shape
    tail = simd.scratch(LANES, np.uint16)
    for y in range(height):
        blend_rows(plane, factor * (top + y) - 1, taps, row)
        for x in range(0, width, LANES):
            blend = simd.full(0.5, np.float32, LANES)
            for tap in range(len(taps)):
                at = MARGIN + factor * x - 1 + tap
                if factor == 2:
                    blend += simd.take(simd.load(row, at, 32), 0, 32, 2) * taps[tap]
                else:
                    blend += simd.take(simd.load(row, at, 48), 0, 48, 3) * taps[tap]
            pixels = simd.convert(simd.convert(blend, np.int32), np.uint16)
            if x + LANES <= width:
                simd.store(shrunk, y * width + x, pixels)
            else:
                simd.store(tail, 0, pixels)
                for lane in range(width - x):
                    shrunk[y, x + lane] = tail[lane]


@inline
def _cubic(t: Vector, a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """Catmull-Rom interpolation between b and c."""
    half_slope, bend = (c - a) * 0.5, (d - a) * 0.5 + (b - c) * 1.5
    return b + t * (half_slope + t * ((c - b - half_slope - bend) + t * bend))


@inline
def _along_row(plane: Plane, at: Vector, t: Vector) -> Vector:
    data, depth = plane
    if depth == 1:
        four = simd.gather(data, at, np.int32)
        a, b, c, d = (
            (four << 8) & 0xFF00,
            four & 0xFF00,
            (four >> 8) & 0xFF00,
            (four >> 16) & 0xFF00,
        )
    else:
        halves = simd.reinterpret(simd.gather(data, at, np.int64), np.int32)
        low, high = simd.take(halves, 0, 32, 2), simd.take(halves, 1, 32, 2)
        a, b, c, d = low & 0xFFFF, (low >> 16) & 0xFFFF, high & 0xFFFF, (high >> 16) & 0xFFFF
    return _cubic(
        t,
        simd.convert(a, np.float32),
        simd.convert(b, np.float32),
        simd.convert(c, np.float32),
        simd.convert(d, np.float32),
    )


@inline
def interpolate(plane: Plane, x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """Bicubic values in a plane of at least 4x4 pixels, and 1 where they lie inside it, else 0."""
    data, depth = plane
    height, stride = data.shape
    width = stride // depth
    inner_x, inner_y = clip(x, 1.0, width - 2.0), clip(y, 1.0, height - 2.0)
    left = simd.minimum(simd.floor(inner_x), width - 3)
    top = simd.minimum(simd.floor(inner_y), height - 3)
    at = (simd.convert(top, np.int32) - 1) * stride + (simd.convert(left, np.int32) - 1) * depth
    across = inner_x - left
    a = b = c = d = across
    for _ in range(4):
        a, b, c, d = b, c, d, _along_row(plane, at, across)
        at += stride
    inside = simd.absolute(inner_x - x) + simd.absolute(inner_y - y) < 0.01
    return _cubic(inner_y - top, a, b, c, d), simd.where(inside, 1, 0)
