"""A scene as the search sees it."""

import numpy as np

from fastrec.imaging.noise import noise_level
from fastrec.imaging.pyramid import Pyramid
from fastrec.locating import tuning


class Scene:
    """The part of an image that a search needs, whose first pixel lies at `corner`."""

    def __init__(self, grey: np.ndarray, window: tuple[slice, slice] = np.s_[0:, 0:]) -> None:
        self.corner = complex(window[1].start, window[0].start)
        self.pyramid = Pyramid(grey[window])
        self._noise = noise_level(grey) * self.pyramid.gain

    def noise(self, step: int) -> float:
        """The standard deviation of the noise in a plane's pixels."""
        return self._noise / step**tuning.NOISE_DECAY + tuning.ROUNDING_NOISE

    def gradient_floor(self, step: int) -> float:
        """The weakest gradient whose direction means something."""
        return self._noise / step + tuning.ROUNDING_SLOPE
