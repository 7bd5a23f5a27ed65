"""How noisy an image is."""

import numpy as np

from fastrec.jit import kernel

_N_SAMPLES = 640
_GOLDEN = 0.618034  # spreads the samples evenly over the columns
_MEDIAN_DEVIATION = 0.6745  # of a unit Gaussian


def noise_level(grey: np.ndarray) -> float:
    """The standard deviation of an image's noise, from its calmer parts.

    On even shading, a - b - c + d over a square of four pixels is noise of twice that deviation.
    """
    cross = np.empty(_N_SAMPLES, np.float32)
    _cross_differences(grey, cross)
    cross.partition(_N_SAMPLES // 2)
    return float(cross[_N_SAMPLES // 2]) / (2 * _MEDIAN_DEVIATION)


@kernel
def _cross_differences(grey: np.ndarray, cross: np.ndarray) -> None:
    height, width = grey.shape
    for n in range(_N_SAMPLES):
        across = n * _GOLDEN - int(n * _GOLDEN)
        y, x = n * (height - 1) // _N_SAMPLES, int(across * (width - 1))
        below, right = min(y + 1, height - 1), min(x + 1, width - 1)
        diagonal = np.float32(grey[y, x]) + np.float32(grey[below, right])
        cross[n] = abs(diagonal - np.float32(grey[y, right]) - np.float32(grey[below, x]))
