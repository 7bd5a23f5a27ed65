"""A view's grey points beside the scene, under one hypothesis.

At a point with taught grey t, of which the share g is ground, the scene should show

    offset + gain(u, v) t + blur curve + g change

where `change` is how far the ground just outside differs from the taught ground under this light.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import into_plane, project
from fastrec.imaging.interpolation import bilinear, interpolate
from fastrec.imaging.pyramid import WHITE
from fastrec.jit import Record, inline, simd, subroutine
from fastrec.jit.simd import LANES, Vector, zeros
from fastrec.locating import tuning
from fastrec.locating.appearance import UNIT
from fastrec.locating.search.scene import Level

# What the scene shows at a block of points. `weight` is zero beyond the scene's border.
SAMPLE = np.dtype(
    [(name, "f4", LANES) for name in ("grey", "outside", "weight", "error", "change")]
)
PATCH = np.dtype(
    [
        ("n_seen", "f8"),
        ("mean_error", "f8"),
        ("error_variance", "f8"),
        ("spread", "f8"),  # the variance of the scene's grey plus that of the predicted grey
        ("steepness", "f8"),  # the mean squared gradient that is predicted
        ("texture", "f8"),  # the same that was taught, off the outline
        ("ground", "f8"),  # the mean share of ground
    ]
)


class Comparison(NamedTuple):
    """One view's points, with room for a `SAMPLE` a block and a `PATCH` a patch."""

    layout: Record
    blocks: np.ndarray
    samples: np.ndarray
    patches: np.ndarray
    noise: float


@inline
def _floats(field: np.ndarray) -> Vector:
    return simd.convert(simd.convert(simd.read(field), np.int32), np.float32)


@inline
def value_of(field: np.ndarray) -> Vector:
    """A field of a block, other than its column and row."""
    return _floats(field) * (1 / UNIT)


@inline
def position_of(layout: Record, block: Record) -> tuple[Vector, Vector]:
    """The (u, v) of a block's points."""
    u, v = _floats(block.column) * layout.step, _floats(block.row) * layout.step
    return u + layout.zero_x, v + layout.zero_y


@inline
def gain_at(light: Record, u: Vector, v: Vector) -> Vector:
    """The gain, which slopes across the object."""
    return u * light.slope_x + v * light.slope_y + light.gain


@inline
def predicted_slopes(block: Record, gain: Vector, change: Vector) -> tuple[Vector, Vector]:
    """The gradient of the predicted grey, for each step of the layer."""
    gx = gain * value_of(block.slope_x) + change * value_of(block.ground_x)
    return gx, gain * value_of(block.slope_y) + change * value_of(block.ground_y)


@subroutine
def read_scene(comparison: Comparison, level: Level, matrix: np.ndarray) -> None:
    """Sample the scene at each point and, on the outline, just outside it."""
    layout, mapping = comparison.layout, into_plane(matrix, level.step)
    for n in range(layout.n_patches * layout.patch_blocks):
        block, sample = comparison.blocks[n], comparison.samples[n]
        u, v = position_of(layout, block)
        x, y = project(mapping, u, v)
        grey, inside = interpolate(level.plane, x, y)
        simd.write(sample.grey, grey)
        simd.write(sample.weight, value_of(block.trust) * inside)
        outside = zeros()
        if simd.any_lane(simd.read(block.ground) > 0):
            out_x, out_y = value_of(block.ground_x), value_of(block.ground_y)
            reach = (
                tuning.GROUND_PROBE * layout.step / simd.sqrt(out_x * out_x + out_y * out_y + 1e-12)
            )
            x, y = project(mapping, u + out_x * reach, v + out_y * reach)
            outside = bilinear(level.plane, x, y)[0]
        simd.write(sample.outside, outside)


@subroutine
def guess_light(comparison: Comparison, light: Record) -> None:
    """A first gain and offset, from the patches that correlate.

    The gain is the geometric mean of each patch's ratio of deviations, scene over taught.
    """
    size = comparison.layout.patch_blocks
    mass = log_gain = scene_mean = taught_mean = 1e-30
    for patch in range(comparison.layout.n_patches):
        ones = s = t = ss = tt = st = ground = zeros()
        for n in range(patch * size, (patch + 1) * size):
            block, sample = comparison.blocks[n], comparison.samples[n]
            weight = simd.read(sample.weight)
            scene = simd.read(sample.grey)
            taught = value_of(block.grey)
            ones, s, t = ones + weight, s + weight * scene, t + weight * taught
            ss, tt = ss + weight * scene * scene, tt + weight * taught * taught
            st, ground = st + weight * scene * taught, ground + value_of(block.ground)
        n_seen = simd.total(ones) + 1e-6
        mean_s, mean_t = simd.total(s) / n_seen, simd.total(t) / n_seen
        var_s = max(simd.total(ss) / n_seen - mean_s**2, 0) + comparison.noise**2
        var_t = max(simd.total(tt) / n_seen - mean_t**2, 0) + 1e-6
        r_squared = min(max(simd.total(st) / n_seen - mean_s * mean_t, 0) ** 2 / (var_s * var_t), 1)
        say = n_seen * (r_squared**tuning.GUESS_POWER + tuning.GUESS_FLOOR)
        say *= (var_t / (var_t + tuning.FLAT_GREY**2)) ** 2  # a drawing's flat parts have no ratio
        say /= 1 + tuning.GUESS_OUTLINE_COST * simd.total(ground) / (size * LANES)
        mass, log_gain = mass + say, log_gain + say * math.log(var_s / var_t) / 2
        scene_mean, taught_mean = scene_mean + say * mean_s, taught_mean + say * mean_t
    light.gain = math.exp(log_gain / mass)
    light.offset = (scene_mean - light.gain * taught_mean) / mass


