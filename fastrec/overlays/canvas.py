"""Lines and text on an array of RGB bytes."""

import colorsys
import functools
import importlib.util
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fastrec.imaging.ranges import working_range
from fastrec.imaging.reading import grey_of
from fastrec.jit import kernel, subroutine

Colour = tuple[int, int, int]
INK, PAPER = (20, 24, 31), (238, 240, 244)
STROKE = np.dtype([("start", "c8"), ("end", "c8"), ("width", "f4"), ("colour", "f4", 3)])
_GOLDEN, _FIRST_HUE = 0.618034, 0.55
_LONGEST_TEXT = 120  # characters


def colour_of(label_number: int) -> Colour:
    """A light colour for a label, far from those of the labels that were taught next to it."""
    hue = (_FIRST_HUE + label_number * _GOLDEN) % 1
    red, green, blue = (round(255 * each) for each in colorsys.hsv_to_rgb(hue, 0.6, 1))
    return red, green, blue


def displayable(pixels: np.ndarray, zoom: float = 1) -> np.ndarray:
    """A new array of RGB bytes. Deeper pixels are stretched over their range."""
    if pixels.dtype != np.uint8:
        low, high, _ = working_range(grey_of(pixels), headroom=0.2)
        pixels = ((pixels - np.float32(low)) * (255 / (high - low or 1))).clip(0, 255).astype("u1")
    pixels = pixels[..., :3] if pixels.ndim == 3 else pixels
    if zoom != 1:
        height, width = (max(round(side * zoom), 1) for side in pixels.shape[:2])
        image, way = Image.fromarray(pixels), Image.Resampling.NEAREST
        if (1 / zoom).is_integer():
            pixels = np.asarray(image.reduce(int(1 / zoom)))
        else:
            pixels = np.asarray(image.resize((width, height), way if zoom > 1 else way.BILINEAR))
    return np.stack([pixels] * 3, axis=2) if pixels.ndim == 2 else np.array(pixels, order="C")


def zoomed(pairs: np.ndarray, zoom: float) -> np.ndarray:
    """An image's x and y as complex points of its `displayable` picture."""
    return np.asarray((pairs[..., 0] + 0.5 + 1j * (pairs[..., 1] + 0.5)) * zoom - (0.5 + 0.5j))


def png_of(picture: np.ndarray) -> bytes:
    """Without compression, which would take several times as long as a search."""
    import imagecodecs

    return bytes(imagecodecs.png_encode(picture, level=0, filter=imagecodecs.PNG.FILTER.NONE))


def strokes_of(starts: np.ndarray, ends: np.ndarray, width: float, colours: object) -> np.ndarray:
    """`STROKE`s between complex points."""
    strokes = np.empty(len(starts), STROKE)
    strokes["start"], strokes["end"], strokes["width"] = starts, ends, width
    strokes["colour"] = colours
    return strokes


@kernel
def draw(picture: np.ndarray, strokes: np.ndarray) -> None:
    """Smooth lines with round ends."""
    for stroke in strokes:
        start, way = complex(stroke.start), complex(stroke.end - stroke.start)
        reach, low, high = stroke.width / 2 + 0.5, min(0, way.imag), max(0, way.imag)
        top, bottom = start.imag + low - reach, start.imag + high + reach
        for y in range(int(max(top, 0)), int(min(bottom + 1, len(picture)))):
            left, right = _span(way, y - start.imag, reach)
            first, stop = max(start.real + left, 0), min(start.real + right + 1, picture.shape[1])
            for x in range(int(first), int(stop)):
                offset = complex(x, y) - start
                along = (offset * way.conjugate()).real / (way.real**2 + way.imag**2 + 1e-9)
                cover = min(max(reach - abs(offset - min(max(along, 0), 1) * way), 0), 1)
                for channel in range(3):
                    old = picture[y, x, channel]
                    picture[y, x, channel] = old + cover * (stroke.colour[channel] - old) + 0.5


@subroutine
def _span(way: complex, y: float, reach: float) -> tuple[float, float]:
    """The x that lie within reach of a line from nought, in one row."""
    before, after = 0.0, 1.0
    if abs(way.imag) > 1e-6:
        before = min(max((y - reach) / way.imag, 0), 1)
        after = min(max((y + reach) / way.imag, 0), 1)
    before, after = before * way.real, after * way.real
    return min(before, after) - reach, max(before, after) + reach


def tag_of(words: list[str], size: int, ground: Colour, ink: Colour = INK) -> np.ndarray:
    """Words side by side. Each is set only once, so numbers should be words of their own."""
    return np.concatenate(
        [_word(word[:_LONGEST_TEXT], size, ground, ink) for word in words], axis=1
    )


def paste(picture: np.ndarray, piece: np.ndarray, left: int, top: int) -> None:
    """As much of it as fits."""
    window = picture[top : top + len(piece), left : left + piece.shape[1]]
    window[:] = piece[: len(window), : window.shape[1]]


@functools.lru_cache(maxsize=2048)
def _word(text: str, size: int, ground: Colour, ink: Colour) -> np.ndarray:
    text, font = " ".join(text.split()).encode(errors="replace").decode(), _font(size)
    image = Image.new("RGB", (math.ceil(font.getlength(text)) + size // 2, size * 4 // 3), ground)
    ImageDraw.Draw(image).text((size // 4, image.height / 2), text, ink, font, anchor="lm")
    return np.asarray(image)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has more alphabets than Pillow's; importing Matplotlib would be slow."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
