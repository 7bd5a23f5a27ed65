"""Lossless compression of an image of any type and depth."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Packed:
    """An image that `np.asarray` unpacks.

    Its bytes are split into one plane for each byte of a pixel. Each byte is replaced by its
    difference from the one before, modulo 256, and the whole is a zlib stream.
    """

    dtype: np.dtype
    shape: tuple[int, ...]
    stream: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray | Packed) -> Packed:
        """An image, packed if it is not yet."""
        if isinstance(image, Packed):
            return image
        pixels = np.ascontiguousarray(image).view(np.uint8).reshape(math.prod(image.shape[:2]), -1)
        planes = pixels.T.flatten()
        planes[1:] -= planes[:-1].copy()
        packer = zlib.compressobj(strategy=zlib.Z_RLE)  # photographs repeat nothing but runs
        stream = packer.compress(planes.data) + packer.flush()
        return cls(image.dtype, image.shape, np.frombuffer(stream, np.uint8))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        size = math.prod(self.shape) * self.dtype.itemsize
        try:
            steps = np.frombuffer(zlib.decompressobj().decompress(self.stream.data, size), np.uint8)
            planes = steps.cumsum(dtype=np.uint8).reshape(-1, math.prod(self.shape[:2]))
            return planes.T.flatten().view(self.dtype).reshape(self.shape)
        except (zlib.error, ValueError) as error:
            raise ValueError(f"a stored image is damaged ({error})") from None
