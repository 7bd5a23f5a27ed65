"""A scene as the search sees it."""

import math

import numpy as np

from fastrec.mixture.gradients.library import Library
from fastrec.mixture.poses import Search
from fastrec.mixture.pyramid import Pyramid, noise_level


class Scene:
    """The part of an image that a search needs. Its corner is on the grid of every plane."""

    def __init__(self, grey: np.ndarray, library: Library, options: Search) -> None:
        self.corner, noise = 0j, noise_level(grey)
        if math.isfinite(options.box[0]):
            reach = library.reach * options.scales[1]
            steps = [each.step for each in library.trials(options.angles, options.scales)]
            grid = 2 * math.lcm(*steps, 12)
            left, top = (max(int(edge - reach) // grid * grid, 0) for edge in options.box[:2])
            right, bottom = (int(edge + reach) for edge in options.box[2:])
            grey, self.corner = grey[top:bottom, left:right], complex(left, top)
        self.pyramid = Pyramid(grey)
        self._noise = noise * self.pyramid.gain

    def noise(self, step: int) -> float:
        """The noise in a plane's pixels, and a little for rounding."""
        return self._noise / step**1.5 + 30

    def gradient_floor(self, step: int) -> float:
        """The weakest gradient whose direction means something."""
        return self._noise / step + 60
