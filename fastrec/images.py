"""Whatever users hand over as an image, as one kind of grey array."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from fastrec.jit import kernel

MAX_PIXELS = 150_000_000
ImageLike = np.ndarray | Image.Image | str | os.PathLike[str]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_BITS_PER_SAMPLE = 258  # a TIFF tag


class Picture(NamedTuple):
    """`grey` is read-only, C-ordered, and uint8 or float32 in the image's own units."""

    grey: np.ndarray
    opaque: np.ndarray | None  # what an alpha channel keeps, if it hides anything


def read_image(image: ImageLike) -> Picture:
    """Read an array (grey, RGB or RGBA), a Pillow image or a file, upright as a viewer shows it."""
    if image is None:
        raise TypeError("the image is None; did reading it fail?")
    if isinstance(image, str | os.PathLike):
        return _read_file(image)
    return _from_array(_decode(image) if isinstance(image, Image.Image) else np.asarray(image))


def read_mask(mask: ImageLike, shape: tuple[int, ...]) -> np.ndarray:
    """A mask for an image of `shape`: true where it is opaque, or else above half its peak."""
    grey, opaque = read_image(mask)
    if grey.shape != shape:
        raise ValueError(f"the mask has shape {grey.shape}, but its image has {shape}")
    return grey > max(float(grey.max()), 0) / 2 if opaque is None else opaque


def listed(images: Any, name: str = "images") -> list[Any]:
    """`several` images as a list."""
    return list(several(images, name))


def several(images: Any, name: str = "images") -> Iterable[Any]:
    """Refuse a lone image, lest its rows be taken for images."""
    lone = isinstance(images, np.ndarray) and images.dtype.kind in "biuf" and _is_image(images)
    if lone or isinstance(images, str | os.PathLike | Image.Image):
        raise TypeError(f"{name} must be a list with one entry an image; put a single one in [ ]")
    if images is None:
        raise TypeError(f"{name} is None; did reading fail?")
    return images


def _is_image(pixels: np.ndarray) -> bool:
    return pixels.ndim == 2 or (pixels.ndim == 3 and 1 <= pixels.shape[2] <= 4)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"{width}x{height} is beyond the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def _read_file(path: str | os.PathLike[str]) -> Picture:
    with open(path, "rb") as file:  # noqa: PTH123  Pillow misreads some turned TIFFs by path
        try:
            return _from_array(_decode(Image.open(file)))
        except Image.UnidentifiedImageError:
            raise ValueError(f"cannot read {path}: it is not an image of a known format") from None
        except Exception as error:  # damaged files make decoders raise almost anything
            raise ValueError(f"cannot read {path}: {error}") from error


def _decode(image: Image.Image) -> np.ndarray:
    _check_size(*image.size)
    tags = getattr(image, "tag_v2", {})
    deep = max(tags.get(_BITS_PER_SAMPLE, [8])) > 8
    if deep and image.mode in ("RGB", "RGBA") and getattr(image, "fp", None):
        return _deep_colour_tiff(image)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    return np.asarray(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))


def _deep_colour_tiff(image: Any) -> np.ndarray:
    """Pillow would keep 8 of the 16 bits, which leaves 4 of a 12-bit camera's."""
    import tifffile

    image.fp.seek(0)
    with tifffile.TiffFile(image.fp) as file:
        page = file.pages.first
        planes = np.moveaxis(page.asarray(), page.axes.index("S"), 0)
    layers = [Image.fromarray(plane) for plane in planes]
    for layer in layers:
        layer.getexif()[0x0112] = image.getexif().get(0x0112, 1)
    return np.dstack([np.asarray(ImageOps.exif_transpose(layer)) for layer in layers])


def _from_array(pixels: np.ndarray) -> Picture:
    if pixels.dtype.kind not in "biuf":
        raise TypeError(f"an image must hold real numbers, not {pixels.dtype}")
    if not _is_image(pixels) or not pixels.size:
        raise ValueError(
            f"an image must have shape (height, width) or (height, width, 1 to 4), "
            f"not {pixels.shape}"
        )
    _check_size(pixels.shape[1], pixels.shape[0])
    opaque = None
    if pixels.ndim == 3:
        if pixels.shape[2] in (2, 4):
            alpha = pixels[..., -1]
            opaque = alpha > alpha.max() / 2 if alpha.min() <= alpha.max() / 2 > 0 else None
        pixels = _grey_of(pixels) if pixels.shape[2] > 2 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        with np.errstate(over="ignore"):
            pixels = np.asarray(pixels, np.float32)
        if not -1e30 < float(pixels.min()) <= float(pixels.max()) < 1e30:
            raise ValueError("the image holds NaN, infinity or values beyond 1e30")
    return Picture(frozen(pixels), opaque)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only, C-ordered view, so that kernels compile once for every caller's arrays."""
    view = np.require(array, requirements=["C", "A"]).view()
    view.flags.writeable = False
    return view


def _grey_of(colour: np.ndarray) -> np.ndarray:
    if colour.dtype != np.uint8:
        with np.errstate(over="ignore", invalid="ignore"):
            channels = (np.asarray(colour[..., n], np.float32) * _LUMA[n] for n in range(3))
            return np.asarray(sum(channels))
    grey = np.empty(colour.shape[:2], np.uint8)
    _luma(frozen(colour).reshape(-1), colour.shape[2], grey.reshape(-1))
    return grey


@kernel
def _luma(colour: np.ndarray, n_channels: int, grey: np.ndarray) -> None:
    for pixel in range(len(grey)):
        at = np.uintp(pixel * n_channels)
        red, green, blue = colour[at], colour[at + np.uintp(1)], colour[at + np.uintp(2)]
        grey[pixel] = (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16  # as Pillow does
