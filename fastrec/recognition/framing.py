"""Where in an image to lay the grid of cells: round the object, or over the whole frame."""

import cmath
import math

import numpy as np

from fastrec.errors import BadImage
from fastrec.imaging.backdrop import object_mask
from fastrec.imaging.pyramid import WHITE, Pyramid, from_plane
from fastrec.imaging.reading import Picture
from fastrec.jit import kernel, simd, subroutine
from fastrec.recognition.looks import N_CHANNELS, SIDE, THUMBNAIL, describe

MIN_SIDE = 8
OBJECT_RADIUS = 17  # thumbnail pixels: the RMS distance of the object's pixels from its centre
_OUTLINE_PIXELS = 900  # on the object, in the plane where it is outlined
_FILLS_FRAME = 0.22  # the radius over the frame's side, from which an image is a crop


class Framed:
    """An image with its object found. One with no plain backdrop is all object."""

    def __init__(self, picture: Picture) -> None:
        grey, opaque = picture
        if min(grey.shape) < MIN_SIDE:
            raise BadImage(f"the image has shape {grey.shape}; it needs {MIN_SIDE} pixels a side")
        if opaque is not None:
            grey = np.where(opaque, grey, grey[opaque].min())
        self.pyramid = Pyramid(grey)
        step = self.pyramid.step_near(math.sqrt(grey.size) / 64)
        area, centre, variance, outside, inside = self._outline(step, opaque)
        if step > 1 and area < _OUTLINE_PIXELS / 3:
            step = self.pyramid.step_near(step * math.sqrt(max(area, 9) / _OUTLINE_PIXELS))
            area, centre, variance, outside, inside = self._outline(step, opaque)
        self.centre = from_plane(centre, step)
        self.radius = math.sqrt(variance + 1) * step
        self.is_crop = self.radius > _FILLS_FRAME * math.sqrt(grey.size)
        self.backdrop, self.sign = outside * WHITE, -1.0 if inside < outside else 1.0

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

    def _outline(
        self, step: int, opaque: np.ndarray | None
    ) -> tuple[int, complex, float, float, float]:
        values = self.pyramid.values(step)
        mask = object_mask(values) if opaque is None else opaque[::step, ::step].copy()
        return _measure(values, mask, opaque is None)

    def _cells(self, pitch: float, centre: complex, axes: list, outside: float) -> np.ndarray:
        step = self.pyramid.step_near(pitch)
        grids = np.array(
            [((centre + 0.5 + 0.5j) / step - 0.5 - 0.5j, a / step, b / step) for a, b in axes]
        )
        cells = np.empty((len(grids), N_CHANNELS, SIDE, SIDE), np.uint8)
        describe(self.pyramid.plane(step), grids, outside, self.sign, cells)
        return cells


@kernel
def _measure(
    values: np.ndarray, mask: np.ndarray, guessed: bool
) -> tuple[int, complex, float, float, float]:
    """The object's area, centre and variance, then the mean grey outside it (or NaN) and inside."""
    area, _, _, outside, _ = _moments(values, mask)
    if guessed and 0 < area < mask.size:
        _drop_second_backdrop(values.reshape(values.size), outside, area, mask.reshape(mask.size))
    if not mask.any():
        mask[:] = True
    return _moments(values, mask)


@subroutine
def _moments(values: np.ndarray, mask: np.ndarray) -> tuple[int, complex, float, float, float]:
    area, x, y, squares, outside, inside = 0, 0, 0, 0, 0.0, 0.0
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            if mask[row, column]:
                area, x, y, squares = area + 1, x + column, y + row, squares + row**2 + column**2
                inside += values[row, column]
            else:
                outside += values[row, column]
    centre = complex(x / area, y / area)
    return (
        area,
        centre,
        squares / area - abs(centre) ** 2,
        outside / (mask.size - area),
        inside / area,
    )


@subroutine
def _drop_second_backdrop(values: np.ndarray, level: float, area: int, mask: np.ndarray) -> None:
    """A padded or turned photograph has a second plain grey, close to that of its border."""
    counts, top = simd.scratch(66, np.int64), 1e-9
    counts[:] = 0
    for value in values:
        top = max(top, abs(value - level))
    for pixel in range(len(values)):
        counts[min(int(abs(values[pixel] - level) * (64 / top)), 63) + 1] += mask[pixel]
    for height in range(64):  # each bin joins its neighbours
        counts[height] += counts[height + 1] + counts[height + 2]
    plain = counts[:26].argmax()
    if counts[plain] >= 0.15 * area and counts[plain] >= 3 * counts[plain + 4]:
        for pixel in range(len(values)):
            mask[pixel] &= abs(values[pixel] - level) > (plain + 3) * top / 64
