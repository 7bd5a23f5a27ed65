"""Local features: blobs and saddles of a plane, each described by the grey on rings round it.

A description holds circular harmonics c(m, n) = sum of grey R_n(r) exp(-i m angle). A turn by t
multiplies them by exp(-i m t), so one sampling gives both the feature's direction, which is that of
c(1, 0), and a description that does not depend on it. Gain and offset are divided out.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.estimation.peaks import parabola_peak
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.pyramid import MARGIN, SLACK, Plane, blend_rows
from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector, padded, zeros

N_VALUES, LENGTH = 32, 127  # a description's bytes, and its length as a vector
RADII = 0.0, 2.0, 4.0, 6.0, 8.2  # pixels
FEATURE = np.dtype(
    [("place", "c8"), ("direction", "c8"), ("contrast", "f4"), ("values", "i1", N_VALUES)]
)
_ANGLES = 1, 8, 12, 16, 20  # samples on each ring
_RINGS_OF_ORDER = {0: 5, 1: 4, 2: 3, 3: 3, 4: 2, 5: 2}  # the outermost; inner ones are too short
_WHITENING = 0.5  # the power of its frequency by which a harmonic is raised
_SMOOTHING = np.array([1, 4, 6, 4, 1], np.float32) / 16
_SPAN = 2  # pixels, of a second difference and of the neighbourhood that a feature tops
_INSET = 2 * _SPAN  # features lie this far within the plane
_CONTEXT = math.ceil(RADII[-1]) + 2  # rows that are read above and below a feature


def _harmonics() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sample points, each harmonic's weights on them, and its m; the steadiest come first."""
    rings = np.repeat(np.arange(len(RADII)), _ANGLES)
    turns = np.concatenate([np.exp(2j * np.pi * np.arange(count) / count) for count in _ANGLES])
    found, mean = [], 1 / np.take(_ANGLES, rings)
    for m, count in _RINGS_OF_ORDER.items():
        along = (rings - len(RADII) + count + 0.5) / count
        waves = [np.cos(np.pi * n * along) * (along > 0) * mean * turns**-m for n in range(count)]
        if m == 0:  # without the mean, and two real ones at a time
            waves = [(waves[n] + 1j * waves[n + 1]) / 2**0.5 for n in (1, 3)]
        for n, wave in enumerate(waves):
            frequency = m + 1.5 * n if m else 2.2 + 3 * n
            found.append((frequency, m, wave / np.linalg.norm(wave) * frequency**_WHITENING))
    _, orders, weights = zip(*sorted(found, key=lambda each: each[0]), strict=True)
    parts = np.stack([np.real(weights), np.imag(weights)], axis=1).reshape(N_VALUES, -1)
    return (np.take(RADII, rings) * turns), parts.astype(np.float32), np.array(orders)


_POINTS, _WEIGHTS, _ORDERS = _harmonics()
_SAMPLE_ROOM, _VALUE_ROOM = len(_POINTS) * LANES, N_VALUES * LANES


