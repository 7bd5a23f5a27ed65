"""The round dots in a photograph, dark or light, and their exact centres."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.parallel import thread_map

_WINDOWS = 1 / 3, 1 / 10, 1 / 30  # of the image's side: a dot differs from the mean over this
_LEAST_AREA = 8  # pixels
_FILLED = 0.93, 1.07  # a dot's area, over that of the ellipse with its moments
_MOST_ELONGATION = 3
_RING = 0.47, 0.58  # cells from a dot's centre, where its ground is read
_FULL_DEPTH = 0.7  # the quantile of its core's depths
_BLUR_SPAN = 5  # pixels; a window round its core that holds its edge
_PIXELS_A_PART = 100_000  # so that the arrays stay in the cache
_EDGE = 0.15  # of a dot's depth, at either end of which a pixel counts as all ground or all dot


class Dots(NamedTuple):
    """An image in which they are dark, their centres as x + iy, and their areas."""

    image: np.ndarray
    centres: np.ndarray
    areas: np.ndarray


def candidate_dots(grey: np.ndarray) -> Iterator[Dots]:
    """What look like dots, for each polarity and a few sizes."""
    smooth = ndimage.uniform_filter(image := grey.astype(np.float32), 3)
    for share in _WINDOWS:
        window = max(round(share * math.sqrt(grey.size)), 5)
        relief = smooth - ndimage.uniform_filter(smooth, window)
        depth = ndimage.uniform_filter(np.abs(relief), window)
        yield Dots(image, *_round_blobs(relief < -depth))
        yield Dots(-image, *_round_blobs(relief > depth))


def _round_blobs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres and areas of the whole, filled ellipses in a mask."""
    blobs, _ = ndimage.label(mask)
    y, x = np.nonzero(blobs)
    numbers, places = blobs[y, x] - 1, x + 1j * y
    areas = np.bincount(numbers)

    def means(values: np.ndarray) -> np.ndarray:
        return (
            np.asarray(np.bincount(numbers, values.real) + 1j * np.bincount(numbers, values.imag))
            / areas
        )

    spokes = places - (centres := means(places))[numbers]
    total, uneven = means(spokes * spokes.conj()).real + 1 / 6, np.abs(means(spokes**2))
    major, minor = np.sqrt(2 * (total + uneven)), np.sqrt(2 * (total - uneven))  # half axes
    filled = areas / (np.pi * major * minor)
    is_dot = (areas >= _LEAST_AREA) & (major < _MOST_ELONGATION * minor)
    is_dot &= (filled > _FILLED[0]) & (filled < _FILLED[1])
    cut = np.concatenate([blobs[0], blobs[-1], blobs[:, 0], blobs[:, -1]])
    is_dot[cut[cut > 0] - 1] = False
    return centres[is_dot], areas[is_dot]


def exact_centres(dots: Dots, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The centroid of each dot's depth below the sloping ground round it; NaN if that is cut off.

    `across` and `down` lead to its neighbours. In their terms it is a circle, narrower than a cell.
    """
    reaches = _RING[1] * np.maximum(
        np.hypot(across.real, down.real), np.hypot(across.imag, down.imag)
    )
    order, centres = np.argsort(reaches), np.empty_like(dots.centres)

    def measure(some: np.ndarray) -> None:
        cells = _Cells(dots.centres[some], across[some], down[some])
        centres[some] = _centroids(dots.image, cells, math.ceil(reaches[some].max()))

    n_parts = math.ceil(np.square(2 * reaches).sum() / _PIXELS_A_PART)
    thread_map(measure, np.array_split(order, min(n_parts, len(order))))
    return centres


class _Cells(NamedTuple):
    centres: np.ndarray
    across: np.ndarray
    down: np.ndarray


def _centroids(image: np.ndarray, cells: _Cells, reach: int) -> np.ndarray:
    """Arrays here have the axes (dot, row, column)."""
    near, across, down = (each[:, None, None].astype(np.complex64) for each in cells)
    offsets = np.arange(-reach, reach + 1)
    columns, rows = (
        near.real.round().astype(int) + offsets,
        near.imag.round().astype(int) + offsets[:, None],
    )
    height, width = image.shape
    greys = image[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    is_inner = (rows > 0) & (rows < height - 1) & (columns > 0) & (columns < width - 1)
    x, y = columns.astype(np.float32) - near.real, rows.astype(np.float32) - near.imag
    radii = np.square(x * down.imag - y * down.real) + np.square(y * across.real - x * across.imag)
    radii = np.sqrt(radii) / np.abs((across.conj() * down).imag)

    depths = _ground(greys, is_inner & (radii > _RING[0]) & (radii < _RING[1]), x, y) - greys
    depths *= radii < 0.5
    core = depths > ndimage.uniform_filter(depths, (1, 3, 3)).max((1, 2), keepdims=True) / 2
    full = [
        np.quantile(e[own], _FULL_DEPTH) if own.any() else np.nan
        for e, own in zip(depths, core, strict=True)
    ]
    shares = ((depths / np.array(full, np.float32)[:, None, None] - _EDGE) / (1 - 2 * _EDGE)).clip(
        0, 1
    )
    shares *= ndimage.maximum_filter(core, (1, _BLUR_SPAN, _BLUR_SPAN))
    pull = np.vecdot(shares.sum(1), x[:, 0]) + 1j * np.vecdot(shares.sum(2), y[..., 0])
    is_cut_off = (core & ~is_inner).any((1, 2))
    centroids = near.ravel() + pull.astype(complex) * (1 / shares.sum((1, 2)))
    return np.where(is_cut_off, np.nan, centroids)


def _ground(greys: np.ndarray, ring: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each dot, the plane that fits the greys on its ring."""
    dot, row, column = np.nonzero(ring)
    terms = np.stack([np.ones(len(dot)), x[dot, 0, column], y[dot, row, 0], greys[ring]])
    sums = np.array([[np.bincount(dot, a * b, len(ring)) for b in terms[:3]] for a in terms]).T
    planes = np.linalg.pinv(sums[..., :3]) @ sums[..., 3:]
    level, slope_x, slope_y = planes.astype(np.float32).transpose(1, 0, 2)[..., None]
    return np.asarray(level + slope_x * x + slope_y * y)
