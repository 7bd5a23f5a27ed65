"""What a scene's gradients say to voting and to snapping.

Orientations do not depend on gain or offset, and they turn with the object.
"""

from typing import NamedTuple

import numpy as np

from fastrec.imaging.gradients import BORDER, Gradients
from fastrec.imaging.pyramid import SLACK
from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector, padded
from fastrec.locating import tuning

N_UNSIGNED, N_SIGNED = 8, 16  # response maps: orientations modulo 180 degrees, then directions
N_MAPS = N_UNSIGNED + N_SIGNED
MAX_RESPONSE = 3
NORMAL_UNIT, OFFSET_UNIT = 127, 78.0  # an edge's bytes are in these parts of one, and of a pixel
# One int32 for each pixel: its unit gradient, and the way to the crest of its edge.
EDGE = np.dtype([(name, "i1") for name in ("normal_x", "normal_y", "offset_x", "offset_y")])

_POOL = np.array([1, 3, 3, 1], np.float32) / 8
_TURNS = np.exp(2j * np.pi * np.arange(N_SIGNED) / N_SIGNED)
_CLEARED = 128  # bytes at a time
_SIGN_BITS = -0x7F7F7F80  # of the four bytes
_CELL_BITS, _TURN_BITS = 7, 6  # after the point, as responses are summed in 16-bit integers
_BITS = _CELL_BITS + _TURN_BITS
# For each orientation, x and y times the response's share: unsigned; doubled and plain if signed.
_WEIGHTS = np.round(
    MAX_RESPONSE
    * 2**_TURN_BITS
    * np.column_stack(
        [_TURNS**2, _TURNS**2 * (1 - tuning.SIGNED_SHARE), _TURNS * tuning.SIGNED_SHARE]
    ).view(float)
).astype(np.int16)


