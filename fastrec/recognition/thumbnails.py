"""A small copy of each taught view, for the pictures that show it."""

import numpy as np
from PIL import Image

SHAPE = 64, 64


def no_thumbnails() -> np.ndarray:
    """An empty stack."""
    return np.zeros((0, *SHAPE), np.uint8)


def thumbnail(grey: np.ndarray, centre: complex = 0, reach: float = np.inf) -> np.ndarray:
    """The image within `reach` of `centre`, stretched to `SHAPE` and to eight bits."""
    top, left = (int(max(at - reach, 0)) for at in (centre.imag, centre.real))
    side = int(min(2 * reach + 1, max(grey.shape)))
    piece = Image.fromarray(grey[top : top + side, left : left + side])
    small = np.asarray(piece.resize(SHAPE, Image.Resampling.BILINEAR), np.float32)
    return ((small - small.min()) * (255 / (np.ptp(small) or 1))).astype(np.uint8)
