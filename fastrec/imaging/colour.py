"""What colour adds to brightness: channels for edges of equal brightness, and chromaticity."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from fastrec.imaging.reading import frozen, grey_of
from fastrec.jit import kernel, shared

_SAMPLES = 32  # along each side
_NEUTRAL = 0.015  # of the brightest value: the tint that compression leaves in a grey image


class Channel(IntEnum):
    """A grey image that is made from a colour one."""

    BRIGHTNESS = 0
    RED_GREEN = 1
    BLUE_YELLOW = 2


_OPPONENTS = {Channel.RED_GREEN: (0.5, -0.5, 0), Channel.BLUE_YELLOW: (-0.25, -0.25, 0.5)}


def channel_of(pixels: np.ndarray, channel: Channel) -> np.ndarray:
    """One channel of an RGB image, as `Picture.grey`."""
    if channel == Channel.BRIGHTNESS:
        return grey_of(pixels)
    parts = (pixels[..., n] * np.float32(weight) for n, weight in enumerate(_OPPONENTS[channel]))
    return frozen(np.asarray(sum(parts), np.float32))


class Colours(NamedTuple):
    """A colour image for kernels."""

    pixels: np.ndarray  # read-only and C-ordered
    red: int  # its place in a pixel: 0, or 2 in OpenCV's order
    white: float  # about the brightest value
    warmth: float  # ln(red / blue) of its bright parts, which hints at the lamp


def colours_of(pixels: np.ndarray) -> Colours | None:
    """An RGB image, unless it is a grey one in three channels."""
    red = 2 if pixels.strides[2] < 0 else 0
    pixels = pixels[..., ::-1] if red else pixels
    pixels = frozen(pixels if pixels.dtype == np.uint8 else np.asarray(pixels, np.float32))
    white, tint, warmth = _survey(pixels, red)
    return Colours(pixels, red, white, warmth) if tint > _NEUTRAL * white > 0 else None


@kernel
def _survey(pixels: np.ndarray, red: int) -> tuple[float, float, float]:
    """Over a lattice: the second brightest value (the first may be a glint), top tint, warmth."""
    first = second = tint = 0.0
    reds = blues = 1e-200  # sums of fourth powers, in which bright pixels count most
    for y in range(0, pixels.shape[0], pixels.shape[0] // _SAMPLES + 1):
        for x in range(0, pixels.shape[1], pixels.shape[1] // _SAMPLES + 1):
            a, b, c = float(pixels[y, x, red]), float(pixels[y, x, 1]), float(pixels[y, x, 2 - red])
            reds, blues = reds + (a * a) ** 2, blues + (c * c) ** 2
            tint = max(tint, abs(a - b), abs(c - b))
            first, second = max(first, a, b, c), max(second, min(first, max(a, b, c)))
    return second, tint, np.log(reds / blues) / 4


@shared
def chromaticity(red: Any, green: Any, blue: Any) -> Any:
    """Positive colours as complex numbers, to which another lamp adds a constant."""
    warmth, greenness = tints_of(np.log(red), np.log(green), np.log(blue))
    return warmth + 1j * greenness


@shared
def tints_of(log_red: Any, log_green: Any, log_blue: Any) -> tuple[Any, Any]:
    """The two parts of a chromaticity, in the unit of these logarithms."""
    return log_red - log_blue, (log_green * 2 - log_red - log_blue) * 0.75**0.5
