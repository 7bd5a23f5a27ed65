"""Whatever users hand over as an image, as one kind of grey array."""

import os
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from fastrec.errors import BadImage, NotAnImage
from fastrec.imaging.decoding import check_size, decode, decode_file
from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES
from fastrec.parallel import even_slices, thread_map

_WORTH_THREADS = 500_000  # pixels to turn grey
_INTEGER_LUMA = 19595, 38470, 7471  # in 65536ths, as Pillow has it
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Picture(NamedTuple):
    """`grey` is read-only, C-ordered, and uint8 or float32 in the image's own units."""

    grey: np.ndarray
    opaque: np.ndarray | None  # what an alpha channel keeps, if it hides anything


class Decoded(NamedTuple):
    """Pixels that are in RGB order whatever `channels` says, or why an image had none."""

    pixels: np.ndarray | BadImage


ImageLike = np.ndarray | Image.Image | str | os.PathLike[str] | Decoded


def read_image(image: ImageLike) -> Picture:
    """Read an array (grey, RGB or RGBA), a Pillow image or a file, upright as a viewer shows it."""
    return read_with_pixels(image, colour=False)[0]


def read_with_pixels(
    image: ImageLike, colour: bool, bgr: bool = False
) -> tuple[Picture, np.ndarray]:
    """`read_image`, and the pixels that it was made from."""
    pixels, opaque = read_pixels(image, colour, bgr)
    try:
        return Picture(grey_of(pixels), opaque), pixels
    except BadImage as error:
        raise _named(image, error) from None


def read_pixels(
    image: ImageLike, colour: bool = True, bgr: bool = False
) -> tuple[np.ndarray, np.ndarray | None]:
    """An image's own values, as (height, width) or with colours last, and `Picture.opaque`.

    An array that is `bgr` comes back as an RGB view of it. Files know their own order.
    """
    if image is None:
        raise NotAnImage("the image is None; did reading it fail?")
    try:
        if isinstance(image, str | os.PathLike):
            return _split(decode_file(image, colour))
        if isinstance(image, Image.Image):
            return _split(decode(image, colour))
        if isinstance(image, Decoded):
            if isinstance(image.pixels, BadImage):
                raise image.pixels
            return _split(image.pixels)
        pixels, opaque = _split(_as_array(image))
        return pixels[..., 2::-1] if bgr and pixels.ndim == 3 else pixels, opaque
    except BadImage as error:
        raise _named(image, error) from None


def _as_array(image: Any) -> np.ndarray:
    try:
        return np.asarray(image)
    except (ValueError, TypeError) as error:
        raise NotAnImage(f"the image is no array: {error}") from None


def _named(image: object, error: Exception) -> Exception:
    """The error with the name of the file, if the image is one."""
    is_file = isinstance(image, str | os.PathLike)
    return BadImage(f"cannot read {image}: {error}") if is_file else error


def read_mask(mask: ImageLike, shape: tuple[int, ...]) -> np.ndarray:
    """A mask for an image of `shape`: true where it is opaque, or else above half its peak."""
    grey, opaque = read_image(mask)
    if grey.shape != shape:
        raise BadImage(f"the mask has shape {grey.shape}, but its image has {shape}")
    return grey > max(float(grey.max()), 0) / 2 if opaque is None else opaque


def has_image_shape(pixels: np.ndarray) -> bool:
    """Whether an array is (height, width), with up to four channels."""
    return pixels.ndim == 2 or (pixels.ndim == 3 and 1 <= pixels.shape[2] <= 4)


