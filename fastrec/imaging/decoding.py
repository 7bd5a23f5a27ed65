"""Image files as arrays: upright as a viewer shows them, and with every bit of their depth."""

import contextlib
import functools
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from fastrec.errors import BadImage, TooLarge

MAX_PIXELS, MAX_SIDE = 150_000_000, 250_000
_TIFF_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_NO_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "WMF"}  # that Pillow lists as well
_PNG_DEPTH_AT = 24  # the byte of a file that holds its bits for each sample
_WHITE_IS_ZERO, _RGB = 0, 2  # TIFF's kinds of colour


def check_size(width: int, height: int, most: int = MAX_PIXELS) -> None:
    """Refuse an image beyond the limits, before it is decoded or copied."""
    if width * height > most:
        raise TooLarge(f"{width}x{height} is beyond the limit of {most // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise TooLarge(f"{width}x{height} is beyond the limit of {MAX_SIDE:,} pixels a side")


@functools.cache
def image_suffixes() -> frozenset[str]:
    """The endings, in lower case, of the files that can be read."""
    _add_heif()
    formats = Image.registered_extensions().items()
    return frozenset(end for end, name in formats if name in Image.OPEN.keys() - _NO_PICTURES)


@functools.cache
def _add_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False)


def decode_file(path: str | os.PathLike[str], colour: bool) -> np.ndarray:
    """The pixels of a file. Without `colour` they may be grey, which is quicker."""
    with Path(path).open("rb") as file:
        return decode_stream(file, colour)


def decode_stream(file: io.BufferedReader, colour: bool, most: int = MAX_PIXELS) -> np.ndarray:
    """The same for an open file, which may have at `most` this many pixels."""
    with _refusing_damage():
        if file.peek(4).startswith(_TIFF_SIGNATURES):
            return _tiff(file, None, colour, most)
        _add_heif()
        check_size(*(image := Image.open(file)).size, most)
        return _pixels_of(image, colour)


def stack_pages(path: str | os.PathLike[str]) -> int:
    """How many images a TIFF file holds, less its previews; 0 if it cannot be read."""
    import tifffile

    with contextlib.suppress(BadImage), _refusing_damage(), tifffile.TiffFile(path) as tiff:
        return len(_full_pages(list(tiff.pages)))
    return 0


def tiff_frames(file: BinaryIO) -> Iterator[np.ndarray]:
    """The pixels of each of those."""
    import tifffile

    with _refusing_damage(), tifffile.TiffFile(file) as tiff:
        pages = _full_pages(list(tiff.pages))
        if tiff.is_imagej and (tiff.imagej_metadata or {}).get("images", 0) > len(tiff.pages):
            raise BadImage("it is an ImageJ stack with one header; save it as a BigTIFF")
        yield from (_page_pixels(file, page, colour=True, most=MAX_PIXELS) for page in pages)


def decode(image: Image.Image, colour: bool) -> np.ndarray:
    """The pixels of a Pillow image. One that is not loaded yet is read as its file would be."""
    with _refusing_damage():
        if image.format == "TIFF" and (file := _unread_file(image)):
            return _tiff(file, image.tell(), colour)
        return _pixels_of(image, colour)


