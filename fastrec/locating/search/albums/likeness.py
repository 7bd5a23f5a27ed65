"""A snapshot beside a scene's `Impression`, by three correlations.

colour  = 2 sum of t p / (sum of t^2 + sum of p^2), for the share p of the object's colours
edges   = the cosine between their doubled gradients, on the object and its outline
shading = the correlation of their greys, on the object
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.estimation.peaks import parabola_peak
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.pyramid import Plane
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector, zeros
from fastrec.locating import tuning

# A snapshot at a pose in a plane: its point z lies at (x + iy) + scale exp(-i angle) z.
GUESS = np.dtype([("snapshot", "i8"), ("pose", "f8", 4), ("likeness", "f8")])
X, Y, ANGLE, SCALE = range(4)


class Maps(NamedTuple):
    """An `Impression`, with each pixel's share in one object's colours in place of its shade."""

    shares: np.ndarray
    doubled_x: np.ndarray
    doubled_y: np.ndarray
    shading: np.ndarray


@inline
def _taught(field: np.ndarray, at: int) -> Vector:
    return simd.convert(simd.convert(simd.load(field, at, LANES), np.int32), np.float32) * (1 / 127)


@inline
def _seen(data: np.ndarray, x: Vector, y: Vector) -> Vector:
    return bilinear(Plane(data, 1), x, y)[0] * (1 / (256 * 127)) - 128 / 127


@subroutine
def _likeness(snapshot: Record, maps: Maps, pose: np.ndarray) -> float:
    cos, sin, size = math.cos(pose[ANGLE]), math.sin(pose[ANGLE]), pose[SCALE] * snapshot.pitch
    cos2, sin2 = cos * cos - sin * sin, 2 * cos * sin
    tp = tt = ab = aa = bb = ones = g = h = gg = hh = gh = zeros()
    for at in range(0, snapshot.n_points, LANES):
        u, v = _taught(snapshot.column, at) * (127 * size), _taught(snapshot.row, at) * (127 * size)
        x, y = u * cos + v * sin + pose[X], v * cos - u * sin + pose[Y]
        share, in_scene = bilinear(Plane(maps.shares, 1), x, y)
        share *= in_scene * (1 / (256 * 255))
        own, weight = _taught(snapshot.share, at), _taught(snapshot.around, at)
        tp, tt = tp + weight * own * share, tt + weight * (own * own + share * share)

        ax, ay = _taught(snapshot.doubled_x, at), _taught(snapshot.doubled_y, at)
        bx, by = _seen(maps.doubled_x, x, y) * in_scene, _seen(maps.doubled_y, x, y) * in_scene
        weight = _taught(snapshot.near, at)
        ab += weight * ((ax * bx + ay * by) * cos2 + (ay * bx - ax * by) * sin2)
        aa, bb = aa + weight * (ax * ax + ay * ay), bb + weight * (bx * bx + by * by)

        own, grey = _taught(snapshot.shading, at), _seen(maps.shading, x, y)
        weight = _taught(snapshot.inside, at) * in_scene
        ones, g, h = ones + weight, g + weight * own, h + weight * grey
        gg, hh, gh = gg + weight * own * own, hh + weight * grey * grey, gh + weight * own * grey
    count, mean_g, mean_h = simd.total(ones) + 1e-3, simd.total(g), simd.total(h)
    spread = (simd.total(gg) - mean_g**2 / count) * (simd.total(hh) - mean_h**2 / count)
    shading = (simd.total(gh) - mean_g * mean_h / count) / math.sqrt(max(spread, 0.0) + 1e-4)
    colour = 2 * simd.total(tp) / (simd.total(tt) + 1e-6)
    edges = simd.total(ab) / math.sqrt(simd.total(aa) * simd.total(bb) + 1e-6)
    return (colour + edges + tuning.SHADING_SAY * shading) / (2 + tuning.SHADING_SAY)


@kernel
def climb(
    snapshots: np.ndarray, maps: Maps, guesses: np.ndarray, limits: np.ndarray, n_rounds: int
) -> None:
    """Rate each guess, and move it uphill by parabolas, within (n, 2, 4) `limits` of its pose."""
    for number in range(len(guesses)):
        snapshot, pose = snapshots[guesses[number].snapshot], guesses[number].pose
        here = _likeness(snapshot, maps, pose)
        for turn in range(4 * n_rounds):
            parameter, start = turn % 4, pose[turn % 4]
            low, high = limits[number, 0, parameter], limits[number, 1, parameter]
            if high <= low:
                continue
            span = tuning.SNAPSHOT_SPANS[parameter] * (start if parameter == SCALE else 1.0)
            pose[parameter] = start - span
            before = _likeness(snapshot, maps, pose)
            pose[parameter] = start + span
            after = _likeness(snapshot, maps, pose)
            move = 1.0 if after > before else -1.0
            move = parabola_peak(before, here, after) if here >= max(before, after) else move
            pose[parameter] = min(max(start + span * move, low), high)
            here = _likeness(snapshot, maps, pose)
        guesses[number].likeness = here
