"""Telling an object from a backdrop that may have a gradient, several tones or a shadow.

The backdrop spreads inwards from the smooth stretches of the border. Each pixel hands its
neighbours the colour that it expects, which may drift only as fast as the border's does.
"""

from typing import NamedTuple

import numpy as np

from fastrec.imaging.backdrop import drop_specks
from fastrec.jit import inline, simd, subroutine
from fastrec.jit.maths import clip
from fastrec.recognition import tuning
from fastrec.recognition.thumbnails import DEPTH, gap, grey_at, pixel_at

_BINS = 256  # for the quantiles of differences, which lie between 0 and a quarter
_DRIFT_SPAN = 8  # pixels of the border over which its slope is measured


class Terms(NamedTuple):
    """How the backdrop may vary in one image."""

    tolerance: float
    drift: float  # for each pixel
    contrast: float
    leniency: tuning.Leniency


class Canvas(NamedTuple):
    """A thumbnail with what is found out about each pixel, counted row after row."""

    thumbnail: np.ndarray
    grounds: np.ndarray  # as the thumbnail: the backdrop's colour, where it shows
    mask: np.ndarray  # 1 on the object
    work: np.ndarray  # (2, pixels)

    @classmethod
    def of(cls, thumbnail: np.ndarray) -> Canvas:
        """With room for the rest."""
        size = thumbnail.size // DEPTH
        work = np.empty((2, size), np.int32)
        return cls(thumbnail, np.empty_like(thumbnail), np.empty(size, np.uint8), work)


@subroutine
def outline(canvas: Canvas, leniency: tuning.Leniency) -> None:
    """Fill the mask and the grounds. With no backdrop, the mask is everything."""
    thumbnail, mask, ring = canvas.thumbnail, canvas.mask, canvas.work[1]
    mask[:], ring = 1, ring[: _trace_border(len(thumbnail), thumbnail.shape[1], ring)]
    contrast = _contrast(thumbnail)
    grain = _typical_gap(thumbnail, ring, np.intp(1), 0.5)
    tolerance = max(tuning.GRAINS * grain, tuning.LEAST_TOLERANCE * contrast)
    n_seeds = _seed(canvas, ring, tolerance)
    if tolerance > tuning.MOST_TOLERANCE * contrast or n_seeds < tuning.PLAIN_BORDER * len(ring):
        mask[:] = 1
        return
    slope = _typical_gap(thumbnail, canvas.work[0, :n_seeds], np.intp(_DRIFT_SPAN), 0.8)
    drift = tuning.DRIFT * max(slope - 2 * grain, 0.0) / _DRIFT_SPAN
    count = _spread(canvas, n_seeds, Terms(tolerance, drift, contrast, leniency), np.bool_(False))
    if leniency.steepest:
        shaded = _spread(canvas, count, Terms(tolerance, 0.0, contrast, leniency), np.bool_(True))
        if shaded - count > tuning.MOST_SHADE * (len(mask) - count):  # it has leaked
            for number in canvas.work[0, count:shaded]:
                mask[number] = 1
    _open(mask, thumbnail.shape[1], canvas.work[0])
    drop_specks(mask, thumbnail.shape[1], canvas.work)


@subroutine
def _trace_border(height: int, width: int, ring: np.ndarray) -> int:
    """List the border's pixels clockwise, and return their number."""
    count = number = 0
    for length, way in (width, 1), (height, width), (width, -1), (height, -width):
        for _ in range(length - 1):
            ring[count], count, number = number, count + 1, number + way
    return count


