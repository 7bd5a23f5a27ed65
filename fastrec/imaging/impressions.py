"""What stays of a colour image when its objects turn a little: colours, soft edges and shading."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.imaging.colour import chromaticity
from fastrec.imaging.gradients import slopes_of
from fastrec.imaging.pyramid import Pyramid
from fastrec.imaging.ranges import nominal_white
from fastrec.imaging.reading import frozen

SHADES = 20, 20, 8  # bins: two of chromaticity, and one of brightness
_DARK = 1 / 16  # of white, added so that dark pixels have little colour
_HALF_WAY, _WIDEST = 0.7, 0.8  # chromaticity c is binned as c / (|c| + half way), up to the widest
_FAINT_EDGE = 0.02  # in the root of grey, for each pixel
_EDGE_BLUR, _SHADING_BLUR, _SHADING_KEPT = 1.2, 3.0, 0.5  # pixels, and a share of the slow changes


class Impression(NamedTuple):
    """One plane of an image. The last three are read-only bytes, in which 128 is zero."""

    shades: np.ndarray  # each pixel's bin among `SHADES`, flattened
    doubled_x: np.ndarray  # the local mean of g^2 / |g|^2, for each colour's gradient g
    doubled_y: np.ndarray
    shading: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, step: int) -> Impression:
        """For an RGB image."""
        limits = 0, nominal_white(pixels)
        colours = [Pyramid(pixels[..., n], limits).values(step) + _DARK for n in range(3)]
        roots = [np.sqrt(each) for each in colours]
        slopes = [slopes_of(Pyramid(each, (0, 2)).plane(1)) for each in roots]
        doubled = slopes[0] ** 2 + slopes[1] ** 2 + slopes[2] ** 2
        doubled /= np.abs(doubled) + 3 * (_FAINT_EDGE / 2) ** 2
        grey = (roots[0] + roots[1] + roots[2]) / 3
        grey -= (1 - _SHADING_KEPT) * ndimage.uniform_filter(grey, round(3.5 * _SHADING_BLUR))
        x, y = (softened(each, _EDGE_BLUR) for each in (doubled.real, doubled.imag))
        return cls(_shades_of(*colours), _bytes(127 * x), _bytes(127 * y), _bytes(250 * grey - 100))


def softened(values: np.ndarray, blur: float) -> np.ndarray:
    """A Gaussian blur, cut short."""
    return np.asarray(ndimage.gaussian_filter(values, blur, mode="nearest", truncate=2))


def _bytes(values: np.ndarray) -> np.ndarray:
    return frozen((values + 128.5).clip(0, 255).astype(np.uint8))


def _shades_of(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    tint = chromaticity(red, green, blue)
    shares = [
        0.5 + each / (np.abs(each) + _HALF_WAY) / (2 * _WIDEST) for each in (tint.real, tint.imag)
    ]
    shares.append(np.log((red + green + blue) / (3 * _DARK)) / np.log(1 + 1 / _DARK))
    bins = [(share * count).astype(np.int32) for share, count in zip(shares, SHADES, strict=True)]
    return np.asarray(np.ravel_multi_index(bins, SHADES, mode="clip"))
