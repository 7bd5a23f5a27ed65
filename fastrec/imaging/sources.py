"""Several images, from a list or from a source that may reuse its buffer."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from fastrec.errors import BadImage
from fastrec.imaging.decoding import MAX_PIXELS, decode
from fastrec.imaging.reading import Decoded, has_image_shape


def several(images: Any, name: str = "images") -> Iterable[Any]:
    """Images that other threads may read later, whatever their source does meanwhile."""
    is_array = isinstance(images, np.ndarray)
    is_lone = is_array and images.dtype.kind in "biuf" and has_image_shape(images)
    if is_lone or isinstance(images, str | os.PathLike | Image.Image):  # lest rows pass for images
        raise TypeError(f"{name} must be a list with one entry an image; put a single one in [ ]")
    if images is None:
        raise TypeError(f"{name} is None; did reading fail?")
    is_stored = is_array or isinstance(images, list | tuple)
    if is_stored and not any(isinstance(each, Image.Image) for each in images):
        return images
    return map(_snapshot, images)


def _snapshot(image: Any) -> Any:
    if isinstance(image, Image.Image):
        try:
            return Decoded(decode(image, colour=True))
        except BadImage as error:
            return Decoded(error)
    if hasattr(image, "__array__") or isinstance(image, memoryview):
        pixels = np.asarray(image)
        return pixels.copy() if pixels.size <= 4 * MAX_PIXELS else pixels  # else it is refused
    return image
