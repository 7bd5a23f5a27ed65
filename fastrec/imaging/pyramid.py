"""An image at steps of 1, 2, 3, 4, 6, 8, 12, ... pixels.

Pixel i of a plane is centred on (i + 0.5) * step - 0.5 of the image. 8-bit images are read in
place and all else has 16 bits. One compiled kernel serves both, and sees either in 16-bit units.
"""

import bisect
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from fastrec.imaging.ranges import working_range
from fastrec.imaging.reading import frozen
from fastrec.jit import inline, kernel, shared, simd, subroutine
from fastrec.jit.simd import LANES, Vector
from fastrec.parallel import even_slices, thread_map

STEPS = sorted([2**n for n in range(14)] + [3 * 2**n for n in range(13)])
_BETWEEN = [math.sqrt(a * b) for a, b in itertools.pairwise(STEPS)]
_STEP_ARRAY, _BETWEEN_ARRAY = np.array(STEPS), np.array(_BETWEEN)
MIN_SIDE = 4  # of a plane that is interpolated in
WHITE = 65280.0
MARGIN = 4  # floats before a row in `blend_rows`; it needs `SLACK` more in all
SLACK = MARGIN + 4 * LANES
_TAPS = {2: np.array([1, 3, 3, 1], np.float32) / 8, 3: np.array([1, 2, 3, 2, 1], np.float32) / 9}
_WIDE = 2 * LANES  # 16-bit sums in a vector
_NINTH_SQUARED = round(2**22 / 81)
_WORTH_THREADS = 1_000_000  # bytes to shrink
_HEADROOM = 250  # so that most of an image keeps at least seven of the sixteen bits


class Plane(NamedTuple):
    """Rows of bytes, `depth` to a pixel."""

    data: np.ndarray
    depth: int


@shared
def to_plane(coordinate: Any, step: int) -> Any:
    """An image's x or y, in a plane's pixels."""
    return (coordinate + 0.5) * (1 / step) - 0.5


@shared
def from_plane(points: Any, step: int) -> Any:
    """Points x + iy of a plane, in the image's pixels."""
    return (points + (0.5 + 0.5j)) * step - (0.5 + 0.5j)


def nearest_step(step: float) -> int:
    """The step of the plane that is closest to `step` pixels."""
    return STEPS[bisect.bisect(_BETWEEN, step)]


def nearest_steps(steps: np.ndarray) -> np.ndarray:
    """`nearest_step` for each of an array."""
    return _STEP_ARRAY[_BETWEEN_ARRAY.searchsorted(steps)]


