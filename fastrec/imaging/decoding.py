"""Image files as arrays: upright as a viewer shows them, and with every bit of their depth."""

import os
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps

MAX_PIXELS = 150_000_000
_BITS, _PHOTOMETRIC, _ORIENTATION, _PLANAR = 258, 262, 274, 284  # TIFF tags


def check_size(width: int, height: int) -> None:
    """Refuse an image beyond the limit, before it is decoded or copied."""
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"{width}x{height} is beyond the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def decode_file(path: str | os.PathLike[str], colour: bool) -> np.ndarray:
    """The pixels of a file."""
    with open(path, "rb") as file:  # noqa: PTH123  Pillow misreads some turned TIFFs by path
        try:
            return _decode_open(file, colour)
        except Image.DecompressionBombError:
            raise ValueError(
                f"it is beyond the limit of {MAX_PIXELS // 10**6} megapixels"
            ) from None
        except Exception as error:  # damaged files make decoders raise almost anything
            raise ValueError(error) from error


def decode(image: Image.Image, colour: bool) -> np.ndarray:
    """The pixels of a Pillow image. Without `colour` they may be grey, which is quicker."""
    check_size(*image.size)
    white_is_zero = getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == 0
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow turns white-is-zero round at 8 bits only
        return -np.asarray(image, float) if white_is_zero else np.asarray(image)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    return np.asarray(image.convert("RGB" if colour and image.mode not in ("1", "L") else "L"))


def _decode_open(file: IO[bytes], colour: bool) -> np.ndarray:
    try:
        image: Any = Image.open(file)
    except Image.UnidentifiedImageError:
        file.seek(0)
        if file.read(2) in (b"II", b"MM"):
            return _unusual_tiff(file)
        raise ValueError("it is not an image of a known format") from None
    check_size(*image.size)
    tags = getattr(image, "tag_v2", {})
    if tags and image.n_frames > 1 and _second_page_size(file) == image.size:
        raise ValueError(
            f"it is a stack of {image.n_frames} images; save the one to use on its own"
        )
    if image.mode not in ("RGB", "RGBA"):
        return decode(image, colour)
    if tags.get(_PLANAR) == 2 and max(tags[_BITS]) > 8:
        return _unusual_tiff(file)
    if image.format not in ("PNG", "TIFF") or ";16" not in str(image.tile[0].args):
        return decode(image, colour)
    # Pillow keeps each sample's upper byte; told the other byte order, it keeps the lower.
    upper = np.asarray(ImageOps.exif_transpose(image), np.uint16)
    image = Image.open(file)
    image.tile = [tile._replace(args=_other_order(tile.args)) for tile in image.tile]
    return upper << 8 | np.asarray(ImageOps.exif_transpose(image))


def _second_page_size(file: IO[bytes]) -> tuple[int, int]:
    """A smaller second page is only a preview."""
    other = Image.open(file)
    other.seek(1)
    return other.size


def _other_order(arguments: Any) -> Any:
    if isinstance(arguments, tuple):
        return _other_order(arguments[0]), *arguments[1:]
    return arguments[:-1] + ("L" if arguments.endswith("B") else "B")


def _unusual_tiff(file: IO[bytes]) -> np.ndarray:
    """Doubles, float colour and deep colour planes, which Pillow cannot read."""
    import tifffile

    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        if len(tiff.pages) > 1 or page.imagedepth > 1 or page.samplesperpixel > 4:
            raise ValueError("it is a stack of images; save the one to use on its own")
        pixels = np.moveaxis(page.asarray(), [page.axes.index(axis) for axis in "YX"], [0, 1])
        pixels = -pixels.astype(float) if page.photometric == 0 else pixels
        turn = int(page.tags.valueof(_ORIENTATION, 1))
    pixels = pixels.swapaxes(0, 1) if turn > 4 else pixels
    return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
