"""Reading a plane between its pixels."""

import numpy as np

from fastrec.imaging.pyramid import Plane
from fastrec.jit import inline, simd
from fastrec.jit.maths import clip
from fastrec.jit.simd import Vector


@inline
def _weights(t: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """Catmull-Rom's, for four pixels, at a share t of the way between the middle two."""
    sag = t * (t - 1) * 0.5
    last, first = sag * t, sag - sag * t
    return first, 1 - t + (last - first * 2), t + (first - last * 2), last


@inline
def _along_row(plane: Plane, at: Vector, weights: tuple) -> Vector:
    """In the plane's own units."""
    data, depth = plane
    if depth == 1:
        four = simd.gather(data, at, np.int32)
        a, b, c, d = four & 0xFF, (four >> 8) & 0xFF, (four >> 16) & 0xFF, (four >> 24) & 0xFF
    else:
        halves = simd.reinterpret(simd.gather(data, at, np.int64), np.int32)
        low, high = simd.take(halves, 0, 32, 2), simd.take(halves, 1, 32, 2)
        a, b, c, d = low & 0xFFFF, (low >> 16) & 0xFFFF, high & 0xFFFF, (high >> 16) & 0xFFFF
    left = simd.convert(a, np.float32) * weights[0] + simd.convert(b, np.float32) * weights[1]
    return (
        left + simd.convert(c, np.float32) * weights[2] + simd.convert(d, np.float32) * weights[3]
    )


@inline
def interpolate(plane: Plane, x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """Bicubic values in a plane of at least 4x4 pixels, and 1 where they lie inside it, else 0."""
    data, depth = plane
    height, stride = data.shape
    width = stride // depth
    inner_x, inner_y = clip(x, 1.0, width - 2.0), clip(y, 1.0, height - 2.0)
    left = simd.minimum(simd.floor(inner_x), width - 3)
    top = simd.minimum(simd.floor(inner_y), height - 3)
    at = (simd.convert(top, np.int32) - 1) * stride + (simd.convert(left, np.int32) - 1) * depth
    across, grey = _weights(inner_x - left), simd.zeros()
    for weight in _weights(inner_y - top):
        grey += _along_row(plane, at, across) * weight
        at += stride
    inside = simd.absolute(inner_x - x) + simd.absolute(inner_y - y) < 0.01
    return grey * (256 if depth == 1 else 1), simd.where(inside, 1, 0)


@inline
def _two_pixels(plane: Plane, at: Vector, t: Vector) -> Vector:
    if plane.depth == 1:
        pair = simd.convert(simd.gather(plane.data, at, np.uint16), np.int32)
        a, b = (pair << 8) & 0xFF00, pair & 0xFF00
    else:
        pair = simd.gather(plane.data, at, np.int32)
        a, b = pair & 0xFFFF, (pair >> 16) & 0xFFFF
    return simd.convert(a, np.float32) + simd.convert(b - a, np.float32) * t


@inline
def bilinear(plane: Plane, x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """As `interpolate`, but coarser and quicker. Beyond the plane, its border goes on."""
    height, stride = plane.data.shape
    width = stride // plane.depth
    inner_x, inner_y = clip(x, 0.0, width - 1.0), clip(y, 0.0, height - 1.0)
    left = simd.minimum(simd.floor(inner_x), width - 2)
    top = simd.minimum(simd.floor(inner_y), height - 2)
    at = simd.convert(top, np.int32) * stride + simd.convert(left, np.int32) * plane.depth
    above = _two_pixels(plane, at, inner_x - left)
    below = _two_pixels(plane, at + stride, inner_x - left)
    inside = simd.absolute(inner_x - x) + simd.absolute(inner_y - y) < 0.01
    return above + (below - above) * (inner_y - top), simd.where(inside, 1, 0)
