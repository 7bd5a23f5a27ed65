"""Where in an image to lay the grid of cells: round the object, or over the whole frame."""

import cmath
import math

import numpy as np

from fastrec.backdrop import object_mask
from fastrec.images import Picture
from fastrec.mixture.cells.looks import N_CHANNELS, SIDE, THUMBNAIL, describe
from fastrec.mixture.pyramid import WHITE, Pyramid

MIN_SIDE = 8
OBJECT_RADIUS = 17  # thumbnail pixels: the RMS distance of the object's pixels from its centre
_OUTLINE_PIXELS = 900  # on the object, in the plane where it is outlined
_FILLS_FRAME = 0.22  # the radius over the frame's side, from which an image is a crop


class Framed:
    """An image with its object found. One with no plain backdrop is all object."""

    def __init__(self, picture: Picture) -> None:
        grey, opaque = picture
        if min(grey.shape) < MIN_SIDE:
            raise ValueError(f"the image has shape {grey.shape}; it needs {MIN_SIDE} pixels a side")
        if opaque is not None:
            grey = np.where(opaque, grey, grey[opaque].min())
        self.pyramid = Pyramid(grey)
        step = self.pyramid.step_near(math.sqrt(grey.size) / 64)
        values, mask = self._outline(step, opaque)
        if step > 1 and (area := np.count_nonzero(mask)) < _OUTLINE_PIXELS / 3:
            step = self.pyramid.step_near(step * math.sqrt(max(int(area), 9) / _OUTLINE_PIXELS))
            values, mask = self._outline(step, opaque)
        self.has_contrast = bool(np.ptp(values) > 0)
        mask = mask if mask.any() else ~mask
        (y, var_y), (x, var_x) = (_moments(mask.sum(axis=axis)) for axis in (1, 0))
        self.centre = complex(x + 0.5, y + 0.5) * step - (0.5 + 0.5j)
        self.radius = math.sqrt(var_x + var_y + 1) * step
        self.is_crop = self.radius > _FILLS_FRAME * math.sqrt(grey.size)
        self.backdrop, self.sign = math.nan, 1.0
        if not mask.all():
            self.backdrop = float(values[~mask].mean()) * WHITE
            self.sign = math.copysign(1, float(values[mask].mean()) * WHITE - self.backdrop)

    def object_cells(self, angles: list[float]) -> np.ndarray:
        """The looks of cells on the object, under grids turned by these angles in radians."""
        pitch = self.radius / OBJECT_RADIUS
        turns = [cmath.rect(pitch, angle) for angle in angles]
        return self._cells(pitch, self.centre, [(turn, turn * 1j) for turn in turns], self.backdrop)

    def frame_cells(self) -> np.ndarray:
        """The looks of cells over the whole image, which a cover on the object does not move."""
        height, width = (side / THUMBNAIL for side in self.pyramid.shape)
        centre = complex(*self.pyramid.shape[::-1]) / 2 - (0.5 + 0.5j)
        return self._cells(math.sqrt(height * width), centre, [(width, 1j * height)], math.nan)[0]

    def _outline(self, step: int, opaque: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        values = self.pyramid.values(step)
        if opaque is not None:
            return values, opaque[::step, ::step]
        return values, _without_second_backdrop(values, object_mask(values))

    def _cells(self, pitch: float, centre: complex, axes: list, outside: float) -> np.ndarray:
        step = self.pyramid.step_near(pitch)
        grids = np.array(
            [((centre + 0.5 + 0.5j) / step - 0.5 - 0.5j, a / step, b / step) for a, b in axes]
        )
        cells = np.empty((len(grids), N_CHANNELS, SIDE, SIDE), np.uint8)
        describe(self.pyramid.plane(step), grids, outside, self.sign, cells)
        return cells


def _without_second_backdrop(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A padded or turned photograph has a second plain grey, close to that of its border."""
    if mask.all() or not mask.any():
        return mask
    height = np.abs(values - values[~mask].mean())
    bins = np.minimum(height[mask] * (64 / height.max()), 63).astype(np.intp)
    counts = np.convolve(np.bincount(bins, minlength=64), [1, 1, 1], "same")
    plain = int(counts[:26].argmax())
    if counts[plain] < 0.15 * len(bins) or counts[plain] < 3 * counts[plain + 4]:
        return mask
    return mask & (height > (plain + 3) * height.max() / 64)


def _moments(counts: np.ndarray) -> tuple[float, float]:
    places, shares = np.arange(len(counts)), counts / counts.sum()
    mean = float(shares @ places)
    return mean, float(shares @ (places - mean) ** 2)