@subroutine
def _contrast(thumbnail: np.ndarray) -> float:
    low = high = pixel_at(thumbnail, 0)
    for number in range(thumbnail.size // DEPTH):
        pixel = pixel_at(thumbnail, number)
        low, high = simd.minimum(low, pixel), simd.maximum(high, pixel)
    return gap(low, high)


@subroutine
def _typical_gap(thumbnail: np.ndarray, path: np.ndarray, span: int, share: float) -> float:
    """A quantile of the differences between pixels that lie `span` apart on a path."""
    counts, total = simd.scratch(_BINS, np.int32), 0
    counts[:] = 0
    for n in range(len(path) - span):
        apart = gap(pixel_at(thumbnail, path[n]), pixel_at(thumbnail, path[n + span]))
        counts[int(min(apart * 4 * _BINS, _BINS - 1))] += 1
    for height in range(_BINS):
        total += counts[height]
        if total >= share * (len(path) - span):
            break
    return (height + 0.5) / (4 * _BINS)


@subroutine
def _seed(canvas: Canvas, ring: np.ndarray, tolerance: float) -> int:
    """Queue the smooth runs of the border that are long, or turn a corner; return their length.

    An object that touches the border does so in a short run within one side.
    """
    thumbnail, (height, width, _), length = canvas.thumbnail, canvas.thumbnail.shape, len(ring)
    count, first, has_corner, is_first_run = 0, 0, False, True
    for n in range(2 * length):
        before, here, after = ring[(n - 1) % length], ring[n % length], ring[(n + 1) % length]
        is_whole = n - first == length
        if is_whole or gap(pixel_at(thumbnail, before), pixel_at(thumbnail, after)) > tolerance:
            least = tuning.CORNER_RUN if has_corner else tuning.LONG_RUN
            if n - first > least * length and (is_whole or not is_first_run):
                for place in range(first, n):
                    count = _sow(canvas, ring, (first, place, n), count)
            first, has_corner, is_first_run = n + 1, False, False
        has_corner |= here in (0, width - 1, (height - 1) * width, height * width - 1)
    return count


@inline
def _sow(canvas: Canvas, ring: np.ndarray, run: tuple[int, int, int], count: int) -> int:
    """Queue one place of a run, with a mean of its neighbours for a ground."""
    (first, place, stop), total = run, simd.full(0, np.float32, DEPTH)
    if not canvas.mask[ring[place % len(ring)]]:
        return count
    for near in range(place - 2, place + 3):
        total += pixel_at(canvas.thumbnail, ring[min(max(near, first), stop - 1) % len(ring)])
    return _claim(canvas, ring[place % len(ring)], total * 0.2, count)


@inline
def _claim(canvas: Canvas, number: int, ground: simd.Vector, count: int) -> int:
    simd.store(canvas.grounds, number * DEPTH, ground)
    canvas.mask[number], canvas.work[0, count] = 0, number
    return count + 1


@inline
def _is_shade(canvas: Canvas, number: int, other: int, terms: Terms) -> bool:
    """Whether the `other` pixel may be its neighbour's ground in another light."""
    ground, pixel = pixel_at(canvas.grounds, number), pixel_at(canvas.thumbnail, other)
    level, grey, (darker, lighter, steepest) = (
        grey_at(canvas.grounds, number),
        grey_at(canvas.thumbnail, other),
        terms.leniency,
    )
    lighter *= terms.contrast
    return (
        darker * level <= grey < level + max(lighter, terms.tolerance)
        and -max(steepest * level, lighter)
        < grey - grey_at(canvas.thumbnail, number)
        < max(tuning.SHADE_RISE * terms.tolerance, lighter)
        and gap(pixel, ground * min(grey / (level + 1e-6), 1) + max(grey - level, 0))
        < terms.tolerance
    )


@subroutine
def _spread(canvas: Canvas, count: int, terms: Terms, into_shade: bool) -> int:
    """Claim the neighbours of each queued pixel, unless one is the object's: so no gap in a faint
    outline lets the backdrop in. Returns the new length of the queue."""
    (height, width, _), mask, done = canvas.thumbnail.shape, canvas.mask, 0
    while done < count:
        number, done, is_clear = np.intp(canvas.work[0, done]), done + 1, True
        ground, column = pixel_at(canvas.grounds, number), np.uint32(number) % np.uint32(width)
        near = (
            number - (column > 0),
            number + (column < width - 1),
            number - width * (number >= width),
            number + width * (number < (height - 1) * width),
        )
        for other in near:
            if mask[other] and gap(pixel_at(canvas.thumbnail, other), ground) >= terms.tolerance:
                is_clear = is_clear and into_shade and _is_shade(canvas, number, other, terms)
        for other in near:
            if is_clear and mask[other]:
                change = clip(pixel_at(canvas.thumbnail, other) - ground, -terms.drift, terms.drift)
                count = _claim(canvas, other, ground + change, count)
    return count


@subroutine
def _open(mask: np.ndarray, width: int, solid: np.ndarray) -> None:
    """Drop lines that are too thin to be an object's, such as that between two tones."""
    size = len(mask)
    solid[:] = 0
    for n in range(size - width - 2):
        at = np.uintp(n)
        upper, lower = mask[at:], mask[at + np.uintp(width) :]
        solid[at] = upper[0] & upper[1] & lower[0] & lower[1]
    for n in range(size):
        above = max(n - width, 0)
        mask[n] = solid[n] | solid[max(n - 1, 0)] | solid[above] | solid[max(above - 1, 0)]