def _split(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    if pixels.dtype.kind not in "biuf":
        raise NotAnImage(f"an image must hold real numbers, not {pixels.dtype}")
    if not has_image_shape(pixels) or not pixels.size:
        raise BadImage(
            f"an image must have shape (height, width) or (height, width, 1 to 4), "
            f"not {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    opaque = None
    if pixels.ndim == 3:
        if pixels.shape[2] in (2, 4):
            alpha = pixels[..., -1]
            opaque = alpha > alpha.max() / 2 if alpha.min() <= alpha.max() / 2 > 0 else None
        pixels = pixels if pixels.shape[2] > 2 else pixels[..., 0]
    return pixels, opaque


def grey_of(pixels: np.ndarray) -> np.ndarray:
    """What `read_pixels` gives, as `Picture.grey`."""
    if pixels.ndim == 3:
        pixels = _brightness(pixels)
    if pixels.dtype != np.uint8:
        low, high = float(pixels.min()), float(pixels.max())
        if not -1e30 < low <= high < 1e30:
            raise BadImage("the image holds NaN, infinity or values beyond 1e30")
        far = abs(low) > 1e3 * (high - low) > 0 and pixels.itemsize > 2  # for float32's few digits
        pixels = np.asarray(pixels - low if far else pixels, np.float32)
    return frozen(pixels)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only, C-ordered view, so that kernels compile once for every caller's arrays."""
    flags = array.flags
    view = array.view() if flags.c_contiguous and flags.aligned else array.copy()
    view.setflags(write=False)
    return view


def value_range(grey: np.ndarray) -> tuple[float, float]:
    """The lowest and highest value of a float32 image, less lone pixels far beyond the rest."""
    low, high, paired_low, paired_high = _extremes(frozen(grey).ravel(), grey.shape[1])
    return (
        (paired_low, paired_high)
        if 0 < 3 * (paired_high - paired_low) < high - low
        else (low, high)
    )


@kernel
def _extremes(values: np.ndarray, width: int) -> tuple[float, float, float, float]:
    """The extremes, and then those that two neighbouring pixels both reach."""
    low = paired_low = simd.full(np.inf, np.float32, LANES)
    high = paired_high = 0 - low
    done = max(len(values) - width, 0) // LANES * LANES
    for at in range(0, done, LANES):
        here, right = simd.load(values, at, LANES), simd.load(values, at + 1, LANES)
        below = simd.load(values, at + width, LANES)
        low, high = simd.minimum(low, here), simd.maximum(high, here)
        paired_low = simd.minimum(paired_low, simd.maximum(here, simd.minimum(right, below)))
        paired_high = simd.maximum(paired_high, simd.minimum(here, simd.maximum(right, below)))
    least, most = -simd.largest(0 - low), simd.largest(high)
    for at in range(done, len(values)):
        least, most = min(least, values[at]), max(most, values[at])
    return least, most, -simd.largest(0 - paired_low), simd.largest(paired_high)


def _brightness(colour: np.ndarray) -> np.ndarray:
    if colour.dtype != np.uint8:
        with np.errstate(over="ignore", invalid="ignore"):
            channels = (np.asarray(colour[..., n], np.float32) * LUMA[n] for n in range(3))
            return np.asarray(sum(channels))
    grey, weights = np.empty(colour.shape[:2], np.uint8), _INTEGER_LUMA
    if colour.strides[2] < 0:  # a view of OpenCV's order, which need not be copied
        colour, weights = colour[..., ::-1], weights[::-1]
    colour = frozen(colour)
    thread_map(
        lambda rows: _luma(colour[rows].ravel(), colour.shape[2], weights, grey[rows].ravel()),
        even_slices(len(grey)) if grey.size > _WORTH_THREADS else [slice(None)],
    )
    return grey


@kernel
def _luma(colour: np.ndarray, n_channels: int, weights: tuple, grey: np.ndarray) -> None:
    done = (len(grey) - 2) // LANES * LANES if n_channels == 3 else 0
    for at in range(0, done, LANES):
        values = simd.load(colour, 3 * at, 48)
        total = simd.convert(simd.take(values, 0, 48, 3), np.int32) * weights[0] + 32768
        total += simd.convert(simd.take(values, 1, 48, 3), np.int32) * weights[1]
        total += simd.convert(simd.take(values, 2, 48, 3), np.int32) * weights[2]
        simd.store(grey, at, simd.convert(total >> 16, np.uint8))
    for pixel in range(max(done, 0), len(grey)):
        at = pixel * n_channels
        total = weights[0] * colour[at] + weights[1] * colour[at + 1] + weights[2] * colour[at + 2]
        grey[pixel] = (total + 32768) >> 16
