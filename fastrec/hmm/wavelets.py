"""An image as a sequence: the largest wavelet coefficients of each window, in raster order."""

import functools
import warnings

import numpy as np
import pywt
from scipy import sparse

from fastrec.errors import BadImage
from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES

MAX_WINDOW = 64


def wavelet_sequence(
    image: np.ndarray,
    window: int = 8,
    overlap: float = 0.75,
    n_coefficients: int = 4,
    wavelet: str = "haar",
) -> np.ndarray:
    """Code a grey image as in section 4.1 of Bicego et al. (2005).

    Returns (n_windows, n_coefficients) magnitudes, largest first in each row. `wavelet` is any
    discrete wavelet of PyWavelets; windows are extended periodically.
    """
    pixels = np.array(image, np.float32, order="C")
    if not 2 <= window <= MAX_WINDOW:
        raise ValueError(f"window must be 2 to {MAX_WINDOW} pixels, not {window}")
    if not 0 <= overlap < 1:
        raise ValueError(f"overlap must be at least 0 and below 1, not {overlap}")
    if not 1 <= n_coefficients <= window**2:
        raise ValueError(f"n_coefficients must be 1 to {window**2}, not {n_coefficients}")
    if pixels.ndim != 2 or min(pixels.shape) < window:
        raise BadImage(f"need a grey image of at least {window}x{window}, not {pixels.shape}")
    step = max(1, round(window * (1 - overlap)))
    rows, columns = (np.arange(0, side - window + 1, step) for side in pixels.shape)
    corners = np.add.outer(rows * pixels.shape[1], columns).ravel()
    count = len(corners)
    corners = np.resize(corners, simd.padded(count)).astype(np.int32)
    largest = np.zeros((n_coefficients, len(corners)), np.float32)
    basis = _basis(window, wavelet)
    patch = np.empty((window, window, LANES), np.float32)
    _largest_coefficients(pixels, corners, basis.indptr, basis.indices, basis.data, patch, largest)
    return largest[:, :count].T.astype(float, order="C")


@functools.cache
def _basis(window: int, wavelet: str) -> sparse.csr_array:
    """The full decomposition as a (coefficient, pixel) matrix."""
    impulses = np.eye(window**2, dtype=np.float32).reshape(-1, window, window)
    with warnings.catch_warnings(action="ignore"):  # long filters wrap round a small window
        bands = pywt.wavedec2(impulses, wavelet, "periodization", int(np.log2(window)))
    flat = [bands[0], *(band for level in bands[1:] for band in level)]
    return sparse.csr_array(np.hstack([band.reshape(window**2, -1) for band in flat]).T)


@kernel
def _largest_coefficients(
    pixels: np.ndarray,
    corners: np.ndarray,
    starts: np.ndarray,
    taps: np.ndarray,
    weights: np.ndarray,
    patch: np.ndarray,
    largest: np.ndarray,
) -> None:
    window = len(patch)
    for at in range(0, len(corners), LANES):
        corner = simd.load(corners, at, LANES)
        for row in range(window):
            for column in range(window):
                values = simd.gather(pixels, corner + (row * pixels.shape[1] + column), np.float32)
                simd.store(patch, (row * window + column) * LANES, values)
        for coefficient in range(len(starts) - 1):
            value = simd.full(0, np.float32, LANES)
            for entry in range(starts[coefficient], starts[coefficient + 1]):
                value += simd.load(patch, taps[entry] * LANES, LANES) * weights[entry]
            value = simd.absolute(value)
            for slot in range(at, largest.size, len(corners)):  # an insertion sort in each lane
                held = simd.load(largest, slot, LANES)
                simd.update(largest, slot, simd.maximum(held, value))
                value = simd.minimum(held, value)
