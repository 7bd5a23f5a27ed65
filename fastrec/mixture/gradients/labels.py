"""The labels of a scene's points: the orientation of its gradients, at two resolutions.

They do not depend on gain or offset, and they turn with the object.
"""

import numpy as np

from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector
from fastrec.mixture.pyramid import MARGIN, SLACK, Plane, blend_rows

GX, GY, STRENGTH = range(3)  # the layers of `gradients`
BORDER = 2  # rows and columns of zeros round them
N_UNSIGNED, N_SIGNED = 8, 16  # response maps: orientations modulo 180 degrees, then directions
N_MAPS = N_UNSIGNED + N_SIGNED
MAX_RESPONSE = 3
SIGNED_SHARE = 0.6  # of the response to a direction; the rest is that to its orientation
OFFSET_UNIT = 78.0  # an edge's offset is stored in these parts of a pixel

_SMOOTH, _DIFFER = np.array([3, 10, 3], np.float32) / 16, np.array([-0.5, 0, 0.5], np.float32)
_POOL = np.array([1, 3, 3, 1], np.float32) / 8
_TURNS = np.exp(2j * np.pi * np.arange(N_SIGNED) / N_SIGNED)
_COS, _SIN = _TURNS.real.astype(np.float32), _TURNS.imag.astype(np.float32)


def gradient_stride(width: int) -> int:
    """The row length of `gradients` for a plane of this width."""
    return simd.padded(width, 2 * LANES) + LANES