@contextlib.contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except Image.UnidentifiedImageError:
        raise BadImage("it is not an image of a known format") from None
    except Image.DecompressionBombError:
        raise TooLarge(f"it is beyond the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except BadImage, MemoryError, ImportError:
        raise
    except Exception as error:  # damaged files make decoders raise almost anything
        raise BadImage(f"it is damaged or of an unusual kind ({error})") from error


def _unread_file(image: Any) -> BinaryIO | None:
    return image.fp if getattr(image, "tile", None) else None


def _pixels_of(image: Image.Image, colour: bool) -> np.ndarray:
    check_size(*image.size)
    if image.format in _NO_PICTURES:
        raise Image.UnidentifiedImageError
    if (pixels := _deep(image)) is None:
        pixels = _converted(image, colour)
    exif = Image.Image.getexif(image)  # a PNG's own method would decode it again
    return _upright(pixels, exif.get(ExifTags.Base.Orientation))


def _deep(image: Image.Image) -> np.ndarray | None:
    """The pixels of a file whose colours Pillow would cut down to eight bits."""
    if not (file := _unread_file(image)) or image.tell():
        return None
    file.seek(0)
    if image.format == "PPM" and image.mode in ("RGB", "I"):
        import netpbmfile

        return np.asarray(netpbmfile.imread(file))
    is_deep_png = image.format == "PNG" and file.read(_PNG_DEPTH_AT + 1)[-1] == 16
    if is_deep_png or (image.format == "JPEG2000" and image.mode in ("RGB", "RGBA", "LA")):
        import imagecodecs

        file.seek(0)
        return (imagecodecs.png_decode if is_deep_png else imagecodecs.jpeg2k_decode)(file.read())
    return None


def _converted(image: Image.Image, colour: bool) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow turns white-is-zero round at 8 bits only
        kind = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
        return _negative(np.asarray(image)) if kind == _WHITE_IS_ZERO else np.asarray(image)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    return np.asarray(image.convert("RGB" if colour and image.mode not in ("1", "L") else "L"))


def _tiff(file: BinaryIO, number: int | None, colour: bool, most: int = MAX_PIXELS) -> np.ndarray:
    """The page with this number, or else the one image among any smaller previews."""
    import tifffile

    with tifffile.TiffFile(file, offset=0) as tiff:
        pages: list[Any] = list(tiff.pages) if number is None else [tiff.pages[number]]
        if len(pages := _full_pages(pages)) > 1:
            raise BadImage(
                f"it is a stack of {len(pages)} images; save the one to use on its own, or read "
                "them with fastrec.frames"
            )
        return _page_pixels(file, pages[0], colour, most)


def _full_pages(pages: list[Any]) -> list[Any]:
    largest = max(pages, key=lambda each: (not each.is_reduced, each.size))
    return [
        e for e in pages if e is largest or (e.shape[:2] == largest.shape[:2] and not e.is_mask)
    ]


def _page_pixels(file: BinaryIO, page: Any, colour: bool, most: int) -> np.ndarray:
    check_size(page.imagewidth, page.imagelength, most)
    if page.imagedepth > 1:
        raise BadImage(
            f"it is a stack of {page.imagedepth} images in one page; save each as a page"
        )
    if page.photometric > _RGB or page.bitspersample < 8:  # Pillow converts palettes and inks
        (image := Image.open(file)).seek(page.index)
        return _pixels_of(image, colour)
    return _upright(_tiff_pixels(page), page.tags.valueof(ExifTags.Base.Orientation))


def _tiff_pixels(page: Any) -> np.ndarray:
    n_colours = 3 if page.photometric == _RGB else 1
    if page.samplesperpixel > 4:
        raise BadImage(f"it has {page.samplesperpixel} channels; save the one to use on its own")
    pixels = np.moveaxis(page.asarray(maxworkers=1), [page.axes.index(a) for a in "YX"], [0, 1])
    if page.samplesperpixel == n_colours + 1 and not any(page.extrasamples):
        pixels = pixels[..., :n_colours]  # a spare channel that is no alpha
    if page.photometric == _WHITE_IS_ZERO:
        pixels = np.atleast_3d(pixels)
        pixels[..., 0] = _negative(pixels[..., 0])
    return pixels


def _negative(pixels: np.ndarray) -> np.ndarray:
    return -pixels if pixels.dtype.kind == "f" else ~pixels


def _upright(pixels: np.ndarray, orientation: Any) -> np.ndarray:
    """By an EXIF orientation, from 1 to 8. Anything else leaves the pixels as they are."""
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    down, across = (-1 if orientation in each else 1 for each in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return pixels[::down, ::across]
