"""A scene as the search sees it."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.colour import Channel, channel_of, colours_of
from fastrec.imaging.noise import noise_level
from fastrec.imaging.pyramid import Plane, Pyramid
from fastrec.imaging.reading import frozen
from fastrec.imaging.relief import plane_of, relief_of
from fastrec.locating import tuning
from fastrec.protocols import Photograph

NEGATIVE = len(Channel)  # added to a channel's number for its negative
_WHOLE = np.s_[0:, 0:]


class Level(NamedTuple):
    """One plane of one channel."""

    plane: Plane
    step: int
    noise: float  # the standard deviation in its pixels
    floor: float  # the weakest gradient whose direction means something


class Scene:
    """The part of an image that a search needs, whose first pixel lies at `corner`."""

    def __init__(self, photograph: Photograph, window: tuple[slice, slice] = _WHOLE) -> None:
        self.corner = complex(window[1].start, window[0].start)
        self.colours = None if photograph.colours is None else colours_of(photograph.colours)
        self.pixels = (
            None if photograph.colours is None or not self.colours else photograph.colours[window]
        )
        self.photograph, self._window = photograph, window
        self._channels: dict[int, tuple[Pyramid, float]] = {}
        self._levels: dict[tuple[int, int, bool], Level] = {}
        self.pyramid = self._channel(Channel.BRIGHTNESS)[0]

    def level(self, step: int, channel: int = 0, in_relief: bool = False) -> Level:
        """A plane, which is made when it is first asked for."""
        if (level := self._levels.get((step, channel, in_relief))) is None:
            pyramid, noise = self._channel(channel)
            rounding = max(min(pyramid.bulk * tuning.FULL_CONTRAST, 1), tuning.LEAST_ROUNDING)
            level = self._levels[step, channel, in_relief] = Level(
                plane_of(relief_of(pyramid, step)) if in_relief else pyramid.plane(step),
                step,
                noise / step**tuning.NOISE_DECAY + rounding * tuning.ROUNDING_NOISE,
                noise / math.hypot(1, noise / tuning.HEAVY_NOISE) / step
                + rounding * tuning.ROUNDING_SLOPE,
            )
        return level

    def _channel(self, number: int) -> tuple[Pyramid, float]:
        """A channel's pyramid, and the noise in its first plane."""
        if number not in self._channels:
            grey, colours = self.photograph
            if colours is not None and number % NEGATIVE:
                grey = channel_of(colours, Channel(number % NEGATIVE))
            if number >= NEGATIVE:
                grey = frozen(~grey if grey.dtype == np.uint8 else -grey)
            pyramid = Pyramid(grey[self._window])
            self._channels[number] = pyramid, noise_level(grey) * pyramid.gain
        return self._channels[number]
