"""A small copy of an image, with red, green, blue and grey side by side in each pixel."""

import numpy as np

from fastrec.imaging.reading import LUMA, frozen
from fastrec.jit import inline, kernel, simd
from fastrec.jit.simd import LANES, Vector

DEPTH, GREY = 4, 3
_NO_LIGHT_LEVEL = 0.8  # values that all lie above this share of the top have an arbitrary zero


def thumbnail_of(pixels: np.ndarray, step: int) -> tuple[np.ndarray, float]:
    """The means of squares of `step` pixels, as (height, width, `DEPTH`) from black at 0 to 1,
    and the value that 1 stands for.

    `pixels` are uint8 or float32, with one channel or with red, green and blue first.
    """
    height, width, depth = pixels.shape
    channels = (0, 1, 2) if depth > 1 else (0, 0, 0)
    if pixels.strides[2] < 0:  # a view of OpenCV's order, which need not be copied
        pixels, channels = pixels[..., ::-1], channels[::-1]
    thumbnail = np.empty((height // step, width // step, DEPTH), np.float32)
    sums = np.empty(width * depth, np.float32)
    rows = frozen(pixels).reshape(height, -1)
    return thumbnail, _shrink(rows, (depth, *channels), step, sums, thumbnail) / step**2


@inline
def pixel_at(thumbnail: np.ndarray, number: int) -> Vector:
    """One pixel, counted row after row."""
    return simd.load(thumbnail, number * DEPTH, DEPTH)


@inline
def grey_at(thumbnail: np.ndarray, number: int) -> float:
    """Its grey."""
    return float(simd.total(simd.load(thumbnail, number * DEPTH + GREY, 1)))


@inline
def gap(first: Vector, second: Vector) -> float:
    """The greatest difference between two pixels in any channel."""
    return float(simd.largest(simd.absolute(first - second)))


@kernel
def _shrink(
    rows: np.ndarray, layout: tuple, step: int, sums: np.ndarray, thumbnail: np.ndarray
) -> float:
    (height, width, _), length = thumbnail.shape, rows.shape[1]
    depth, red_at, green_at, blue_at = layout
    low = simd.full(np.inf, np.float32, DEPTH)
    high, whole = 0 - low, length // LANES * LANES
    for y in range(height):
        for at in range(0, whole, LANES):
            total = simd.zeros()
            for row in range(y * step, (y + 1) * step):
                total += simd.convert(simd.load(rows, row * length + at, LANES), np.float32)
            simd.store(sums, at, total)
        sums[whole:] = 0
        for at in range(whole, length):
            for row in range(y * step, (y + 1) * step):
                sums[at] += rows[row, at]
        for x in range(width):
            red = green = blue = np.float32(0)
            for at in range(x * step * depth, (x + 1) * step * depth, depth):
                red, green = red + sums[at + red_at], green + sums[at + green_at]
                blue += sums[at + blue_at]
            own = thumbnail[y, x]
            own[0], own[1], own[2] = red, green, blue
            own[GREY] = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
    for number in range(height * width):
        pixel = pixel_at(thumbnail, number)
        low, high = simd.minimum(low, pixel), simd.maximum(high, pixel)
    least, most = -simd.largest(0 - low), simd.largest(high)
    black = 0.0 if 0 <= least <= _NO_LIGHT_LEVEL * most else least
    gain = 1 / (most - black) if most > black else 0.0
    for number in range(height * width):
        simd.store(thumbnail, number * DEPTH, (pixel_at(thumbnail, number) - black) * gain)
    return float(most)
