"""Rivals on the very same pixels, so that only the places where they differ decide.

Each rival's portrait is drawn into the scene's grid. Its gradient t, and that of its outline c for
the sake of another ground, then explain what they can of the scene's gradient s:

    residual = the least sum of |s - gain t - ground c|^2
    log-likelihood = -residual / (2 RIVAL_CORRELATION variance)
"""

import math

import numpy as np

from fastrec.geometry.motion import matrix_of, project, turn_of
from fastrec.imaging.gradients import scharr
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.pyramid import Plane, from_plane, to_plane
from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES, padded, zeros
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance, Portrait
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import Level

_MOST_PIXELS = 200  # along a side of the grid
_SQUARE = np.array([[0, 1, 0, 1], [0, 0, 1, 1]])


def is_comparable(appearance: Appearance) -> bool:
    """A solid has no portrait, and a large pattern would be lost in the grid."""
    if not appearance.portrait:
        return False
    return not appearance.in_relief or max(appearance.portrait.grey.shape) <= _MOST_PIXELS


def log_likelihoods(query: Query, rivals: np.ndarray) -> np.ndarray:
    """Up to a constant, for hypotheses about flat views in one channel."""
    appearances = (query.library.appearances[view] for view in rivals["view_number"])
    portraits = [each.portrait for each in appearances if each.portrait]
    frames = np.array([matrix_of(each.zero, each.step) for each in portraits])
    matrices = rivals["matrix"] @ frames  # from a portrait's pixels
    sides = np.array([each.grey.shape[::-1] for each in portraits]) - 1
    corners = matrices[:, :, :2] @ (sides[:, :, None] * _SQUARE) + matrices[:, :, 2:]
    places = corners[:, :2] / corners[:, 2:]
    (x0, y0), (x1, y1) = places.min(axis=(0, 2)).tolist(), places.max(axis=(0, 2)).tolist()
    pixel = max(
        each.step * abs(turn_of(m))
        for each, m in zip(portraits, rivals["matrix"].tolist(), strict=True)
    )
    step = query.scene.pyramid.step_near(max(pixel, max(x1 - x0, y1 - y0) / _MOST_PIXELS))
    level = query.scene.level(step, int(rivals["channel"][0]))
    left, top = math.floor(to_plane(x0, step)), math.floor(to_plane(y0, step))
    width = min(math.ceil(x1 / step) - left, 2 * _MOST_PIXELS)
    height = min(math.ceil(y1 / step) - top, 2 * _MOST_PIXELS)
    back = np.linalg.inv(matrices) @ matrix_of(from_plane(complex(left, top), step), step)
    work = np.zeros((4, height + 3, padded(width + 2)), np.float32)
    sums = np.empty((len(rivals), 3))
    for portrait, matrix, out in zip(portraits, back / back[:, 2:, 2:], sums, strict=True):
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
    matrix: np.ndarray,  # from the grid to the portrait
    work: np.ndarray,
    out: np.ndarray,  # the energy explained, that shown on the object, and the object's area
) -> None:
    scene, grey, cover, inside = work[0], work[1], work[2], work[3]
    n_rows, stride = scene.shape
    for row in range(n_rows - 1):
        for column in range(0, stride, LANES):
            x, y = simd.lane_numbers() + (left + column), zeros() + (top + row)
            at = row * stride + column
            seen, in_scene = bilinear(level.plane, x, y)
            u, v = project(matrix, x - left, y - top)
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