class Pyramid:
    """Planes are made when first asked for.

    `gain` turns the image's units into theirs, and most pixels use the share `bulk` of their range.
    """

    def __init__(self, grey: np.ndarray, limits: tuple[float, float] | None = None) -> None:
        self.shape, self.gain, self.bulk = grey.shape, 256.0, 1.0
        self._coarsest = STEPS[max(bisect.bisect(STEPS, min(self.shape) // MIN_SIDE) - 1, 0)]
        if grey.dtype != np.uint8:
            low, high, self.bulk = (*limits, 1.0) if limits else working_range(grey, _HEADROOM)
            self.gain = WHITE / (high - low or 1)
            deep = np.empty(grey.shape, np.uint16)
            _stretch(frozen(np.asarray(grey, np.float32)).ravel(), low, self.gain, deep.ravel())
            grey = deep
        self._planes = {1: Plane(frozen(grey).view(np.uint8), grey.itemsize)}

    def plane(self, step: int) -> Plane:
        """The image with a pixel every `step`, one of `STEPS`."""
        if step not in self._planes:
            factor = 3 if step == 3 else 2
            source = self.plane(step // factor)
            height, width = -(-self.shape[0] // step), -(-self.shape[1] // step)
            shrunk = np.empty((height, width), np.uint16)
            if source.data.size > _WORTH_THREADS:
                thread_map(
                    lambda rows: _shrink_rows(source, factor, rows.start, shrunk[rows]),
                    even_slices(height),
                )
            else:
                _shrink_rows(source, factor, 0, shrunk)
            shrunk.setflags(write=False)
            self._planes[step] = Plane(shrunk.view(np.uint8), 2)
        return self._planes[step]

    def step_near(self, step: float) -> int:
        """The closest plane that is large enough to interpolate in."""
        return min(nearest_step(step), self._coarsest)

    def steps_near(self, steps: np.ndarray) -> np.ndarray:
        """`step_near` for each of an array."""
        return np.minimum(nearest_steps(steps), self._coarsest)

    def values(self, step: int) -> np.ndarray:
        """A plane as floats from 0 to 1."""
        data, depth = self.plane(step)
        return data / np.float32(255) if depth == 1 else data.view(np.uint16) / np.float32(WHITE)


def _shrink_rows(source: Plane, factor: int, top: int, shrunk: np.ndarray) -> None:
    length = factor * shrunk.shape[1]
    if source.depth == 1 and shrunk.shape[1] >= _WIDE:
        _shrink_bytes(source.data, factor, top, np.empty(length + 4 * _WIDE, np.uint16), shrunk)
    else:
        _shrink(source, _TAPS[factor], top, np.empty(length + SLACK, np.float32), shrunk)


@kernel
def _stretch(grey: np.ndarray, low: float, gain: float, deep: np.ndarray) -> None:
    for n in range(len(grey)):
        deep[n] = np.int32(min(max((grey[n] - low) * gain + 0.5, 0.0), WHITE))


@inline
def _added(plane: Plane, first: int, x: int, weight: float, row: np.ndarray, adds: bool) -> Vector:
    if plane.depth == 1:
        pixels = simd.convert(simd.load(plane.data, first + x, LANES), np.int32)
    else:
        pairs = simd.load(plane.data, first + 2 * x, _WIDE)
        pixels = simd.convert(simd.reinterpret(pairs, np.uint16), np.int32)
    part = simd.convert(pixels, np.float32) * weight
    return part + simd.load(row, MARGIN + x, LANES) if adds else part


@subroutine
def blend_rows(plane: Plane, top: int, taps: np.ndarray, row: np.ndarray) -> None:
    """A weighted sum of the rows from `top`, into `row[MARGIN:]`, with the borders repeated."""
    data, depth = plane
    height, stride = data.shape
    width = stride // depth
    for tap in range(len(taps) if width >= LANES else 0):
        first = min(max(top + tap, 0), height - 1) * stride
        weight, last = taps[tap] * np.float32(256 if depth == 1 else 1), width - LANES
        tail = _added(plane, first, last, weight, row, tap > 0)
        for x in range(0, last, LANES):
            simd.store(row, MARGIN + x, _added(plane, first, x, weight, row, tap > 0))
        simd.store(row, MARGIN + last, tail)
    for x in range(width if width < LANES else 0):
        row[MARGIN + x] = 0
        for tap in range(len(taps)):
            y = min(max(top + tap, 0), height - 1)
            low = data[y, 2 * x] if depth == 2 else np.uint8(0)
            row[MARGIN + x] += taps[tap] * np.float32(256 * data[y, depth * x + depth - 1] + low)
    simd.store(row, 0, simd.full(row[MARGIN], np.float32, MARGIN))
    border = simd.full(row[MARGIN + width - 1], np.float32, LANES)
    for x in range(MARGIN + width, len(row), LANES):
        simd.store(row, min(x, len(row) - LANES), border)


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
def _bytes_at(image: np.ndarray, y: int, x: int) -> Vector:
    at = min(max(y, 0), len(image) - 1) * image.shape[1] + x
    return simd.convert(simd.load(image, at, _WIDE), np.uint16)


@inline
def _every_second(sums: np.ndarray, at: int) -> Vector:
    return simd.take(simd.load(sums, at, 64), 0, 64, 2)


@inline
def _every_third(sums: np.ndarray, at: int) -> Vector:
    return simd.take(simd.load(sums, at, 96), 0, 96, 3)


@kernel
def _shrink_bytes(
    image: np.ndarray, factor: int, top: int, sums: np.ndarray, shrunk: np.ndarray
) -> None:
    """`_shrink` for an 8-bit image, whose sums fit in 16 bits. Every search begins with it."""
    (height, width), full = shrunk.shape, image.shape[1]
    for y in range(height):
        first = factor * (top + y) - 1
        for start in range(0, full, _WIDE):
            x = min(start, full - _WIDE)
            a, b = _bytes_at(image, first, x), _bytes_at(image, first + 1, x)
            c, d = _bytes_at(image, first + 2, x), _bytes_at(image, first + 3, x)
            if factor == 2:
                simd.store(sums, x + 1, a + d + (b + c) * 3)
            else:
                simd.store(sums, x + 1, a + _bytes_at(image, first + 4, x) + (b + d) * 2 + c * 3)
        sums[0] = sums[1]
        simd.store(sums, full + 1, simd.full(sums[full], np.uint16, _WIDE))
        for start in range(0, width, _WIDE):
            x = min(start, width - _WIDE)
            at = factor * x
            if factor == 2:
                inner = _every_second(sums, at + 1) + _every_second(sums, at + 2)
                pixels = (_every_second(sums, at) + _every_second(sums, at + 3) + inner * 3) << 2
            else:
                inner = _every_third(sums, at + 1) + _every_third(sums, at + 3)
                outer = _every_third(sums, at) + _every_third(sums, at + 4)
                total = simd.convert(outer + inner * 2 + _every_third(sums, at + 2) * 3, np.int32)
                pixels = simd.convert((total * _NINTH_SQUARED + 2**13) >> 14, np.uint16)
            simd.store(shrunk, y * width + x, pixels)
