"""The gradient of a plane: a central difference along one axis, smoothed along the other."""

from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import MARGIN, SLACK, WHITE, Plane, blend_rows
from fastrec.imaging.reading import frozen
from fastrec.jit import inline, kernel, simd
from fastrec.jit.simd import LANES, Vector

BORDER = 2  # rows and columns of zeros round the gradients
TRUE_DIRECTION = frozen(np.array([3, 10, 3], np.float32) / 16)  # Scharr's smoothing
TRUE_STEEPNESS = frozen(np.array([1, 6, 1], np.float32) / 8)  # nearer to a bicubic slope
_ITSELF = np.ones(1, np.float32)


class Gradients(NamedTuple):
    """Three arrays with a `BORDER` and rows of whole vectors, and three rows of working space."""

    x: np.ndarray
    y: np.ndarray
    strength: np.ndarray
    spare: np.ndarray

    @classmethod
    def empty(cls, height: int, width: int) -> Gradients:
        """Room for this many pixels."""
        stride = simd.padded(width, 2 * LANES) + LANES
        room = np.empty((3, height + 2 * BORDER, stride), np.float32)
        return cls(room[0], room[1], room[2], np.empty((3, stride + SLACK), np.float32))

    @classmethod
    def of(cls, plane: Plane, smoothing: np.ndarray = TRUE_DIRECTION) -> Gradients:
        """The gradients of a whole plane."""
        gradients = cls.empty(len(plane.data), plane.data.shape[1] // plane.depth)
        find_gradients(plane, 0, smoothing, gradients)
        return gradients


def inside_border(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The part of a bordered array that belongs to a plane of `shape`."""
    return array[BORDER : BORDER + shape[0], BORDER : BORDER + shape[1]]


def slopes_of(plane: Plane) -> np.ndarray:
    """A plane's gradient as complex numbers x + iy, in units of white."""
    gradients = Gradients.of(plane, TRUE_STEEPNESS)
    shape = len(plane.data), plane.data.shape[1] // plane.depth
    return (inside_border(gradients.x, shape) + 1j * inside_border(gradients.y, shape)) / WHITE


@inline
def central_difference(values: np.ndarray, at: int, step: int) -> Vector:
    """The slope of a flat array, along the axis on which neighbours are `step` apart."""
    return (simd.load(values, at + step, LANES) - simd.load(values, at - step, LANES)) * 0.5


@inline
def scharr(values: np.ndarray, at: int, stride: int) -> tuple[Vector, Vector]:
    """The gradient under `TRUE_DIRECTION`, within a flat array of floats."""
    side, middle = TRUE_DIRECTION[0], TRUE_DIRECTION[1]
    gx = central_difference(values, at - stride, 1) + central_difference(values, at + stride, 1)
    gy = central_difference(values, at - 1, stride) + central_difference(values, at + 1, stride)
    gx = gx * side + central_difference(values, at, 1) * middle
    return gx, gy * side + central_difference(values, at, stride) * middle


@kernel
def find_gradients(plane: Plane, top: int, smoothing: np.ndarray, gradients: Gradients) -> None:
    """Fill `gradients` for the rows of a plane from `top`."""
    height, width = len(plane.data), plane.data.shape[1] // plane.depth
    n_rows, stride = gradients.x.shape
    side, middle = smoothing[0] * np.float32(0.5), smoothing[1] * np.float32(0.5)
    above, here, below = gradients.spare[0], gradients.spare[1], gradients.spare[2]
    for row in range(-2, n_rows):
        y, above, here, below = top + row - BORDER, here, below, above
        blend_rows(plane, y + 1, _ITSELF, below)
        end = np.float32(width if 0 <= y < height else 0)
        x = simd.lane_numbers() - BORDER
        for column in range(0, stride if row >= 0 else 0, LANES):
            at = MARGIN + column - BORDER
            rising = simd.load(below, at + 1, LANES) - simd.load(above, at - 1, LANES)
            falling = simd.load(above, at + 1, LANES) - simd.load(below, at - 1, LANES)
            gx = (simd.load(here, at + 1, LANES) - simd.load(here, at - 1, LANES)) * middle
            gy = (simd.load(below, at, LANES) - simd.load(above, at, LANES)) * middle
            inside, at = (x >= 0) & (x < end), row * stride + column
            gx = simd.where(inside, gx + (rising + falling) * side, 0)
            gy = simd.where(inside, gy + (rising - falling) * side, 0)
            simd.store(gradients.x, at, gx)
            simd.store(gradients.y, at, gy)
            simd.store(gradients.strength, at, simd.sqrt(gx * gx + gy * gy))
            x += LANES
