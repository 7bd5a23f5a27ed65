"""Motion models. Each is a 3x3 matrix from an object's own (u, v) to an image's (x, y).

A small change, in the object's frame, has up to eight parameters. Each model frees the first few:

    shift (tx, ty), counter-clockwise turn a, zoom z, stretch s, shear h, perspective (p, q)

    u' = (tx + (1 + z + s) u + (h + a) v) / w        w = 1 + p u + q v
    v' = (ty + (h - a) u + (1 + z - s) v) / w
"""

import cmath
import math
from enum import IntEnum
from typing import Any

import numpy as np

from fastrec.geometry.poses import Pose, wrapped
from fastrec.jit import inline, shared, simd, subroutine
from fastrec.jit.simd import Vector


class Motion(IntEnum):
    """How an object may move. The value is the number of free parameters."""

    RIGID = 3
    SIMILARITY = 4
    AFFINE = 6
    PROJECTIVE = 8


Matrix = np.ndarray | list[list[float]]  # Python reads lists several times faster
MATRIX = np.dtype([("entries", "f8", (3, 3))])  # typed as in other records, so it compiles once
MAX_FREE = max(Motion).value
_RIGID, _SIMILARITY, _AFFINE, _ = (motion.value for motion in Motion)


@shared
def place_of(matrix: Matrix) -> complex:
    """Where a matrix puts the object's origin. Its last entry is always one."""
    return complex(matrix[0][2], matrix[1][2])


@shared
def turn_of(matrix: Matrix) -> complex:
    """The rotation and scale that are nearest to a matrix's, as `Pose.turn` has them."""
    return complex(matrix[0][0] + matrix[1][1], matrix[1][0] - matrix[0][1]) * 0.5


@shared
def set_affine(matrix: np.ndarray, place: complex, turn: complex, bend: complex) -> None:
    """Make a matrix the map from p to place + turn p + bend conj(p)."""
    matrix[0, 0] = turn.real + bend.real
    matrix[0, 1] = bend.imag - turn.imag
    matrix[0, 2] = place.real
    matrix[1, 0] = turn.imag + bend.imag
    matrix[1, 1] = turn.real - bend.real
    matrix[1, 2] = place.imag
    matrix[2, 0], matrix[2, 1], matrix[2, 2] = 0, 0, 1


@shared
def set_similarity(matrix: np.ndarray, place: complex, turn: complex) -> None:
    """Make a matrix the map from p to place + turn p."""
    set_affine(matrix, place, turn, 0j)


def sizes_of(matrices: np.ndarray) -> Any:
    """The root of the factor by which each matrix enlarges an area round the origin."""
    slopes = matrices[..., :2, :2] - matrices[..., :2, 2:] * matrices[..., 2:, :2]
    return np.sqrt(
        np.abs(slopes[..., 0, 0] * slopes[..., 1, 1] - slopes[..., 0, 1] * slopes[..., 1, 0])
    )


def matrix_of(place: complex, turn: complex) -> np.ndarray:
    """The similarity from p to place + turn p."""
    set_similarity(matrix := np.empty((3, 3)), place, turn)
    return matrix


@shared
def project(matrix: Any, u: Any, v: Any) -> tuple[Any, Any]:
    """Points of the object, in the image."""
    inverse = 1 / (u * matrix[2][0] + (v * matrix[2][1] + 1))
    x = u * matrix[0][0] + (v * matrix[0][1] + matrix[0][2])
    y = u * matrix[1][0] + (v * matrix[1][1] + matrix[1][2])
    return x * inverse, y * inverse


@inline
def into_plane(matrix: np.ndarray, step: int) -> tuple[tuple[np.float32, ...], ...]:
    """The same map into the plane of this step, as numbers that a loop need not read again."""
    zoom, shift, last = 1 / step, 0.5 / step - 0.5, matrix[2]
    return (
        _single(matrix[0], zoom, last, shift),
        _single(matrix[1], zoom, last, shift),
        _single(last, 1.0, last, 0.0),
    )


