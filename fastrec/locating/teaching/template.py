"""What an object looks like, in grey values from about 0 to 1."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.errors import BadImage
from fastrec.geometry.poses import Pose
from fastrec.imaging.colour import Channel, channel_of
from fastrec.imaging.noise import noise_level
from fastrec.imaging.ranges import bulk_range
from fastrec.imaging.reading import frozen, value_range
from fastrec.lessons import Lesson
from fastrec.locating import tuning
from fastrec.locating.teaching.channels import clearest_channel

MAX_SIDE = 6000
_SAMPLES = 4000
EDGE_SPAN = 5  # a window that holds the whole of a sharp edge, in pixels


class Template(NamedTuple):
    """A crop round the object, from one photograph or pooled over several."""

    grey: np.ndarray
    mask: np.ndarray
    pose: Pose  # of the object in the crop
    corner: complex  # of the crop in the whole image
    n_images: int = 1
    scatter: np.ndarray | None = None  # the sum of squared differences from `grey` over the images
    channel: Channel = Channel.BRIGHTNESS  # of `grey`
    colours: np.ndarray | None = None  # the first photograph's, if they are to count

    @classmethod
    def of(cls, lesson: Lesson, pose: Pose, colour: bool) -> Template:
        """The object of an outlined lesson, which has `pose` in the whole image."""
        lesson = lesson.around(np.asarray(lesson.mask))
        pixels, mask = np.asarray(lesson.pixels), np.asarray(lesson.mask)
        colours = pixels if colour and pixels.ndim == 3 else None
        channel = Channel.BRIGHTNESS if colours is None else clearest_channel(colours)
        grey = channel_of(pixels, channel)
        if max(np.ptp(np.flatnonzero(mask.any(axis=axis))) for axis in (0, 1)) >= MAX_SIDE:
            raise BadImage(f"its object is beyond the limit of {MAX_SIDE} pixels a side")
        pose = pose.shifted(-lesson.corner)
        if blend := lesson.blend:
            scatter = np.asarray(blend.scatter) if blend.n_images > 1 else None
            return cls(grey.astype(np.float32), mask, pose, lesson.corner, blend.n_images, scatter)
        near = grey[ndimage.maximum_filter(mask, EDGE_SPAN)]
        low, high = value_range(grey.astype(np.float32).clip(near.min(), near.max()))
        first, last = bulk_range(near[:: len(near) // _SAMPLES + 1])
        if high - low > tuning.GLINT * (last - first) > 0:
            low, high = max(low, 2 * first - last), min(high, 2 * last - first)
        if not has_structure(grey, mask):
            raise BadImage("it has no contrast above its noise")
        scaled = ((grey - np.float32(low)) / np.float32(high - low)).clip(0, 1)
        if lesson.outlined:
            mask = _at_half_height(scaled, mask)
        elif not mask.all():
            scaled = _with_calm_ground(scaled, mask)
        return cls(scaled, mask, pose, lesson.corner, channel=channel, colours=colours)

    def trust(self) -> np.ndarray:
        """From 0 to 1 for each pixel: 2 usual / (usual + variance), where the photographs vary."""
        if self.scatter is None:
            return np.ones_like(self.grey)
        variance = ndimage.gaussian_filter(self.scatter / (self.n_images - 1), tuning.SCATTER_BLUR)
        usual = tuning.USUAL_VARIANCE * np.median(variance[self.mask]) + tuning.LEAST_VARIATION**2
        return np.minimum(2 * usual / (usual + variance), 1)


def has_structure(grey: np.ndarray, mask: np.ndarray) -> bool:
    """Whether the masked pixels vary by more than their noise."""
    smooth = ndimage.uniform_filter(grey, EDGE_SPAN, np.float32)[ndimage.maximum_filter(mask, 3)]
    rounding = 1e-6 * float(np.abs(smooth).max())
    noise = noise_level(frozen(grey.astype(np.float32)))
    return bool(np.ptp(smooth) > max(tuning.MIN_CONTRAST * noise, rounding))


def _with_calm_ground(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Blur what lies outside a given mask, so that its texture is not learnt as the object's."""
    beyond = ~ndimage.maximum_filter(mask, EDGE_SPAN)
    ring = grey[beyond & ndimage.maximum_filter(mask, 2 * EDGE_SPAN + 1)]
    plain = len(ring) and np.ptp(np.quantile(ring, [0.05, 0.95])) < tuning.PLAIN_GROUND
    outside = beyond if plain else ~mask
    size = EDGE_SPAN + 2 * int(max(mask.shape) * tuning.GROUND_BLUR / 2)
    weight = ndimage.uniform_filter(outside.astype(np.float32), size)
    blurred = ndimage.uniform_filter(grey * outside, size) / np.maximum(weight, 1e-6)
    return np.where(outside, blurred.clip(0, 1), grey)


def _at_half_height(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Move an outline from the foot of its edge to the middle, where half a pixel is covered."""
    if mask.all():
        return mask
    height = np.abs(grey - np.median(grey[~mask]))
    rim = mask & ~ndimage.minimum_filter(mask, EDGE_SPAN)
    return mask & ~(rim & (height < ndimage.maximum_filter(height, 3) / 2))
