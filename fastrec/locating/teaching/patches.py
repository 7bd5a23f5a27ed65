"""Choosing the grey points that refining compares, and grouping them into patches."""

import numpy as np
from scipy import ndimage

from fastrec.errors import BadImage
from fastrec.imaging.gradients import slopes_of
from fastrec.imaging.pyramid import STEPS
from fastrec.imaging.warping import sampled
from fastrec.jit.simd import LANES, padded
from fastrec.locating import tuning
from fastrec.locating.appearance import (
    BLOCK,
    COARSE_BLOCKS,
    FINE_BLOCKS,
    LAYOUT,
    N_PATCHES,
    UNIT,
    Layers,
)
from fastrec.locating.teaching.sheets import Sheets

_FIRST = 1e3  # a priority above that of any slope


def coarse_layer(sheets: Sheets, step: int) -> Layers:
    """Points for the score. Faint parts get their share, since the strong ones may be hidden."""
    strength = np.abs(slopes_of(sheets.grey.plane(step))) + tuning.FAINT_SLOPE
    around = ndimage.uniform_filter(strength, tuning.AROUND) + tuning.CALM_SLOPE
    priority = ndimage.uniform_filter(strength, tuning.NEAR) / np.sqrt(around)
    n_on_lattice = tuning.LATTICE_SHARE * COARSE_BLOCKS * LANES
    pitch = max(round(np.sqrt(np.count_nonzero(_trust(sheets, step)) / n_on_lattice)), 2)
    inner = sheets.ground.values(step) < tuning.SOME_GROUND
    priority[::pitch, ::pitch] += _FIRST * inner[::pitch, ::pitch]
    return _layer(sheets, step, priority, COARSE_BLOCKS)


def pattern_layer(sheets: Sheets, step: int) -> Layers:
    """The same for a pattern, whose slopes all tie. Only its rim shows a slip by one period.

    So the points are drawn by lot, each with a chance that goes as 1 / (its depth + rim depth).
    """
    inner = np.pad(sheets.ground.values(step) < tuning.SOME_GROUND, 1)
    chances = 1 / (ndimage.distance_transform_cdt(inner)[1:-1, 1:-1] + tuning.RIM_DEPTH)
    lots = np.random.default_rng(0).exponential(size=chances.shape)
    return _layer(sheets, step, chances / lots, COARSE_BLOCKS)


def fine_layer(sheets: Sheets, coarsest: int) -> Layers:
    """Points for the final pose: the steepest, and for the angle's sake the outermost."""
    step = _sharpest_step(sheets, coarsest)
    strength = np.abs(slopes_of(sheets.grey.plane(step))) + tuning.FAINT_SLOPE
    arms = np.abs(sheets.positions(step, *np.indices(strength.shape)[::-1]))
    typical = np.average(arms, weights=(_trust(sheets, step) > 0) + 1e-9)
    return _layer(
        sheets, step, strength * np.sqrt(arms / typical + tuning.INNER_WEIGHT), FINE_BLOCKS
    )


def _trust(sheets: Sheets, step: int) -> np.ndarray:
    inset = tuning.POINT_INSET if step == 1 else tuning.SHRUNKEN_POINT_INSET
    return sheets.usable(step, inset) * sheets.covered(step, tuning.POINT_COVER)


def _sharpest_step(sheets: Sheets, coarsest: int) -> int:
    """The coarsest plane whose best points tell about as much of the pose as any plane's."""
    steps = [step for step in STEPS[::-1] if coarsest % step == 0]
    information = np.empty(len(steps))
    for n, step in enumerate(steps):
        energy = np.abs(slopes_of(sheets.grey.plane(step))) ** 2 * sheets.usable(step, 2)
        information[n] = np.sort(energy, axis=None)[-FINE_BLOCKS * LANES :].sum()
    return steps[int(np.argmax(information >= tuning.ENOUGH_INFORMATION * information.max()))]