@inline
def _single(row: np.ndarray, times: float, other: np.ndarray, plus: float) -> tuple:
    return (
        np.float32(row[0] * times + other[0] * plus),
        np.float32(row[1] * times + other[1] * plus),
        np.float32(row[2] * times + other[2] * plus),
    )


def pose_under(place: complex, turn: complex, pose: Pose) -> Pose:
    """Where the similarity from p to place + turn * p takes a pose."""
    at = place + turn * pose.place
    angle = wrapped(pose.angle - math.degrees(cmath.phase(turn)))
    return Pose(at.real, at.imag, angle, round(abs(turn) * pose.scale, 9))


def tilted_pose(matrix: np.ndarray, pose: Pose, corner: complex = 0) -> tuple[Pose, float]:
    """Where a homography, and then a shift by `corner`, take a pose; and the degrees of tilt there.

    The scale is that along the direction which is not foreshortened.
    """
    x, y = project(matrix, pose.x, pose.y)
    nearness = 1 / (matrix[2, 0] * pose.x + matrix[2, 1] * pose.y + 1)
    slopes = (matrix[:2] - np.outer((x, y), matrix[2])) * nearness
    turn, bend = turn_of(slopes), abs(bend_of(slopes))
    longest, shortest = abs(turn) + bend, max(abs(turn) - bend, 0)
    angle = wrapped(pose.angle - math.degrees(cmath.phase(turn)))
    tilt = math.degrees(math.acos(shortest / longest))
    return Pose(float(x + corner.real), float(y + corner.imag), angle, longest * pose.scale), tilt


@shared
def bend_of(matrix: Matrix) -> complex:
    """As `set_affine` has it."""
    return complex(matrix[0][0] - matrix[1][1], matrix[0][1] + matrix[1][0]) * 0.5


@inline
def store_slopes(
    rows: np.ndarray, stride: int, n_free: int, u: Vector, v: Vector, gx: Vector, gy: Vector
) -> None:
    """The slope along each parameter, `stride` apart, of a value with gradient (gx, gy)."""
    outwards = gx * u + gy * v
    simd.store(rows, 0, gx)
    simd.store(rows, stride, gy)
    simd.store(rows, 2 * stride, gx * v - gy * u)
    if n_free > _RIGID:
        simd.store(rows, 3 * stride, outwards)
    if n_free > _SIMILARITY:
        simd.store(rows, 4 * stride, gx * u - gy * v)
        simd.store(rows, 5 * stride, gx * v + gy * u)
    if n_free > _AFFINE:
        simd.store(rows, 6 * stride, 0 - outwards * u)
        simd.store(rows, 7 * stride, 0 - outwards * v)


@shared
def lever(parameter: int, radius: float) -> float:
    """How far one unit of a parameter moves a point at `radius` from the origin."""
    return 1.0 if parameter < 2 else radius if parameter < _AFFINE else radius * radius


@subroutine
def move(matrix: np.ndarray, change: np.ndarray, radius: float) -> float:
    """Apply all `MAX_FREE` parameters of a change; returns how far points at `radius` moved.

    The turn is made exact, so that a rigid matrix stays rigid.
    """
    tx, ty, turn, zoom = change[0], change[1], change[2], change[3]
    stretch, shear, p, q = change[4], change[5], change[6], change[7]
    cos = (1 + zoom) / math.sqrt(1 + turn * turn)
    sin, nearness = cos * turn, 1 / (matrix[2, 0] * tx + matrix[2, 1] * ty + 1)
    for row in range(3):
        a, b, c = matrix[row, 0], matrix[row, 1], matrix[row, 2]
        matrix[row, 0] = (a * (cos + stretch) + b * (shear - sin) + c * p) * nearness
        matrix[row, 1] = (a * (shear + sin) + b * (cos - stretch) + c * q) * nearness
        matrix[row, 2] = (a * tx + b * ty + c) * nearness
    matrix[2, 2], squared = 1, 0.0
    for parameter in range(MAX_FREE):
        squared += (change[parameter] * lever(parameter, radius)) ** 2
    return math.sqrt(squared)
