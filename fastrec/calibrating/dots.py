"""The round dots in a photograph, dark or light, and their exact centres."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

_WINDOWS = 1 / 3, 1 / 10, 1 / 30  # of the image's side: a dot differs from the mean over this
_LEAST_AREA = 8  # pixels
_FILLED = 0.93, 1.07  # a dot's area, over that of the ellipse with its moments
_MOST_ELONGATION = 3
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


def exact_centre(image: np.ndarray, near: complex, steps: tuple[complex, complex]) -> complex:
    """The centroid of a dark dot's depth below the sloping ground round it; NaN if that is cut off.

    `steps` lead to its neighbours. In their terms the dot is a circle, with a radius below a half.
    """
    across, down = steps
    reach = math.ceil((abs(across) + abs(down)) / 2)
    left, top = max(round(near.real) - reach, 0), max(round(near.imag) - reach, 0)
    piece = image[top : round(near.imag) + reach + 1, left : round(near.real) + reach + 1]
    y, x = np.indices(piece.shape)
    spokes = x + left + 1j * (y + top) - near
    cell = (across.conjugate() * down).imag
    radii = np.hypot((spokes.conj() * down).imag, (across.conjugate() * spokes).imag) / abs(cell)
    inside, ring = radii < 0.5, (radii > 0.47) & (radii < 0.58)
    terms = np.stack([np.ones(piece.shape), spokes.real, spokes.imag], axis=-1)
    ground = terms @ np.linalg.lstsq(terms[ring], piece[ring])[0]
    depths = ground - piece
    core = inside & (depths > ndimage.uniform_filter(depths, 3)[inside].max() / 2)
    if not core.any() or core[[0, -1]].any() or core[:, [0, -1]].any():
        return complex(np.nan, np.nan)
    core, area = ndimage.binary_dilation(core, iterations=3) & inside, core
    shares = (depths / np.percentile(depths[area], 70) - _EDGE) / (1 - 2 * _EDGE)
    return complex(np.average(spokes, weights=shares.clip(0, 1) * core) + near)