def gradients_of(plane: Plane) -> np.ndarray:
    """`find_gradients` for a whole plane."""
    stride = gradient_stride(plane[0].shape[1] // plane[1])
    gradients = np.empty((3, len(plane[0]) + 2 * BORDER, stride), np.float32)
    find_gradients(plane, 0, np.empty((2, stride + SLACK), np.float32), gradients)
    return gradients


@kernel
def find_gradients(plane: Plane, top: int, rows: np.ndarray, gradients: np.ndarray) -> None:
    """Fill (3, rows, stride) with the gradients of the rows from `top`, and a `BORDER` round them.

    `rows` is (2, stride + SLACK) of working space.
    """
    height, width = plane[0].shape[0], plane[0].shape[1] // plane[1]
    _, n_rows, stride = gradients.shape
    smooth, differ = rows[0], rows[1]
    for row in range(n_rows):
        y = top + row - BORDER
        blend_rows(plane, y - 1, _SMOOTH, smooth)
        blend_rows(plane, y - 1, _DIFFER, differ)
        for column in range(0, stride, LANES):
            at = MARGIN + column - BORDER
            gx = (simd.load(smooth, at + 1, LANES) - simd.load(smooth, at - 1, LANES)) * 0.5
            gy = (simd.load(differ, at - 1, LANES) + simd.load(differ, at + 1, LANES)) * _SMOOTH[0]
            gy += simd.load(differ, at, LANES) * _SMOOTH[1]
            x = simd.lane_numbers() + (column - BORDER)
            inside = simd.where((x >= 0) & (x < (width if 0 <= y < height else 0)), 1, 0)
            gx, gy, at = gx * inside, gy * inside, row * stride + column
            simd.store(gradients[GX], at, gx)
            simd.store(gradients[GY], at, gy)
            simd.store(gradients[STRENGTH], at, simd.sqrt(gx * gx + gy * gy))


@subroutine
def rows_with_edges(gradients: np.ndarray, least: float) -> tuple[int, int]:
    """The first and last row, not counting the border, with a gradient stronger than `least`."""
    strength, (_, n_rows, stride) = gradients[STRENGTH], gradients.shape
    first, last = 0, n_rows * stride - LANES
    while first < last and not simd.any_lane(simd.load(strength, first, LANES) > least):
        first += LANES
    while last > first and not simd.any_lane(simd.load(strength, last, LANES) > least):
        last -= LANES
    return first // stride - BORDER, last // stride - BORDER


@inline
def _byte(value: Vector, place: int) -> Vector:
    return (simd.convert(value + 128.5, np.int32) ^ 128) << (8 * place)


@inline
def unpack(edges: Vector, place: int) -> Vector:
    """One of the four signed bytes that `find_edges` stores."""
    return simd.convert((edges << (24 - 8 * place)) >> 24, np.float32)


def edges_of(gradients: np.ndarray, floor: float) -> np.ndarray:
    """`find_edges` into a new array."""
    edges = np.empty(gradients.shape[1:], np.int32)
    find_edges(gradients, floor, edges)
    return edges


@kernel
def find_edges(gradients: np.ndarray, floor: float, edges: np.ndarray) -> None:
    """For each pixel, its unit gradient and the offset to the nearest edge, in one int32.

    Gradients below `floor` fade out. The outermost rows and columns are zero.
    """
    strength, (n_rows, stride) = gradients[STRENGTH], edges.shape
    edges[0], edges[-1] = 0, 0
    for at in range(stride, (n_rows - 1) * stride, LANES):
        left, right = simd.load(strength, at - 1, LANES), simd.load(strength, at + 1, LANES)
        above, below = (
            simd.load(strength, at - stride, LANES),
            simd.load(strength, at + stride, LANES),
        )
        here = simd.load(strength, at, LANES)
        rest = here * 1.5 + floor  # makes the offset about linear, for sharp and soft edges alike
        unit = 127 / simd.sqrt(here * here + floor * floor)
        packed = _byte(simd.load(gradients[GX], at, LANES) * unit, 0)
        packed |= _byte(simd.load(gradients[GY], at, LANES) * unit, 1)
        packed |= _byte((right - left) / (right + left + rest) * 127, 2)
        packed |= _byte((below - above) / (below + above + rest) * 127, 3)
        simd.store(edges, at, packed)


@inline
def _pooled_across(left: Vector, right: Vector) -> Vector:
    outer = simd.take(left, 0, 32, 2) + simd.take(right, 1, 32, 2)
    return outer * _POOL[0] + (simd.take(left, 1, 32, 2) + simd.take(right, 0, 32, 2)) * _POOL[1]


@kernel
def pool_orientations(
    gradients: np.ndarray, floor: float, rows: np.ndarray, cells: np.ndarray
) -> None:
    """Fill (4, rows / 2, columns / 2) with each cell's doubled-angle and plain orientation.

    Both are vectors no longer than one. `rows` is (5, stride + SLACK) of working space.
    """
    stride, (_, n_rows, n_columns) = gradients.shape[2], cells.shape
    for row in range(n_rows):
        for column in range(0, stride, LANES):
            xx = yy = xy = mean_x = mean_y = simd.full(0, np.float32, LANES)
            for tap in range(4):
                at = (BORDER + 2 * row - 1 + tap) * stride + column
                gx, gy = simd.load(gradients[GX], at, LANES), simd.load(gradients[GY], at, LANES)
                x, y = gx * _POOL[tap], gy * _POOL[tap]
                xx, yy, xy, mean_x, mean_y = (
                    xx + x * gx,
                    yy + y * gy,
                    xy + x * gy,
                    mean_x + x,
                    mean_y + y,
                )
            simd.store(rows[0], column, xx - yy)
            simd.store(rows[1], column, xy * 2)
            simd.store(rows[2], column, mean_x)
            simd.store(rows[3], column, mean_y)
            simd.store(rows[4], column, xx + yy)
        for column in range(0, n_columns, LANES):
            at = BORDER + 2 * column - 1
            energy = _pooled_across(simd.load(rows[4], at, 32), simd.load(rows[4], at + 2, 32))
            inverse = 1 / (energy + floor * floor)
            for part in range(4):
                inverse = simd.sqrt(inverse) if part == 2 else inverse
                line = rows[part]
                pooled = _pooled_across(simd.load(line, at, 32), simd.load(line, at + 2, 32))
                simd.store(cells[part], row * n_columns + column, pooled * inverse)


@inline
def _response(agreement: Vector) -> Vector:
    rounded = simd.convert(agreement * MAX_RESPONSE + (MAX_RESPONSE + 0.5), np.int32)
    return simd.convert(rounded, np.uint8)


@kernel
def fill_responses(cells: np.ndarray, start: int, stride: int, maps: np.ndarray) -> None:
    """How well each cell agrees with each label, as (N_MAPS, ...) rows from `start`.

    Responses run from 0 to twice `MAX_RESPONSE`. Clutter has no preferred orientation, so its
    average is the middle.
    """
    _, n_rows, n_columns = cells.shape
    for row in range(n_rows):
        for column in range(0, n_columns, LANES):
            at, to = row * n_columns + column, start + row * stride + column
            a, b = simd.load(cells[0], at, LANES), simd.load(cells[1], at, LANES)
            x, y = simd.load(cells[2], at, LANES), simd.load(cells[3], at, LANES)
            for label in range(N_UNSIGNED):
                unsigned = a * _COS[2 * label] + b * _SIN[2 * label]
                signed = x * _COS[label] + y * _SIN[label]
                simd.store(maps[label], to, _response(unsigned))
                unsigned, signed = unsigned * (1 - SIGNED_SHARE), signed * SIGNED_SHARE
                simd.store(maps[N_UNSIGNED + label], to, _response(unsigned + signed))
                simd.store(maps[N_SIGNED + label], to, _response(unsigned - signed))
