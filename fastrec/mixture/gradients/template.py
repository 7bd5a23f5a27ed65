"""What an object looks like, from one photograph or pooled over several."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.backdrop import object_mask
from fastrec.images import frozen, value_range
from fastrec.mixture.poses import Lesson, Pose
from fastrec.mixture.pyramid import noise_level

MIN_SIDE, MAX_SIDE = 8, 6000
_MARGIN = 8


class Template(NamedTuple):
    """A crop round the object. `grey` runs from about 0 to 1, and `scatter` is in its units."""

    grey: np.ndarray
    mask: np.ndarray
    pose: Pose  # of the object in the crop
    corner: tuple[int, int]  # of the crop in the first image
    n_images: int = 1
    scatter: np.ndarray | None = None  # the sum of squared differences from `grey` over the images

    @classmethod
    def of(cls, lesson: Lesson) -> "Template":
        """The object of one teaching image."""
        grey, pose = lesson.grey, lesson.pose or Pose.centred(lesson.grey.shape)
        if min(grey.shape) < MIN_SIDE:
            raise ValueError(f"it has shape {grey.shape}, and needs {MIN_SIDE} pixels a side")
        mask = object_mask(grey) if lesson.mask is None else lesson.mask
        if np.count_nonzero(mask) < 16:
            raise ValueError(
                "it has no contrast" if lesson.mask is None else "its mask marks under 16 pixels"
            )
        rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
        if max(np.ptp(rows), np.ptp(columns)) >= MAX_SIDE:
            raise ValueError(f"its object is beyond the limit of {MAX_SIDE} pixels a side")
        margin = _MARGIN + max(np.ptp(rows), np.ptp(columns)) // 16
        top, left = max(int(rows[0] - margin), 0), max(int(columns[0] - margin), 0)
        window = np.s_[top : rows[-1] + 1 + margin, left : columns[-1] + 1 + margin]
        grey, mask = grey[window], mask[window]
        near = grey[ndimage.maximum_filter(mask, 5)]
        low, high = value_range(grey.astype(np.float32).clip(near.min(), near.max()))
        if not _has_structure(grey, mask):
            raise ValueError("it has no contrast above its noise")
        scaled = ((grey - np.float32(low)) / np.float32(high - low)).clip(0, 1)
        if lesson.mask is None:
            mask = _at_half_height(scaled, mask)
        elif not mask.all():
            scaled = _with_calm_ground(scaled, mask)
        return cls(scaled, mask.copy(), pose._replace(x=pose.x - left, y=pose.y - top), (left, top))

    def pooled(self, grey: np.ndarray, pose: Pose, mask: np.ndarray | None) -> "Template":
        """This template with one more photograph, in which the object has `pose`."""
        rows, columns = np.indices(self.grey.shape)
        points = pose.to_image(self.pose.to_object(columns + 1j * rows))
        where = [points.imag, points.real]
        seen = ndimage.map_coordinates(grey, where, np.float32, mode="nearest")
        usable = np.ones(grey.shape, bool) if mask is None else ndimage.maximum_filter(mask, 7)
        usable = ndimage.map_coordinates(usable, where, order=0, mode="grid-constant")
        shared = usable & ndimage.maximum_filter(self.mask, 5)
        if np.count_nonzero(shared) < 16 or not np.ptp(seen[shared]):
            raise ValueError("its pose leaves it nothing in common with the label's first image")
        gain, offset = _robust_line(self.grey[shared], seen[shared])
        difference = np.where(shared, (seen - offset) / gain - self.grey, 0).clip(-1, 1)
        count = self.n_images + 1
        scatter = difference**2 * (1 - 1 / count) + (0 if self.scatter is None else self.scatter)
        mean = (self.grey + difference / count).clip(0, 1)
        return Template(mean, self.mask, self.pose, self.corner, count, scatter)

    def trust(self) -> np.ndarray:
        """From 0 to 1 for each pixel: low where the photographs disagree."""
        if self.scatter is None:
            return np.ones_like(self.grey)
        variance = ndimage.gaussian_filter(self.scatter / (self.n_images - 1), 1.5)
        usual = 4 * np.median(variance[self.mask]) + 0.02**2
        return np.minimum(2 * usual / (usual + variance), 1)


def _has_structure(grey: np.ndarray, mask: np.ndarray) -> bool:
    smooth = ndimage.uniform_filter(grey, 5, np.float32)[ndimage.maximum_filter(mask, 3)]
    least = 1e-6 * float(np.abs(smooth).max())
    return bool(np.ptp(smooth) > max(2.5 * noise_level(frozen(grey.astype(np.float32))), least))


def _with_calm_ground(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Blur what lies outside a given mask, so that its texture is not learnt as the object's."""
    beyond, size = ~ndimage.maximum_filter(mask, 5), 5 + 2 * (max(mask.shape) // 48)
    ring = grey[beyond & ndimage.maximum_filter(mask, 11)]
    plain = len(ring) and np.ptp(np.quantile(ring, [0.05, 0.95])) < 0.08
    outside = beyond if plain else ~mask  # on a plain backdrop, keep the edge's outer half
    weight = ndimage.uniform_filter(outside.astype(np.float32), size)
    blurred = ndimage.uniform_filter(grey * outside, size) / np.maximum(weight, 1e-6)
    return np.where(outside, blurred.clip(0, 1), grey)


def _at_half_height(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Move an outline from the foot of its edge to the middle, where half a pixel is covered."""
    if mask.all():
        return mask
    height = np.abs(grey - np.median(grey[~mask]))
    rim = mask & ~ndimage.minimum_filter(mask, 5)
    return mask & ~(rim & (height < 0.5 * ndimage.maximum_filter(height, 3)))


def _robust_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    weights = np.ones_like(x)
    for _ in range(6):
        mean_x, mean_y = np.average(x, weights=weights), np.average(y, weights=weights)
        gain = np.sqrt(weights @ (y - mean_y) ** 2 / (weights @ (x - mean_x) ** 2 + 1e-12))
        errors = np.abs(y - mean_y - gain * (x - mean_x))
        weights = 1 / (1 + (errors / (3 * np.median(errors) + 1e-3 * gain)) ** 2) ** 2
    return float(gain), float(mean_y - gain * mean_x)