class Cells(NamedTuple):
    """For each 2x2 pixels, with g the gradient as x + iy and E the mean of |g|^2 plus a floor:

    doubled = mean(g^2) / E, which ignores the sign, and plain = mean(g) / sqrt(E).
    """

    doubled_x: np.ndarray
    doubled_y: np.ndarray
    plain_x: np.ndarray
    plain_y: np.ndarray
    spare: np.ndarray  # five rows of working space

    @classmethod
    def empty(cls, gradients: Gradients, n_columns: int) -> Cells:
        """Room for the cells of these gradients."""
        height, stride = gradients.x.shape
        room = np.empty((4, height // 2 - BORDER, padded(n_columns)), np.float32)
        return cls(room[0], room[1], room[2], room[3], np.empty((5, stride + SLACK), np.float32))


@subroutine
def _span(values: np.ndarray, length: int, least: float) -> tuple[int, int]:
    first, last = 0, length - LANES
    while first < last and not simd.any_lane(simd.load(values, first, LANES) > least):
        first += LANES
    while last > first and not simd.any_lane(simd.load(values, last, LANES) > least):
        last -= LANES
    return first, last


@subroutine
def box_with_edges(gradients: Gradients, least: float) -> tuple[int, int, int, int]:
    """The top, bottom, left and right pixels that have a gradient stronger than `least`."""
    (n_rows, stride), steepest = gradients.strength.shape, gradients.spare[0]
    first, last = _span(gradients.strength.reshape(n_rows * stride), n_rows * stride, least)
    top, bottom = first // stride, last // stride
    for column in range(0, stride, LANES):
        most = simd.zeros()
        for row in range(top, bottom + 1):
            most = simd.maximum(most, simd.load(gradients.strength, row * stride + column, LANES))
        simd.store(steepest, column, most)
    left, right = 0, stride - 1
    while left < right and steepest[left] <= least:
        left += 1
    while right > left and steepest[right] <= least:
        right -= 1
    return top - BORDER, bottom - BORDER, left - BORDER, right - BORDER


@inline
def _byte(value: Vector, place: int) -> Vector:
    return simd.convert(value + 128.5, np.int32) << (8 * place)


@inline
def _signed_byte(packed: Vector, place: int) -> Vector:
    return simd.convert((packed << (24 - 8 * place)) >> 24, np.float32)


@inline
def unpack(edges: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """The fields of `EDGE`, in their units."""
    normal_x, normal_y = _signed_byte(edges, 0), _signed_byte(edges, 1)
    return normal_x, normal_y, _signed_byte(edges, 2), _signed_byte(edges, 3)


def edges_of(gradients: Gradients, floor: float) -> np.ndarray:
    """`find_edges` into a new array."""
    edges = np.empty(gradients.x.shape, np.int32)
    find_edges(gradients, floor, edges)
    return edges


@inline
def _uphill(strength: np.ndarray, at: int, step: int, rest: Vector) -> Vector:
    before, after = simd.load(strength, at - step, LANES), simd.load(strength, at + step, LANES)
    return (after - before) / (after + before + rest) * NORMAL_UNIT


@kernel
def find_edges(gradients: Gradients, floor: float, edges: np.ndarray) -> None:
    """An `EDGE` for each pixel. Gradients below `floor` fade out, and the outer rows are zero."""
    strength, (n_rows, stride) = gradients.strength, edges.shape
    edges[0], edges[-1] = 0, 0
    for at in range(stride, (n_rows - 1) * stride, LANES):
        here = simd.load(strength, at, LANES)
        rest = here * tuning.EDGE_SOFTNESS + floor
        unit = NORMAL_UNIT / simd.sqrt(here * here + floor * floor)
        packed = _byte(simd.load(gradients.x, at, LANES) * unit, 0)
        packed |= _byte(simd.load(gradients.y, at, LANES) * unit, 1)
        packed |= _byte(_uphill(strength, at, 1, rest), 2)
        packed |= _byte(_uphill(strength, at, stride, rest), 3)
        simd.store(edges, at, packed ^ _SIGN_BITS)


@inline
def _pooled_across(line: np.ndarray, at: int) -> Vector:
    left, right = simd.load(line, at, 32), simd.load(line, at + 2, 32)
    outer = simd.take(left, 0, 32, 2) + simd.take(right, 1, 32, 2)
    return outer * _POOL[0] + (simd.take(left, 1, 32, 2) + simd.take(right, 0, 32, 2)) * _POOL[1]


@kernel
def pool_orientations(gradients: Gradients, floor: float, cells: Cells) -> None:
    """Fill `cells`, first down the rows and then across."""
    stride, (n_rows, n_columns), spare = gradients.x.shape[1], cells.plain_x.shape, cells.spare
    doubled_x = spare[0]
    doubled_y = spare[1]
    plain_x = spare[2]
    plain_y = spare[3]
    energy = spare[4]
    for row in range(n_rows):
        for column in range(0, stride, LANES):
            xx = yy = xy = mean_x = mean_y = simd.full(0, np.float32, LANES)
            for tap in range(len(_POOL)):
                at = (BORDER + 2 * row - 1 + tap) * stride + column
                gx, gy = simd.load(gradients.x, at, LANES), simd.load(gradients.y, at, LANES)
                x, y = gx * _POOL[tap], gy * _POOL[tap]
                xx, yy, xy = xx + x * gx, yy + y * gy, xy + x * gy
                mean_x, mean_y = mean_x + x, mean_y + y
            simd.store(doubled_x, column, xx - yy)
            simd.store(doubled_y, column, xy * 2)
            simd.store(plain_x, column, mean_x)
            simd.store(plain_y, column, mean_y)
            simd.store(energy, column, xx + yy)
        for column in range(0, n_columns, LANES):
            at, to = BORDER + 2 * column - 1, row * n_columns + column
            inverse = 1 / (_pooled_across(energy, at) + floor * floor)
            root = simd.sqrt(inverse)
            simd.store(cells.doubled_x, to, _pooled_across(doubled_x, at) * inverse)
            simd.store(cells.doubled_y, to, _pooled_across(doubled_y, at) * inverse)
            simd.store(cells.plain_x, to, _pooled_across(plain_x, at) * root)
            simd.store(cells.plain_y, to, _pooled_across(plain_y, at) * root)


@inline
def _response(agreement: Vector) -> Vector:
    rounded = simd.reinterpret(agreement, np.uint16) + ((2 * MAX_RESPONSE + 1) << (_BITS - 1))
    return simd.convert(rounded >> _BITS, np.uint8)


@inline
def _fixed(values: np.ndarray, at: int) -> Vector:
    shifted = simd.load(values, at, LANES) * 2**_CELL_BITS + (2**_CELL_BITS + 0.5)
    return simd.convert(simd.convert(shifted, np.int32), np.int16) - 2**_CELL_BITS


@subroutine
def clear_responses(maps: np.ndarray) -> None:
    """Make them those of plain ground. Their size is a multiple of `_CLEARED`."""
    for at in range(0, maps.size, _CLEARED):
        simd.store(maps, at, simd.full(MAX_RESPONSE, np.uint8, _CLEARED))


@kernel
def fill_responses(
    cells: Cells, columns: tuple[int, int], start: int, stride: int, maps: np.ndarray
) -> None:
    """How well each cell agrees with each orientation, as (N_MAPS, ...) rows from `start`.

    `columns` are the first to fill in, and their number.

    Responses run from 0 to twice `MAX_RESPONSE`. Clutter has no preferred orientation, so its
    average is the middle.
    """
    (n_rows, width), (left, n_columns) = cells.plain_x.shape, columns
    for row in range(n_rows):
        for first in range(left, left + n_columns, LANES):
            column = min(first, width - LANES)
            at, to = row * width + column, start + row * stride + column - left
            a, b = _fixed(cells.doubled_x, at), _fixed(cells.doubled_y, at)
            x, y = _fixed(cells.plain_x, at), _fixed(cells.plain_y, at)
            for n in range(N_UNSIGNED):
                weights = _WEIGHTS[n]
                simd.store(maps[n], to, _response(a * weights[0] + b * weights[1]))
                unsigned = a * weights[2] + b * weights[3]
                signed = x * weights[4] + y * weights[5]
                simd.store(maps[N_UNSIGNED + n], to, _response(unsigned + signed))
                simd.store(maps[N_SIGNED + n], to, _response(unsigned - signed))