@subroutine
def compare(comparison: Comparison, light: Record) -> None:
    """Fill in the error of each point, scene less predicted, and the moments of each patch."""
    layout, size = comparison.layout, comparison.layout.patch_blocks
    for number in range(layout.n_patches):
        ones = s = e = ss = ee = se = grounds = steepness = texture = zeros()
        for n in range(number * size, (number + 1) * size):
            block, sample = comparison.blocks[n], comparison.samples[n]
            u, v = position_of(layout, block)
            gain, ground = gain_at(light, u, v), value_of(block.ground)
            change = simd.read(sample.outside) - gain * value_of(block.taught_ground) - light.offset
            change = simd.where(ground > 0, change, 0)
            scene = simd.read(sample.grey) - light.offset
            error = scene - gain * value_of(block.grey) - value_of(block.curve) * light.blur
            error -= ground * change
            simd.write(sample.error, error)
            simd.write(sample.change, change)
            gx, gy = predicted_slopes(block, gain, change)
            own_x = value_of(block.slope_x)
            own_y = value_of(block.slope_y)
            weight = simd.read(sample.weight)
            texture += simd.where(ground > 0, 0, own_x * own_x + own_y * own_y)
            steepness, grounds = steepness + gx * gx + gy * gy, grounds + ground
            ones, s, e = ones + weight, s + weight * scene, e + weight * error
            ss, ee = ss + weight * scene * scene, ee + weight * error * error
            se += weight * scene * error
        patch, n_seen = comparison.patches[number], simd.total(ones) + 1e-6
        mean_s, mean_e = simd.total(s) / n_seen, simd.total(e) / n_seen
        var_s = max(simd.total(ss) / n_seen - mean_s**2, 0)
        var_e = max(simd.total(ee) / n_seen - mean_e**2, 0)
        var_predicted = max(var_s + var_e - 2 * (simd.total(se) / n_seen - mean_s * mean_e), 0)
        patch.n_seen, patch.mean_error, patch.error_variance = n_seen, mean_e, var_e
        patch.spread = var_s + var_predicted
        # An edge that the ground should cancel leaves slopes behind, which a calm scene disproves.
        shown = tuning.STEEPNESS_A_VARIANCE * max(var_s - comparison.noise**2, 0)
        patch.steepness = min(simd.total(steepness) / (size * LANES), shown)
        patch.texture = simd.total(texture) / (size * LANES)
        patch.ground = simd.total(grounds) / (size * LANES)


@subroutine
def rate_patches(comparison: Comparison, gain: float, likeness: np.ndarray) -> float:
    """Fill in each patch's likeness from 0 to 1, and return the mean of their squares.

    likeness = 1 - (error variance beyond the noise + a part of the squared mean error) / contrast
    """
    n_patches, noise = comparison.layout.n_patches, comparison.noise**2
    enough = tuning.ENOUGH_SEEN * comparison.layout.patch_blocks * LANES
    steepest = richest = total = 0.0
    for number in range(n_patches):
        steepest = max(steepest, comparison.patches[number].steepness)
        richest = max(richest, comparison.patches[number].texture)
    # A silhouette leaves the gain open, and a large one would forgive everything.
    gain = min(abs(gain), WHITE)
    # Under a gain that sinks all texture into the noise, any plain ground would match.
    sunk = (tuning.SUNK_NOISE * noise) ** 2 / (
        (gain**2 * richest) ** 2 + (tuning.SUNK_NOISE * noise) ** 2
    )
    faint = tuning.FAINT_OUTLINE * steepest + tuning.NOISE_FORGIVEN * noise
    floor = (tuning.LEAST_CONTRAST * gain) ** 2 + tuning.NOISE_SHARE * noise
    for number in range(n_patches):
        patch = comparison.patches[number]
        contrast = max(patch.spread, tuning.EDGE_SPREAD * patch.steepness) + floor
        texture = max(patch.error_variance - tuning.NOISE_FORGIVEN * noise, 0) / contrast
        shade = patch.mean_error**2 / (contrast + (tuning.OFFSET_FORGIVEN * gain) ** 2)
        rating = max(1 - texture - tuning.OFFSET_COST * shade, 0) * min(patch.n_seen / enough, 1)
        if patch.ground > tuning.OUTLINE_PATCH:
            # Against ground of the object's own grey, an outline neither proves nor contradicts.
            rating *= 1 - (1 - tuning.LOST_OUTLINE) * faint / (patch.steepness + faint)
        rating *= 1 - sunk * patch.texture / (patch.texture + tuning.CLEAR_TEXTURE**2)
        likeness[number] = rating
        total += rating * rating
    return total / n_patches
