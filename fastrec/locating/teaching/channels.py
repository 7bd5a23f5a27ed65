"""In which channel to look for an object."""

import numpy as np

from fastrec.imaging.colour import Channel, channel_of
from fastrec.imaging.pyramid import Pyramid, nearest_step
from fastrec.locating import tuning


def clearest_channel(pixels: np.ndarray) -> Channel:
    """Brightness, which a grey scene has too, unless nearly all edges are between colours."""
    if pixels.ndim == 2:
        return Channel.BRIGHTNESS
    skip = max(nearest_step(min(pixels.shape[:2]) / tuning.OUTLINE_PIXELS) // 2, 1)
    contrasts = {}
    for channel in Channel:
        pyramid = Pyramid(channel_of(pixels[::skip, ::skip], channel))
        contrasts[channel] = np.std(pyramid.values(3)) / pyramid.gain
    contrasts[Channel.BRIGHTNESS] *= tuning.BRIGHTNESS_FAVOUR
    return max(contrasts, key=contrasts.__getitem__)
