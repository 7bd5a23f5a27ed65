"""The look of each cell: its gradient energy in eight directions, and its grey.

Looks do not depend on gain or offset. Taking roots lets faint detail count beside strong edges.
"""

import math

import numpy as np

from fastrec.imaging.gradients import central_difference
from fastrec.imaging.interpolation import interpolate
from fastrec.imaging.pyramid import Plane
from fastrec.jit import kernel, simd, subroutine
from fastrec.jit.maths import clip
from fastrec.jit.simd import LANES

SIDE = LANES  # cells along each axis, so a row of cells is one vector
THUMBNAIL = 4 * SIDE
N_DIRECTIONS = 8
GREY, N_CHANNELS = N_DIRECTIONS, N_DIRECTIONS + 1
UNIT = 100  # looks are bytes, in these parts

_CELLS = SIDE * SIDE
_LOOKS = N_CHANNELS * _CELLS
_MIDDLE = (THUMBNAIL - 1) / 2
_STRIDE = THUMBNAIL + LANES
_PIXELS = (THUMBNAIL + 2) * _STRIDE + LANES
_ROWS = (SIDE + 2) * N_CHANNELS * _STRIDE + LANES
_TURNS = np.exp(2j * np.pi * np.arange(N_DIRECTIONS) / N_DIRECTIONS).round(12)
_COS, _SIN = _TURNS.real.astype(np.float32), _TURNS.imag.astype(np.float32)
_POOL = np.exp(-((np.arange(12, dtype=np.float32) - 5.5) ** 2) / 10).round(5)
_POOL /= _POOL.sum()
_NARROWING = 0.6  # of a gradient's strength, taken off so that it feeds two or three directions
_ENERGY_GAIN, _ROOT_GAIN = 2.5, 3  # bring a typical edge's look near that of the grey
_FLOOR = 0.003  # of gradient energy, so that roots do not magnify noise


@subroutine
def _sample(
    plane: Plane,
    centre: complex,
    across: complex,
    down: complex,
    outside: float,
    pixels: np.ndarray,
) -> None:
    """A thumbnail whose rows are `_STRIDE` apart, with its border repeated once."""
    for row in range(THUMBNAIL):
        start, first = centre + down * (row - _MIDDLE) - across * _MIDDLE, (row + 1) * _STRIDE + 1
        for column in range(0, THUMBNAIL, LANES):
            u = simd.lane_numbers() + column
            grey, inside = interpolate(
                plane, u * across.real + start.real, u * across.imag + start.imag
            )
            if not math.isnan(outside):
                grey = simd.where(inside > 0, grey, outside)
            simd.store(pixels, first + column, grey)
        pixels[first - 1], pixels[first + THUMBNAIL] = pixels[first], pixels[first + THUMBNAIL - 1]
    for at in range(0, _STRIDE, LANES):
        simd.store(pixels, at, simd.load(pixels, _STRIDE + at, LANES))
        last = THUMBNAIL * _STRIDE + at
        simd.store(pixels, last + _STRIDE, simd.load(pixels, last, LANES))


@subroutine
def _pool_down(pixels: np.ndarray, rows: np.ndarray) -> None:
    """Add each pixel's channels to the three rows of cells that it lies near."""
    for at in range(0, len(rows), LANES):
        simd.store(rows, at, simd.full(0, np.float32, LANES))
    for row in range(THUMBNAIL):
        for column in range(0, THUMBNAIL, LANES):
            at = (row + 1) * _STRIDE + 1 + column
            gx, gy = central_difference(pixels, at, 1), central_difference(pixels, at, _STRIDE)
            spread = simd.sqrt(gx * gx + gy * gy) * _NARROWING
            for channel in range(N_CHANNELS):
                if channel == GREY:
                    value = simd.load(pixels, at, LANES)
                else:
                    value = simd.maximum(gx * _COS[channel] + gy * _SIN[channel] - spread, 0)
                for near in range(3):
                    to = ((row // 4 + near) * N_CHANNELS + channel) * _STRIDE + LANES + column
                    weight = _POOL[row % 4 + 8 - 4 * near]
                    simd.store(rows, to, simd.load(rows, to, LANES) + value * weight)


@kernel
def describe(
    plane: Plane,
    centre: complex,
    steps: np.ndarray,
    down: complex,
    outside: float,
    cells: np.ndarray,
) -> None:
    """Fill (n, N_CHANNELS, SIDE, SIDE) for n `steps` along a row, which `down` turns to a column.

    Beyond the plane the grey is `outside`, or if that is NaN the border's.
    """
    pixels, rows = simd.scratch(_PIXELS, np.float32), simd.scratch(_ROWS, np.float32)
    looks, lanes = simd.scratch(_LOOKS, np.float32), simd.lane_numbers()
    rim = 1 - _POOL[:4].sum()  # the outermost cells reach past the thumbnail
    across = simd.where((lanes == 0) | (lanes == SIDE - 1), 1 / rim, 1)
    for number in range(len(steps)):
        _sample(plane, centre, steps[number], steps[number] * down, outside, pixels)
        _pool_down(pixels, rows)
        low = simd.full(np.inf, np.float32, LANES)
        for row in range(SIDE):
            for channel in range(N_CHANNELS):
                first = ((row + 1) * N_CHANNELS + channel) * _STRIDE + LANES - 4
                value = simd.full(0, np.float32, LANES)
                for tap in range(12):
                    value += simd.take(simd.load(rows, first + tap, 64), 0, 64, 4) * _POOL[tap]
                value *= across * (1 / rim if row in (0, SIDE - 1) else 1)
                simd.store(looks, channel * _CELLS + row * SIDE, value)
            low = simd.minimum(low, simd.load(looks, GREY * _CELLS + row * SIDE, LANES))

        grey = simd.load(looks, GREY * _CELLS, _CELLS) + simd.largest(0 - low)
        gain = simd.total(grey) / (simd.total(grey * grey) + 8 * simd.total(grey) + 1)
        simd.store(looks, GREY * _CELLS, grey)
        for at in range(0, _LOOKS, LANES):
            look = simd.load(looks, at, LANES) * gain
            if at < GREY * _CELLS:
                look = (simd.sqrt(look * _ENERGY_GAIN + _FLOOR) - math.sqrt(_FLOOR)) * _ROOT_GAIN
            rounded = simd.convert(clip(look * UNIT + 0.5, 0.0, 255.0), np.int32)
            simd.store(cells[number], at, simd.convert(rounded, np.uint8))