def _layer(sheets: Sheets, step: int, priority: np.ndarray, capacity: int) -> Layers:
    """The points of highest priority, in equal patches."""
    trust = _trust(sheets, step)
    rows, columns = np.nonzero(trust)
    if len(rows) < LANES:
        raise BadImage("its object is too small")
    best = np.argsort(-(priority * trust)[rows, columns], kind="stable")[: capacity * LANES]
    n_patches = min(N_PATCHES, 2 ** int(np.log2(len(best) // LANES)))
    chosen = np.resize(best, n_patches * padded(-(-len(best) // n_patches)))
    order = _in_patches(columns[chosen], rows[chosen], n_patches)
    rows, columns = rows[chosen[order]], columns[chosen[order]]
    values = _values_at(sheets, step, rows, columns)
    values["trust"] = trust[rows, columns] * (order < len(best))  # repeats only fill the patches

    blocks = np.zeros((1, capacity), BLOCK)
    fields = {name: np.round(value * UNIT) for name, value in values.items()}
    for name, field in (fields | {"column": columns, "row": rows}).items():
        blocks[name][0, : len(rows) // LANES] = field.reshape(-1, LANES)
    at = sheets.positions(step, columns, rows).reshape(n_patches, -1)
    slopes = (values["slope_x"] + 1j * values["slope_y"]) * np.sqrt(values["trust"])
    return Layers(_layout(sheets, step, at, slopes.reshape(at.shape)), blocks)


def _values_at(
    sheets: Sheets, step: int, rows: np.ndarray, columns: np.ndarray
) -> dict[str, np.ndarray]:
    """The fields of `BLOCK` that come from the sheets."""
    grey, picked = sheets.grey.values(step), (rows, columns)
    slope, outward = (slopes_of(each.plane(step))[picked] for each in (sheets.grey, sheets.ground))
    ground = sheets.ground.values(step)[picked]
    on_outline = (ground > tuning.SOME_GROUND) & (np.abs(outward) > tuning.SOME_GROUND)
    probe = columns + 1j * rows + tuning.GROUND_PROBE * np.exp(1j * np.angle(outward))
    outside = sampled(grey, probe)
    return {
        "grey": grey[picked],
        "slope_x": slope.real,
        "slope_y": slope.imag,
        "curve": ndimage.laplace(grey)[picked] / 2,
        "ground": ground * on_outline,
        "ground_x": outward.real * on_outline,
        "ground_y": outward.imag * on_outline,
        "taught_ground": outside,
    }


def _layout(sheets: Sheets, step: int, at: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """From the (n_patches, n_points) positions and gradients of a layer's points."""
    layout, (n_patches, size) = np.zeros(1, LAYOUT), at.shape
    zero, centres = sheets.positions(step, np.array(0), np.array(0)), at.mean(axis=1)
    gaps = np.sort(np.abs(centres - centres[:, None]), axis=1)
    noise = tuning.GRADIENT_NOISE * sheets.noise / step**tuning.NOISE_DECAY
    grain = noise**2 / (np.mean(np.abs(slopes) ** 2) + 1e-12)
    layout["step"], layout["zero_x"], layout["zero_y"] = step, zero.real, zero.imag
    layout["n_patches"], layout["patch_blocks"] = n_patches, size // LANES
    layout["radius"], layout["grain"] = np.abs(at).max(), grain
    nearest = gaps[:, 1] if n_patches > 1 else layout["radius"]
    layout["patch_reach"][0, :n_patches] = np.maximum(nearest, np.median(nearest))
    layout["patch_x"][0, :n_patches], layout["patch_y"][0, :n_patches] = centres.real, centres.imag
    layout["patch_weight"][0, :n_patches] = _patch_weights(at, slopes, grain)
    return layout


def _patch_weights(at: np.ndarray, slopes: np.ndarray, grain: float) -> np.ndarray:
    """A patch counts by its leverage on the pose: a corner outweighs a stretch of long edge.

    With F its information on shift and turn at unit contrast, that is trace((sum of all F)^-1 F).
    """
    energy = (np.abs(slopes) ** 2).mean(axis=1)
    turning = (slopes.conj() * at).imag / np.sqrt(np.mean(np.abs(at) ** 2))
    rows = np.stack([slopes.real, slopes.imag, turning], axis=2)
    clear = energy**2 / (energy**2 + (tuning.PATCH_GRAIN * grain * energy.mean()) ** 2 + 1e-20)
    factor = clear / (energy + tuning.PATCH_FLOOR * energy.mean() + 1e-12)
    parts = rows.mT @ rows * factor[:, None, None]
    whole = parts.sum(axis=0)
    inverse = np.linalg.inv(whole + (tuning.PATCH_RIDGE * whole.trace() + 1e-12) * np.eye(3))
    leverage = np.einsum("ij,pji->p", inverse, parts) + 1e-12
    return leverage / leverage.sum()


def _in_patches(x: np.ndarray, y: np.ndarray, n_patches: int) -> np.ndarray:
    """An order in which the points form compact, equal patches: halve each along its long side."""
    order = np.arange(len(x))[None]
    while len(order) < n_patches:
        wide = x[order].var(axis=1, keepdims=True) > y[order].var(axis=1, keepdims=True)
        keys = np.where(wide, x[order] << 16 | y[order], y[order] << 16 | x[order])
        order = np.take_along_axis(order, keys.argsort(kind="stable"), 1)
        order = order.reshape(2 * len(order), -1)
    return order.ravel()
