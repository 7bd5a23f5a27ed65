"""Choosing the grey points that `alignment` compares, and grouping them into patches."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.jit.simd import LANES, padded
from fastrec.mixture.gradients import alignment
from fastrec.mixture.gradients.sheets import Sheets, slopes_of
from fastrec.mixture.pyramid import STEPS

CHECK_POINTS = 1024
_LATTICE_SHARE = 0.3


class Layer(NamedTuple):
    """Points for `alignment.align`, which describes `points` and `frame`."""

    points: np.ndarray
    frame: np.ndarray
    weights: np.ndarray  # of the patches in the score


def check_layer(sheets: Sheets, step: int) -> Layer:
    """Points for the score. Faint parts get their share, since the strong ones may be hidden."""
    strength, usable = (
        np.hypot(*slopes_of(sheets.grey.values(step))) + 0.002,
        _trust(sheets, step) > 0,
    )
    priority = ndimage.uniform_filter(strength, 2) / np.sqrt(
        ndimage.uniform_filter(strength, 7) + 0.01
    )
    # A sparse lattice checks the grey of the plain parts, which a mere outline lacks.
    pitch = max(round(np.sqrt(np.count_nonzero(usable) / (_LATTICE_SHARE * CHECK_POINTS))), 2)
    priority[::pitch, ::pitch] += 1e3 * (sheets.ground.values(step)[::pitch, ::pitch] < 0.02)
    return _layer(sheets, step, priority, CHECK_POINTS)


def polish_layer(sheets: Sheets, coarsest: int) -> Layer:
    """Points for the final pose: the steepest, and for the angle's sake the outermost."""
    step = _sharpest_step(sheets, coarsest)
    strength = np.hypot(*slopes_of(sheets.grey.values(step))) + 0.002
    arms = np.abs(sheets.positions(step, *np.indices(strength.shape)[::-1]))
    typical = np.average(arms, weights=(_trust(sheets, step) > 0) + 1e-9)
    return _layer(sheets, step, strength * np.sqrt(arms / typical + 0.5), alignment.MAX_POINTS)


def _trust(sheets: Sheets, step: int) -> np.ndarray:
    return sheets.usable(step, 1.4 if step == 1 else 1.9) * sheets.covered(step, 0.2)


def _sharpest_step(sheets: Sheets, coarsest: int) -> int:
    """The coarsest plane whose best points tell about as much of the pose as any plane's."""
    steps = [step for step in STEPS[::-1] if coarsest % step == 0]
    information = []
    for step in steps:
        energy = np.square(np.hypot(*slopes_of(sheets.grey.values(step)))) * sheets.usable(step, 2)
        information.append(np.sort(energy, axis=None)[-alignment.MAX_POINTS :].sum())
    return steps[int(np.argmax(np.array(information) >= 0.8 * max(information)))]


def _layer(sheets: Sheets, step: int, priority: np.ndarray, capacity: int) -> Layer:
    grey, ground, trust = sheets.grey.values(step), sheets.ground.values(step), _trust(sheets, step)
    (gx, gy), (ground_x, ground_y) = slopes_of(grey), slopes_of(ground)
    rows, columns = np.nonzero(trust > 0)
    if len(rows) < LANES:
        raise ValueError("its object is too small")
    best = np.argsort(-(priority * trust)[rows, columns], kind="stable")[:capacity]
    n_patches = min(alignment.N_PATCHES, 2 ** int(np.log2(len(best) // LANES)))
    size = padded(-(-len(best) // n_patches))
    chosen = np.resize(best, n_patches * size)
    order = _in_patches(columns[chosen], rows[chosen], n_patches)
    rows, columns = picked = rows[chosen[order]], columns[chosen[order]]

    outward = ground_x[picked] + 1j * ground_y[picked]
    share = np.where((ground[picked] > 0.02) & (np.abs(outward) > 0.02), ground[picked], 0)
    probe = columns + 1j * rows + alignment.PROBE * np.exp(1j * np.angle(outward))
    values = [
        grey[picked],
        gx[picked],
        gy[picked],
        ndimage.laplace(grey)[picked] / 2,
        share,
        outward.real * (share > 0),
        outward.imag * (share > 0),
        ndimage.map_coordinates(grey, [probe.imag, probe.real], order=1, mode="nearest"),
        trust[picked] * (order < len(best)),  # repeats only fill the patches
    ]
    points = np.zeros((11, capacity), np.int16)
    points[:, : len(rows)] = np.vstack([columns, rows, np.round(np.array(values) * alignment.UNIT)])
    zero = sheets.positions(step, np.array(0), np.array(0))
    at = sheets.positions(step, columns, rows)
    radius = np.abs(at).max()
    slopes = (gx[picked] + 1j * gy[picked]) * np.sqrt(values[-1])
    centres = at.reshape(n_patches, size).mean(axis=1)
    gaps = np.sort(np.abs(centres - centres[:, None]), axis=1)
    spacing = np.median(gaps[:, 1]) if n_patches > 1 else radius
    grain = (0.5 * sheets.noise / step**1.5) ** 2 / (np.mean(np.abs(slopes) ** 2) + 1e-12)
    frame = [step, zero.real, zero.imag, radius, len(rows), size, spacing, grain]
    return Layer(points, np.array(frame), _patch_weights(at, slopes, n_patches, grain))


def _patch_weights(at: np.ndarray, slopes: np.ndarray, n_patches: int, grain: float) -> np.ndarray:
    """A patch counts by its leverage on the pose: a corner outweighs a stretch of long edge."""
    energy = (np.abs(slopes) ** 2).reshape(n_patches, -1).mean(axis=1)
    turning = (slopes.conj() * at).imag / np.sqrt(np.mean(np.abs(at) ** 2))
    rows = np.stack([slopes.real, slopes.imag, turning], axis=1).reshape(n_patches, -1, 3)
    parts = rows.mT @ rows / (energy[:, None, None] + 0.002 * energy.mean() + 1e-12)
    parts *= (energy**2 / (energy**2 + (6 * grain * energy.mean()) ** 2 + 1e-20))[:, None, None]
    whole = parts.sum(axis=0)
    inverse = np.linalg.inv(whole + (0.02 * whole.trace() + 1e-12) * np.eye(3))
    leverage = np.einsum("ij,pji->p", inverse, parts) + 1e-12
    return np.pad(leverage / leverage.sum(), (0, alignment.N_PATCHES - n_patches)).astype(
        np.float32
    )


def _in_patches(x: np.ndarray, y: np.ndarray, n_patches: int) -> np.ndarray:
    """An order in which the points form compact, equal patches: halve each along its long side."""
    order = np.arange(len(x))[None]
    while len(order) < n_patches:
        wide = x[order].var(axis=1, keepdims=True) > y[order].var(axis=1, keepdims=True)
        keys = np.where(wide, x[order] * 65536 + y[order], y[order] * 65536 + x[order])
        order = np.take_along_axis(order, keys.argsort(kind="stable"), 1).reshape(
            2 * len(order), -1
        )
    return order.ravel()
