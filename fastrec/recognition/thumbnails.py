"""A small copy of each taught view, for the pictures that show it."""

import numpy as np
from PIL import Image

SHAPE = 64, 64


def no_thumbnails() -> np.ndarray:
    """An empty stack."""
    return np.zeros((0, *SHAPE), np.uint8)


def thumbnail(grey: np.ndarray) -> np.ndarray:
    """The image stretched to `SHAPE` and to eight bits."""
    small = np.asarray(Image.fromarray(grey).resize(SHAPE, Image.Resampling.BOX), np.float32)
    return ((small - small.min()) * (255 / (np.ptp(small) or 1))).astype(np.uint8)
