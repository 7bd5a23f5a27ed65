"""How each point moves from one image to another. Points and motions are x + iy."""

import numpy as np
from scipy import ndimage

from fastrec.imaging.pyramid import Pyramid
from fastrec.imaging.warping import pixel_places, sampled

_OCTAVES = 8, 4, 2, 1  # the planes in turn, in steps of the finest
_ROUNDS = 3  # in each plane
_WINDOW, _STIFFNESS = 2, 1  # deviations in a plane's pixels: of a fit's weights, of the flow's blur
_DAMPING = 3e-4  # a squared slope; where the images have less, the coarser plane's flow stays


def halfway_flow(first: np.ndarray, second: np.ndarray, step: int) -> np.ndarray:
    """The f with first(p - f / 2) = second(p + f / 2) at each pixel p, for greys from 0 to 1.

    It is fitted every `step` pixels. scikit-image's flows start from one image, and predict the
    view between two less well in more time.
    """
    pyramids = [Pyramid(each, (0, 1)) for each in (first, second)]
    flow, coarser = np.zeros((1, 1), np.complex64), 1
    for finer in (pyramids[0].step_near(step * octave) for octave in _OCTAVES):
        before, after = (each.values(finer) for each in pyramids)
        flow, coarser = _enlarged(flow, before.shape, coarser / finer), finer
        for _ in range(_ROUNDS):
            flow = _improved(ndimage.gaussian_filter(flow, _STIFFNESS), before, after)
    return _enlarged(flow, first.shape, coarser)


def _enlarged(flow: np.ndarray, shape: tuple[int, ...], zoom: float) -> np.ndarray:
    return zoom * sampled(flow, (pixel_places(shape) + (0.5 + 0.5j)) / zoom - (0.5 + 0.5j))


def _improved(flow: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A step of Lucas and Kanade's: (<g g'> + d) new = <g e> + d old, with <> a window's mean.

    Here g is the gradient, d the damping, and e = first - second + g . old.
    """
    places = pixel_places(flow.shape)
    before, after = sampled(first, places - flow / 2), sampled(second, places + flow / 2)
    slope_y, slope_x = np.gradient((before + after) / 2)
    error = before - after + slope_x * flow.real + slope_y * flow.imag
    products = [slope_x**2, slope_x * slope_y, slope_y**2, slope_x * error, slope_y * error]
    xx, xy, yy, pull_x, pull_y = ndimage.gaussian_filter(products, _WINDOW, axes=(1, 2))
    xx, yy = xx + _DAMPING, yy + _DAMPING
    pull_x, pull_y = pull_x + _DAMPING * flow.real, pull_y + _DAMPING * flow.imag
    return (yy * pull_x - xy * pull_y + 1j * (xx * pull_y - xy * pull_x)) / (xx * yy - xy**2)
