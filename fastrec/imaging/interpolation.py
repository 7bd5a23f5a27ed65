"""Reading a plane between its pixels."""

import numpy as np

from fastrec.imaging.pyramid import Plane
from fastrec.jit import inline, simd
from fastrec.jit.maths import clip
from fastrec.jit.simd import Vector


@inline
def _cubic(t: Vector, a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """Catmull-Rom interpolation between b and c."""
    half_slope, bend = (c - a) * 0.5, (d - a) * 0.5 + (b - c) * 1.5
    return b + t * (half_slope + t * ((c - b - half_slope - bend) + t * bend))


@inline
def _along_row(plane: Plane, at: Vector, t: Vector) -> Vector:
    data, depth = plane
    if depth == 1:
        four = simd.gather(data, at, np.int32)
        a = (four << 8) & 0xFF00
        b = four & 0xFF00
        c = (four >> 8) & 0xFF00
        d = (four >> 16) & 0xFF00
    else:
        halves = simd.reinterpret(simd.gather(data, at, np.int64), np.int32)
        low, high = simd.take(halves, 0, 32, 2), simd.take(halves, 1, 32, 2)
        a, b, c, d = low & 0xFFFF, (low >> 16) & 0xFFFF, high & 0xFFFF, (high >> 16) & 0xFFFF
    return _cubic(
        t,
        simd.convert(a, np.float32),
        simd.convert(b, np.float32),
        simd.convert(c, np.float32),
        simd.convert(d, np.float32),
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
    across = inner_x - left
    a = b = c = d = across
    for _ in range(4):
        a, b, c, d = b, c, d, _along_row(plane, at, across)
        at += stride
    inside = simd.absolute(inner_x - x) + simd.absolute(inner_y - y) < 0.01
    return _cubic(inner_y - top, a, b, c, d), simd.where(inside, 1, 0)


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
