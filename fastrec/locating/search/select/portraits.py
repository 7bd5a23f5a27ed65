"""Rivals on the very same pixels, so that only the places where they differ decide.

Each rival's portrait is drawn into the scene's grid. Its gradient t, and that of its outline c for
the sake of another ground, then explain what they can of the scene's gradient s:

    residual = the least sum of |s - gain t - ground c|^2
    log-likelihood = -residual / (2 RIVAL_CORRELATION variance)
"""

import math

import numpy as np

from fastrec.geometry.motion import place_of, turn_of
from fastrec.imaging.gradients import scharr
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.pyramid import Plane, from_plane, to_plane
from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES, padded, zeros
from fastrec.locating import tuning
from fastrec.locating.appearance import Portrait
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import Level

_MOST_PIXELS = 200  # along a side of the grid


def log_likelihoods(query: Query, rivals: np.ndarray) -> np.ndarray:
    """Up to a constant, for hypotheses about flat views in one channel."""
    portraits = [query.library.appearances[view].portrait for view in rivals["view_number"]]
    matrices, boxes, steps = rivals["matrix"], [], []
    for portrait, matrix in zip(portraits, matrices.tolist(), strict=True):
        assert portrait is not None
        boxes += [place_of(matrix) + turn_of(matrix) * corner for corner in portrait.corners]
        steps.append(portrait.step * abs(turn_of(matrix)))
    xs, ys = [each.real for each in boxes], [each.imag for each in boxes]
    longest = max(max(xs) - min(xs), max(ys) - min(ys))
    step = query.scene.pyramid.step_near(max(*steps, longest / _MOST_PIXELS))
    level = query.scene.level(step, int(rivals["channel"][0]))
    left, top = math.floor(to_plane(min(xs), step)), math.floor(to_plane(min(ys), step))
    width, height = math.ceil(max(xs) / step) - left, math.ceil(max(ys) / step) - top
    work = np.zeros((4, height + 3, padded(width + 2)), np.float32)
    sums = np.empty((len(rivals), 3))
    for portrait, matrix, out in zip(portraits, matrices, sums, strict=True):
        _explain(level, left, top, portrait, matrix, work, out)
    explained, shown, area = sums.T
    best = explained.argmax()
    variance = max(shown[best] - explained[best], tuning.RIVAL_FLOOR * shown[best]) / area[best]
    return explained / (2 * tuning.RIVAL_CORRELATION * variance + 1e-9)


@kernel
def _explain(
    level: Level,
    left: int,
    top: int,
    portrait: Portrait,
    matrix: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,  # the energy explained, that shown on the object, and the object's area
) -> None:
    scene, grey, cover, inside = work[0], work[1], work[2], work[3]
    n_rows, stride = scene.shape
    place = place_of(matrix)
    back = 1 / (turn_of(matrix) * portrait.step)
    for row in range(n_rows - 1):
        for column in range(0, stride, LANES):
            x, y = simd.lane_numbers() + (left + column), zeros() + (top + row)
            at = row * stride + column
            seen, in_scene = bilinear(level.plane, x, y)
            first = (from_plane(complex(left + column, top + row), level.step) - place) * back
            first -= portrait.zero / portrait.step
            u = simd.lane_numbers() * (back.real * level.step) + first.real
            v = simd.lane_numbers() * (back.imag * level.step) + first.imag
            taught, in_portrait = bilinear(Plane(portrait.grey, 1), u, v)
            simd.store(scene, at, seen)
            simd.store(grey, at, taught)
            simd.store(cover, at, bilinear(Plane(portrait.cover, 1), u, v)[0])
            simd.store(inside, at, in_scene * in_portrait)
    tt = cc = tc = st = sc = ss = area = zeros()
    for at in range(stride + 1, (n_rows - 2) * stride, LANES):
        sx, sy = scharr(scene, at, stride)
        tx, ty = scharr(grey, at, stride)
        cx, cy = scharr(cover, at, stride)
        near = simd.load(cover, at, LANES) + simd.absolute(cx) + simd.absolute(cy) > 0
        weight = simd.where(near, simd.load(inside, at, LANES), 0)
        tx, ty, cx, cy = tx * weight, ty * weight, cx * weight, cy * weight
        tt, cc, tc = tt + tx * tx + ty * ty, cc + cx * cx + cy * cy, tc + tx * cx + ty * cy
        st, sc = st + sx * tx + sy * ty, sc + sx * cx + sy * cy
        ss, area = ss + (sx * sx + sy * sy) * weight, area + weight
    a, b, c = float(simd.total(tt)) + 1, float(simd.total(tc)), float(simd.total(cc)) + 1
    along = float(simd.total(sc)) - float(simd.total(st)) * b / a
    out[0] = float(simd.total(st)) ** 2 / a + along**2 / (c - b * b / a + tuning.GROUND_RIDGE * c)
    out[1], out[2] = simd.total(ss), simd.total(area) + 1
