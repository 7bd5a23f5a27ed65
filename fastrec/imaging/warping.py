"""Reading an image at points x + iy, from Python. Kernels have `interpolation`."""

import numpy as np
from scipy import ndimage


def pixel_places(shape: tuple[int, ...]) -> np.ndarray:
    """x + iy of every pixel."""
    rows, columns = np.indices(shape[:2], np.float32, sparse=True)
    return columns + 1j * rows


def sampled(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """An image's values at these points, interpolated. Its border goes on for ever."""
    kind = np.result_type(image, np.float32)
    return ndimage.map_coordinates(image, [points.imag, points.real], kind, order=1, mode="nearest")
