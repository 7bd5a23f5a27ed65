"""Averaging photographs of one look, and learning where they vary."""

import numpy as np
from scipy import ndimage

from fastrec.geometry.poses import Pose
from fastrec.imaging.colour import Channel, channel_of
from fastrec.lessons import Lesson
from fastrec.locating import tuning
from fastrec.locating.teaching.template import EDGE_SPAN, Template


def pooled(template: Template, lesson: Lesson, pose: Pose) -> Template:
    """A template with one more lesson, in whose whole image the object has `pose`.

    By Welford's update, a difference d from the mean of n - 1 adds d / n to the mean, and
    d^2 (n - 1) / n to the scatter.
    """
    pixels, mask = np.asarray(lesson.pixels), np.asarray(lesson.mask)
    grey = channel_of(pixels, template.channel if pixels.ndim == 3 else Channel.BRIGHTNESS)
    rows, columns = np.indices(template.grey.shape)
    points = pose.to_image(template.pose.to_object(columns + 1j * rows)) - lesson.corner
    where = [points.imag, points.real]
    seen = ndimage.map_coordinates(grey, where, np.float32, mode="nearest")
    usable = ndimage.maximum_filter(mask, EDGE_SPAN + 2) | lesson.outlined
    usable = ndimage.map_coordinates(usable, where, order=0, mode="grid-constant")
    shared = usable & ndimage.maximum_filter(template.mask, EDGE_SPAN)
    if np.count_nonzero(shared) < tuning.MIN_AREA or not np.ptp(seen[shared]):
        return template
    gain, offset = _robust_line(template.grey[shared], seen[shared])
    difference = np.where(shared, (seen - offset) / gain - template.grey, 0).clip(-1, 1)
    count, before = template.n_images + 1, 0 if template.scatter is None else template.scatter
    return template._replace(
        grey=(template.grey + difference / count).clip(0, 1),
        n_images=count,
        scatter=before + difference**2 * (1 - 1 / count),
    )


def _robust_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The gain and offset that give x the mean and deviation of y, where the two agree."""
    weights = np.ones_like(x)
    for _ in range(tuning.LIGHT_ROUNDS):
        mean_x, mean_y = np.average(x, weights=weights), np.average(y, weights=weights)
        gain = np.sqrt(weights @ (y - mean_y) ** 2 / (weights @ (x - mean_x) ** 2 + 1e-12))
        errors = np.abs(y - mean_y - gain * (x - mean_x))
        limit = tuning.LIGHT_OUTLIER * np.median(errors) + 1e-3 * gain
        weights = 1 / (1 + (errors / limit) ** 2) ** 2
    return float(gain), float(mean_y - gain * mean_x)
