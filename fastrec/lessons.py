"""What a model was taught. Lessons are the truth from which every feature is derived."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from fastrec.geometry.poses import Pose
from fastrec.imaging.packing import Packed
from fastrec.imaging.reading import ImageLike, Picture, grey_of, read_mask, read_pixels

Pixels = np.ndarray | Packed
_MARGIN, _MARGIN_SHARE = 8, 1 / 16  # kept round an object: pixels, plus this share of its length


class Blend(NamedTuple):
    """Says that a lesson's pixels are a finished template, from 0 to 1, and no photograph.

    They are the mean of `n_images`, whose squared differences from them sum to `scatter`.
    """

    n_images: int
    scatter: Pixels


class Lesson(NamedTuple):
    """The part of a teaching image that matters, in its own colours and depth."""

    label: Hashable
    pixels: Pixels
    shape: tuple[int, int]  # of the whole image
    mask: Pixels | None = None
    pose: Pose | None = None  # of the object in the whole image, if the user gave it
    viewpoint: float | None = None
    corner: complex = 0j  # of `pixels` in the whole image
    outlined: bool = False  # the mask is what differs from the backdrop, if there is one
    blend: Blend | None = None

    def read(self) -> Lesson:
        """Itself, so that a stored lesson teaches as an `Example` does."""
        return self

    def portable(self) -> Lesson:
        """Itself, as it names no file."""
        return self

    def picture(self) -> Picture:
        """The grey values and the mask."""
        mask = None if self.mask is None else np.asarray(self.mask)
        return Picture(grey_of(np.asarray(self.pixels)), mask)

    def around(self, kept: np.ndarray) -> Lesson:
        """This lesson cropped to a margin round the `kept` pixels, if there are any."""
        rows, columns = np.flatnonzero(kept.any(axis=1)), np.flatnonzero(kept.any(axis=0))
        if not len(rows):
            return self
        margin = _MARGIN + int(max(rows[-1] - rows[0], columns[-1] - columns[0]) * _MARGIN_SHARE)
        top, left = max(rows[0] - margin, 0), max(columns[0] - margin, 0)

        def cut(image: Pixels) -> np.ndarray:
            window = np.s_[top : rows[-1] + 1 + margin, left : columns[-1] + 1 + margin]
            return np.asarray(image)[window].copy()

        return self._replace(
            pixels=cut(self.pixels),
            mask=None if self.mask is None else cut(self.mask),
            corner=self.corner + complex(left, top),
            blend=self.blend and Blend(self.blend.n_images, cut(self.blend.scatter)),
        )

    @property
    def is_whole(self) -> bool:
        """Whether nothing has been cropped away."""
        return self.pixels.shape[:2] == self.shape

    @property
    def own_pose(self) -> Pose:
        """The pose that it was given, or else that of the whole image in itself."""
        return self.pose or Pose.centred(self.shape)


class Example(NamedTuple):
    """A teaching image as the user handed it over. A worker reads it."""

    image: ImageLike
    label: Hashable
    mask: ImageLike | None = None
    pose: Pose | None = None
    viewpoint: float | None = None
    bgr: bool = False  # an array has OpenCV's order of colours

    def portable(self) -> Example:
        """With paths that hold in a process that has another working folder."""
        image, mask = (
            Path(e).absolute() if isinstance(e, str | os.PathLike) else e
            for e in (self.image, self.mask)
        )
        return self._replace(image=cast(ImageLike, image), mask=mask)

    def read(self) -> Lesson:
        """The whole image as a lesson, which shares no memory with the user's array."""
        pixels, opaque = read_pixels(self.image, bgr=self.bgr)
        shape = pixels.shape[0], pixels.shape[1]
        mask = opaque if self.mask is None else read_mask(self.mask, shape)
        portable = pixels.dtype if pixels.itemsize <= 8 else float  # long doubles differ by CPU
        pixels = (pixels[..., :3] if pixels.ndim == 3 else pixels).astype(portable, order="C")
        return Lesson(self.label, pixels, shape, mask, self.pose, self.viewpoint)


Material = Example | Lesson


def label_numbers(labels: Iterable[Hashable]) -> list[int]:
    """For each label, its place among the distinct ones in the order that they first occur."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]