class Room(NamedTuple):
    """Working space for some rows of a plane, and the `FEATURE`s that were last `found` in it."""

    row: np.ndarray
    smooth: np.ndarray
    smooth_bytes: np.ndarray
    response: np.ndarray
    found: np.ndarray

    @classmethod
    def of(cls, n_rows: int, width: int) -> Room:
        """For this many rows of this width, or less."""
        stride = padded(width + _INSET)
        smooth = np.empty((n_rows + 2 * _CONTEXT + 1) * stride, np.uint16)
        row, response = np.empty(stride + SLACK, np.float32), np.empty(len(smooth), np.float32)
        found = np.empty((n_rows // (_SPAN + 1) + 1) * (width // (_SPAN + 1) + 1), FEATURE)
        return cls(row, smooth, smooth.view(np.uint8), response, found)


def features_of(plane: Plane, floor: float, rows: range | None = None) -> np.ndarray:
    """The `FEATURE`s in these rows of a plane whose second differences exceed `floor`."""
    rows = range(len(plane.data)) if rows is None else rows
    room = Room.of(len(rows), plane.data.shape[1] // plane.depth)
    return room.found[: find_features(plane, (rows.start, rows.stop), floor, room)]


@subroutine
def _smooth(plane: Plane, top: int, row: np.ndarray, smooth: np.ndarray) -> None:
    n_rows, stride = smooth.shape
    for y in range(n_rows):
        blend_rows(plane, top + y - 2, _SMOOTHING, row)
        for x in range(0, stride, LANES):
            blend = zeros()
            for tap in range(len(_SMOOTHING)):
                blend += simd.load(row, MARGIN + x + tap - 2, LANES) * _SMOOTHING[tap]
            pixels = simd.convert(simd.convert(blend, np.int32), np.uint16)
            simd.store(smooth, y * stride + x, pixels)


@inline
def _at(smooth: np.ndarray, at: int) -> Vector:
    return simd.convert(simd.convert(simd.load(smooth, at, LANES), np.int32), np.float32)


@subroutine
def _respond(smooth: np.ndarray, response: np.ndarray) -> None:
    """The size of the Hessian's determinant, which is zero along a straight edge."""
    n_rows, stride = smooth.shape
    down = _SPAN * stride
    for at in range(down + _SPAN, (n_rows - 1) * stride - down, LANES):
        twice = _at(smooth, at) * 2
        xx = _at(smooth, at - _SPAN) + _at(smooth, at + _SPAN) - twice
        yy = _at(smooth, at - down) + _at(smooth, at + down) - twice
        falling = _at(smooth, at - stride - 1) + _at(smooth, at + stride + 1)
        xy = falling - _at(smooth, at - stride + 1) - _at(smooth, at + stride - 1)
        simd.store(response, at, simd.absolute(xx * yy - xy * xy))


@subroutine
def _pick(
    response: np.ndarray, rows: tuple[int, int], width: int, least: float, found: np.ndarray
) -> int:
    """The places where the response tops its neighbourhood; of equals, the first."""
    stride, count = response.shape[1], 0
    for y in range(rows[0], rows[1]):
        for left in range(_INSET, width - _INSET, LANES):
            at = y * stride + left
            here, earlier, later = simd.load(response, at, LANES), zeros() + least, zeros()
            if not simd.any_lane(here > earlier):
                continue
            for dy in range(_SPAN + 1):
                for dx in range(-_SPAN if dy else 1, _SPAN + 1):
                    shift = dy * stride + dx
                    earlier = simd.maximum(earlier, simd.load(response, at - shift, LANES))
                    later = simd.maximum(later, simd.load(response, at + shift, LANES))
            tops = simd.where((here > earlier) & (here >= later), simd.lane_numbers() + 1, 0)
            while simd.any_lane(tops > 0):
                lane = simd.largest(tops)
                tops, x = simd.where(tops < lane, tops, 0), left + int(lane) - 1
                if x < width - _INSET:
                    peak = response[y, x]
                    across = parabola_peak(response[y, x - 1], peak, response[y, x + 1])
                    down = parabola_peak(response[y - 1, x], peak, response[y + 1, x])
                    found[count].place = complex(x + across, y + down)
                    found[count].contrast, count = math.sqrt(peak), count + 1
    return count


@inline
def _row(values: np.ndarray, number: int) -> Vector:
    return simd.load(values, number * LANES, LANES)


@subroutine
def _describe(smooth: Plane, features: np.ndarray) -> None:
    """Fill in the direction and values of up to `LANES` features, one in each lane."""
    samples, values = simd.scratch(_SAMPLE_ROOM, np.float32), simd.scratch(_VALUE_ROOM, np.float32)
    for lane in range(LANES):
        place = features[min(lane, len(features) - 1)].place
        values[lane], values[LANES + lane] = place.real, place.imag
    x, y = _row(values, 0), _row(values, 1)
    for n in range(len(_POINTS)):
        simd.store(
            samples, n * LANES, bilinear(smooth, x + _POINTS[n].real, y + _POINTS[n].imag)[0]
        )
    squares = zeros() + 1e-6
    for number in range(0, N_VALUES, 2):
        real = imag = zeros()
        for n in range(len(_POINTS)):
            real += _row(samples, n) * _WEIGHTS[number, n]
            imag += _row(samples, n) * _WEIGHTS[number + 1, n]
        simd.store(values, number * LANES, simd.join(real, imag))
        squares += real * real + imag * imag
    real, imag = _row(values, 0) + 1e-3, _row(values, 1)
    size = simd.sqrt(real * real + imag * imag) + 1e-20
    cos, sin, gain = real / size, (0 - imag) / size, LENGTH / simd.sqrt(squares)
    for number in range(0, N_VALUES, 2):
        real, imag = _row(values, number) * gain, _row(values, number + 1) * gain
        for _ in range(_ORDERS[number // 2]):
            real, imag = real * cos - imag * sin, real * sin + imag * cos
        simd.store(values, number * LANES, simd.floor(simd.join(real, imag) + 0.5))
    simd.store(samples, 0, simd.join(cos, sin))
    for lane in range(len(features)):
        feature = features[lane]
        feature.direction = complex(samples[lane], samples[LANES + lane])
        for number in range(N_VALUES):
            feature.values[number] = np.int32(values[number * LANES + lane])


@kernel
def find_features(plane: Plane, rows: tuple[int, int], floor: float, room: Room) -> int:
    """`features_of` for kernels: it fills `room.found`, and returns their number."""
    height, width = len(plane.data), plane.data.shape[1] // plane.depth
    top, bottom = max(rows[0] - _CONTEXT, 0), min(rows[1] + _CONTEXT, height)
    first, stop = max(rows[0], _INSET), min(rows[1], height - _INSET)
    if first >= stop or width <= 2 * _INSET:
        return 0
    n_rows, stride, found = bottom - top + 1, padded(width + _INSET), room.found
    smooth = room.smooth[: n_rows * stride].reshape(n_rows, stride)
    smooth_bytes = room.smooth_bytes[: 2 * smooth.size].reshape(n_rows, 2 * stride)
    room.response[: smooth.size] = 0
    response = room.response[: smooth.size].reshape(n_rows, stride)
    _smooth(plane, top, room.row, smooth)
    _respond(smooth, response)
    count = _pick(response, (first - top, stop - top), width, floor * floor, found)
    for start in range(0, count, LANES):
        _describe(Plane(smooth_bytes, 2), found[start : min(start + LANES, count)])
    for number in range(count):
        found[number].place += 1j * top
    return count
