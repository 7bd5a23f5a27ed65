"""An object's colours, compared under each lamp that might have lit it.

A palette is a histogram over hue, saturation and brightness relative to the object's mean, raised
to the power 3/8 so that a small patch counts, and of unit length. Two are as alike as their cosine.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.colour import tints_of
from fastrec.jit import kernel, simd, subroutine
from fastrec.jit.maths import LN2, clip, log2
from fastrec.jit.simd import LANES, Vector, padded
from fastrec.recognition import tuning
from fastrec.recognition.outlining import Canvas
from fastrec.recognition.thumbnails import DEPTH

_SIDE, _LEVELS = 16, 4  # bins along each axis of chromaticity, and of brightness
N_BINS, UNIT = _SIDE * _SIDE * _LEVELS, 400  # a palette's bytes are in these parts
_TILE = 64  # views that are compared together
_MOST_SAMPLES = 2048
_SAMPLE_ROOM, _PLACE_ROOM = 3 * _MOST_SAMPLES, 4 * LANES
_LAMPS = np.array(
    [(warmth, tint) for tint, warmths in tuning.LAMPS.items() for warmth in warmths], np.float32
)
# Each lamp's gains on red, green and blue that undo it, and what it costs.
_GAINS = np.exp(_LAMPS @ [[-1 / 2, 0, 1 / 2], [3**-0.5 / 2, -(3**-0.5), 3**-0.5 / 2]]).astype("f4")
_COSTS = np.minimum((_LAMPS**2).sum(axis=1) / tuning.SAME_LAMP**2, 1) * tuning.OTHER_LAMP
_TOLLS = np.exp(_COSTS).astype(np.float32)


class Palettes(NamedTuple):
    """The palettes of all views, as (tiles, `N_BINS`, `_TILE`) bytes."""

    tiles: np.ndarray
    n_views: int

    @classmethod
    def of(cls, palettes: np.ndarray) -> Palettes:
        """For (views, `N_BINS`) bytes."""
        rows = np.pad(palettes, ((0, -len(palettes) % _TILE), (0, 0)))
        return cls(rows.reshape(-1, _TILE, N_BINS).transpose(0, 2, 1).copy(), len(palettes))

    def misfits(self, canvas: Canvas) -> np.ndarray:
        """For each view, the least over the lamps of (1 + floor - cosine) exp(the lamp's cost)."""
        misfits = np.empty(padded(self.n_views, _TILE), np.float32)
        _compare(canvas, self.tiles, misfits)
        return misfits[: self.n_views]


def palette_of(canvas: Canvas) -> np.ndarray:
    """The bytes for an outlined thumbnail."""
    _learn(canvas, palette := np.empty(N_BINS, np.float32))
    return (palette * UNIT + 0.5).clip(0, 255).astype(np.uint8)


@subroutine
def _sample(canvas: Canvas, most: int, samples: np.ndarray) -> int:
    """Fill three rows with evenly spread pixels that are clear of the rim, or else with any."""
    mask, chosen, width, count = canvas.mask, canvas.work[0], canvas.thumbnail.shape[1], 0
    for n in range(width, len(mask) - width):
        chosen[count] = n
        count += mask[n] & mask[n - 1] & mask[n + 1] & mask[n - width] & mask[n + width]
    for n in range(len(mask) if count < LANES else 0):
        chosen[min(count, len(mask) - 1)] = n
        count = min(count + mask[n], len(mask))
    n_samples, values = min(-(-count // LANES) * LANES, most), canvas.thumbnail.reshape(-1)
    for n in range(n_samples):
        at = chosen[n * count // n_samples] * DEPTH
        for channel in range(3):
            samples[channel * _MOST_SAMPLES + n] = values[at + channel]
    return n_samples


@subroutine
def _total(samples: np.ndarray, channel: int, count: int) -> float:
    total = simd.zeros()
    for at in range(0, count, LANES):
        total += simd.load(samples, channel * _MOST_SAMPLES + at, LANES)
    return float(simd.total(total))


@subroutine
def _place(red: Vector, green: Vector, blue: Vector, places: np.ndarray) -> None:
    """Rows of: the first of four bins of chromaticity, the shares of the others, and brightness."""
    u, v = tints_of(log2(red) * LN2, log2(green) * LN2, log2(blue) * LN2)
    squeeze = tuning.WIDEST_COLOUR / (simd.sqrt(u * u + v * v) + tuning.HALF_SATURATED)
    x, y = (
        clip(u * squeeze + (_SIDE - 1) / 2, 0.0, _SIDE - 1.001),
        clip(v * squeeze + (_SIDE - 1) / 2, 0.0, _SIDE - 1.001),
    )
    level = log2((red + green + blue) * (1 / (3 + 3 * tuning.DARK))) * (LN2 / tuning.LEVEL_PITCH)
    column, row = simd.floor(x), simd.floor(y)
    simd.store(places, 0, simd.join((row * _SIDE + column) * _LEVELS, x - column))
    simd.store(places, 2 * LANES, simd.join(y - row, clip(level + 2, 0.0, _LEVELS - 1.0)))


@subroutine
def _fill(samples: np.ndarray, count: int, gains: np.ndarray, palette: np.ndarray) -> None:
    """The palette of the samples under some gains."""
    places, total, palette[:] = simd.scratch(_PLACE_ROOM, np.float32), 1e-9, 0
    for channel in range(3):
        total += gains[channel] * _total(samples, channel, count)
    levels = simd.tile(simd.take(simd.lane_numbers(), 0, _LEVELS, 1), 2)
    is_right, scale = simd.take(simd.lane_numbers(), 0, 8, 1) >= _LEVELS, 3 * count / total
    for at in range(0, count, LANES):
        red = simd.load(samples, at, LANES) * (gains[0] * scale) + tuning.DARK
        green = simd.load(samples, _MOST_SAMPLES + at, LANES) * (gains[1] * scale) + tuning.DARK
        blue = simd.load(samples, 2 * _MOST_SAMPLES + at, LANES) * (gains[2] * scale) + tuning.DARK
        _place(red, green, blue, places)
        for lane in range(LANES):
            first, right, down = int(places[lane]), places[LANES + lane], places[2 * LANES + lane]
            shares = simd.maximum(1 - simd.absolute(levels - places[3 * LANES + lane]), 0)
            shares *= simd.where(is_right, right, 1 - right)
            simd.store(palette, first, simd.load(palette, first, 8) + shares * (1 - down))
            first += _SIDE * _LEVELS
            simd.store(palette, first, simd.load(palette, first, 8) + shares * down)
    squares = simd.zeros()
    for at in range(0, N_BINS, LANES):
        if simd.any_lane(simd.load(palette, at, LANES) > 0):
            fourth = simd.sqrt(simd.sqrt(simd.load(palette, at, LANES)))
            simd.store(palette, at, fourth * simd.sqrt(fourth))
            squares += fourth * fourth * fourth
    inverse = 1 / math.sqrt(simd.total(squares))
    for at in range(0, N_BINS, LANES):
        simd.store(palette, at, simd.load(palette, at, LANES) * inverse)


@kernel
def _learn(canvas: Canvas, palette: np.ndarray) -> None:
    samples = simd.scratch(_SAMPLE_ROOM, np.float32)
    _fill(samples, _sample(canvas, np.intp(_MOST_SAMPLES), samples), _GAINS[0], palette)


@kernel
def _compare(canvas: Canvas, tiles: np.ndarray, misfits: np.ndarray) -> None:
    """A palette has few bins in use, and only those are read."""
    samples, palette = simd.scratch(_SAMPLE_ROOM, np.float32), simd.scratch(N_BINS, np.float32)
    used, count = simd.scratch(N_BINS, np.int32), _sample(canvas, np.intp(tuning.SAMPLES), samples)
    misfits[:] = np.inf
    for lamp in range(len(_GAINS)):
        _fill(samples, count, _GAINS[lamp], palette)
        n_used = 0
        for at in range(0, N_BINS, LANES):
            for number in range(at, at + LANES * simd.any_lane(simd.load(palette, at, LANES) > 0)):
                used[n_used], n_used = number, n_used + (palette[number] > 0)
        for tile in range(len(tiles)):
            dots = simd.full(0, np.float32, _TILE)
            for number in used[:n_used]:
                theirs = simd.convert(simd.load(tiles[tile], number * _TILE, _TILE), np.int32)
                dots = simd.fma(simd.convert(theirs, np.float32), palette[number], dots)
            misfit = (simd.maximum(1 - dots * (1 / UNIT), 0) + tuning.COLOUR_FLOOR) * _TOLLS[lamp]
            held = simd.load(misfits, tile * _TILE, _TILE)
            simd.update(misfits, tile * _TILE, simd.minimum(held, misfit))
