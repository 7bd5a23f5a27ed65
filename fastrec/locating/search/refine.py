"""Stage two: robust Gauss-Newton on grey values, for the light and under any motion model.

It minimises the sum of w e^2 over the errors e of `comparison`. With a patch's `say`, which is
near zero where the object is hidden, and a point's variance V,

    w = trust say^2 / (V (1 + e^2 / (OUTLIER^2 V))^2)
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.estimation import least_squares
from fastrec.estimation.least_squares import SYSTEM, add_prior
from fastrec.geometry.motion import MAX_FREE, Motion, lever, move, store_slopes
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, zeros
from fastrec.locating import tuning
from fastrec.locating.appearance import FINE_BLOCKS, N_PATCHES, Layers
from fastrec.locating.search.bareness import bareness
from fastrec.locating.search.comparison import (
    PATCH,
    SAMPLE,
    Comparison,
    compare,
    gain_at,
    guess_light,
    position_of,
    predicted_slopes,
    rate_patches,
    read_scene,
    value_of,
)
from fastrec.locating.search.query import Batch, Query
from fastrec.locating.search.scene import Level

_GAIN, _OFFSET, _SLOPE_X, _SLOPE_Y, _BLUR, _MOTION = range(6)  # the order of the unknowns
_TURN, _HELD = 2, 1e-9  # its place among the parameters of motion, and a prior that holds it
_CHUNK = 16 * LANES  # equations that are summed at a time
_ROWS = (_MOTION + MAX_FREE + 1) * _CHUNK
assert _MOTION + MAX_FREE <= least_squares.MAX_UNKNOWNS


class Effort(NamedTuple):
    """How freely and how long to refine. Both counts are values of `Motion`."""

    n_free: int
    n_spare: int  # the parameters that are free once the points plainly call for them
    tolerance: float  # in steps of the layer
    least_fit: float  # a mean squared likeness worth going on for; zero to go on regardless


class Scatter(NamedTuple):
    """How far the points are from their predictions."""

    spread: float  # the mean of w e^2 where the pose is decided: one, if the weights were true
    wobble: float  # the RMS shift, in pixels, that the patches ask for beyond what noise explains


def refine(query: Query, batch: Batch) -> None:
    """Improve hypotheses on their coarse layers, in place, and give up the hopeless ones early."""
    least_fit = (query.min_score * tuning.COPY_BAR / tuning.MIN_SCORE) ** 2 + 1e-9
    n_spare = Motion.PROJECTIVE if query.options.max_tilt else query.motion
    effort = Effort(int(query.motion), int(n_spare), tuning.COARSE_TOLERANCE, least_fit)
    refine_on(
        batch.hypotheses, batch.indices, query.library.stack.coarse, batch.coarse_level, effort
    )


@inline
def _correlation(layout: Record) -> float:
    """Neighbouring errors are alike, so it takes this many points to make one sample."""
    return tuning.CORRELATION if layout.step == 1 else tuning.SHRUNKEN_CORRELATION


@inline
def _say(patch: Record, noise: float) -> float:
    """The share of a patch's spread that the prediction explains."""
    return max(1 - patch.error_variance / (patch.spread + tuning.FIT_NOISE * noise**2), 0)


@inline
def _squared_error(patch: Record) -> float:
    return patch.error_variance + patch.mean_error**2


@subroutine
def _typical_error(comparison: Comparison) -> float:
    """A robust mean of the squared error over the patches that are in view."""
    typical, noise = 1e30, comparison.noise
    for _ in range(tuning.TYPICAL_ROUNDS):
        mass = total = 1e-30
        for number in range(comparison.layout.n_patches):
            patch = comparison.patches[number]
            squared = _squared_error(patch) + tuning.NOISE_SHARE * noise**2
            weight = patch.n_seen * (_say(patch, noise) / (1 + squared / (2 * typical))) ** 2
            mass, total = mass + weight, total + weight * squared
        typical = total / mass
    return typical


@subroutine
def _add_points(comparison: Comparison, light: Record, n_free: int, system: Record) -> Scatter:
    """Add each point's equation."""
    layout, rows = comparison.layout, simd.scratch(_ROWS, np.float32)
    n_unknowns, size = _MOTION + n_free, layout.patch_blocks
    usual = (1 - tuning.OWN_VARIANCE) * _typical_error(comparison)
    leverage, pulls, n_pulling, squares, at = 1e-20, 0.0, 0.0, zeros() + 1e-20, 0
    for number in range(layout.n_patches):
        patch = comparison.patches[number]
        say = _say(patch, comparison.noise)
        patch_variance = usual + tuning.OWN_VARIANCE * _squared_error(patch)
        stiffness = pull_x = pull_y = zeros()
        for n in range(number * size, (number + 1) * size):
            block, sample = comparison.blocks[n], comparison.samples[n]
            u, v = position_of(layout, block)
            error, change = simd.read(sample.error), simd.read(sample.change)
            ground = value_of(block.ground)
            out_x = value_of(block.ground_x)
            out_y = value_of(block.ground_y)
            variance = (out_x * out_x + out_y * out_y) * change * change * tuning.GROUND_DOUBT
            variance += patch_variance
            root = simd.sqrt(simd.read(sample.weight) / variance) * say
            root /= 1 + error * error / (variance * tuning.OUTLIER**2)
            taught = (value_of(block.grey) - ground * value_of(block.taught_ground)) * root
            simd.store(rows, _GAIN * _CHUNK + at, taught)
            simd.store(rows, _OFFSET * _CHUNK + at, (1 - ground) * root)
            simd.store(rows, _SLOPE_X * _CHUNK + at, taught * u)
            simd.store(rows, _SLOPE_Y * _CHUNK + at, taught * v)
            simd.store(rows, _BLUR * _CHUNK + at, value_of(block.curve) * root)
            # Moving the points one way is moving the prediction the other.
            gx, gy = predicted_slopes(block, gain_at(light, u, v), change)
            gx, gy = gx * root * (-1 / layout.step), gy * root * (-1 / layout.step)
            store_slopes(rows[_MOTION * _CHUNK + at :], _CHUNK, n_free, u, v, gx, gy)
            error, steepness = error * root, gx * gx + gy * gy
            simd.store(rows, n_unknowns * _CHUNK + at, error)
            stiffness, squares = stiffness + steepness, squares + steepness * error * error
            pull_x, pull_y = pull_x + gx * error, pull_y + gy * error
            at += LANES
            if at == _CHUNK or n + 1 == layout.n_patches * size:
                least_squares.add_products(rows, _CHUNK, n_unknowns, at, system)
                at = 0
        leverage, n_pulling = leverage + simd.total(stiffness), n_pulling + say**2
        pulls += (simd.total(pull_x) ** 2 + simd.total(pull_y) ** 2) / (
            simd.total(stiffness) + 1e-20
        )
    spread = max(simd.total(squares) / leverage, tuning.LEAST_SPREAD)
    by_noise = tuning.WOBBLE_NOISE * _correlation(layout) * spread * n_pulling
    wobble = max(pulls - by_noise, 0.0) / leverage
    return Scatter(spread, math.sqrt(wobble))


@subroutine
def _add_priors(comparison: Comparison, light: Record, n_free: int, system: Record) -> None:
    """Weak priors hold what the points leave open, such as the gain of a silhouette."""
    layout, n, gain = comparison.layout, _MOTION + n_free, abs(light.gain) + comparison.noise
    add_prior(system, n, _GAIN, 0.0, tuning.GAIN_PRIOR * gain)
    add_prior(system, n, _SLOPE_X, -light.slope_x, tuning.SLOPE_PRIOR * gain / layout.radius)
    add_prior(system, n, _SLOPE_Y, -light.slope_y, tuning.SLOPE_PRIOR * gain / layout.radius)
    add_prior(system, n, _BLUR, -light.blur, tuning.BLUR_PRIOR * gain)
    for parameter in range(n_free):  # a move of about one step
        add_prior(
            system, n, _MOTION + parameter, 0.0, layout.step / lever(parameter, layout.radius)
        )


@inline
def _relight(light: Record, change: np.ndarray) -> None:
    light.gain += change[_GAIN]
    light.offset += change[_OFFSET]
    light.slope_x += change[_SLOPE_X]
    light.slope_y += change[_SLOPE_Y]
    light.blur += change[_BLUR]


@subroutine
def _calls_for_more(system: Record, effort: Effort, spread: float, least_move: float) -> bool:
    """After `factor`: whether the spare parameters would gain much, and move the rim some way."""
    gain, entries, right = 0.0, system.entries, _MOTION + effort.n_spare
    for unknown in range(_MOTION + effort.n_free, right):
        gain += entries[right, unknown] ** 2
    stiffness = entries[_MOTION, _MOTION] ** 2 + entries[_MOTION + 1, _MOTION + 1] ** 2
    return gain > max(tuning.SPARE_GAIN * spread, stiffness * least_move**2)


@subroutine
def _step(
    comparison: Comparison, hypothesis: Record, effort: Effort, system: Record
) -> tuple[float, float]:
    """One Gauss-Newton step. Returns how far the rim moved, and the spread of the errors."""
    light, layout, n_unknowns = hypothesis.light, comparison.layout, _MOTION + effort.n_spare
    least_squares.clear(system, n_unknowns)
    spread, hypothesis.wobble = _add_points(comparison, light, effort.n_spare, system)
    _add_priors(comparison, light, effort.n_spare, system)
    if hypothesis.is_steady:
        add_prior(system, n_unknowns, _MOTION + _TURN, 0.0, _HELD)
    least_squares.factor(system, n_unknowns)
    # Where much is hidden, a deformation would be a poorly founded guess.
    least_move = (tuning.SPARE_MOVE + tuning.SPARE_MISFIT * hypothesis.misfit) * layout.step
    if effort.n_spare > effort.n_free and _calls_for_more(system, effort, spread, least_move):
        hypothesis.n_fitted = effort.n_spare
    least_squares.solve(system, n_unknowns, _MOTION + hypothesis.n_fitted)
    _relight(light, system.solution)
    return move(hypothesis.matrix, system.solution[_MOTION:], layout.radius), spread


@kernel
def refine_on(
    hypotheses: np.ndarray,
    chosen: np.ndarray,
    layers: Layers,  # each view's, or one for all
    level: Level,
    effort: Effort,
) -> None:
    """Refine hypotheses in place. With no `least_fit`, fill in their `information` too."""
    samples, patches = simd.scratch(FINE_BLOCKS, SAMPLE), simd.scratch(N_PATCHES, PATCH)
    system, final = simd.scratch(1, SYSTEM)[0], effort.least_fit == 0
    for index in chosen:
        hypothesis = hypotheses[index]
        number = min(hypothesis.view_number, len(layers.layouts) - 1)
        layout, light = layers.layouts[number], hypothesis.light
        comparison = Comparison(layout, layers.blocks[number], samples, patches, level.noise)
        fit, spread, hypothesis.n_fitted = 0.0, 1.0, effort.n_free
        light.blur = 0  # any was in the steps of another layer
        hypothesis.likeness[layout.n_patches :] = 0
        for iteration in range(tuning.MAX_ITERATIONS):
            read_scene(comparison, level, hypothesis.matrix)
            if not hypothesis.is_lit:
                guess_light(comparison, light)
                hypothesis.is_lit = True
            compare(comparison, light)
            before, fit = fit, rate_patches(comparison, light.gain, hypothesis.likeness)
            hypothesis.misfit = 1 - fit
            hope = min(tuning.FIRST_HOPE + tuning.HOPE_RISE * iteration, 1)
            stalled = iteration > 1 and fit < tuning.STALLED * before
            if (
                stalled and (not final or fit < tuning.NEAR_COPY**2)
            ) or fit < hope * effort.least_fit:
                break
            moved, spread = _step(comparison, hypothesis, effort, system)
            # A score must not rest on the guessed light.
            tolerance = effort.tolerance if fit > tuning.NEAR_COPY**2 else tuning.LOOSE_TOLERANCE
            if moved < tolerance * layout.step and (iteration or final):
                break
        if final:
            information, trust = hypothesis.information, 1 / (spread * _correlation(layout))
            least_squares.marginal_information(
                system, _MOTION, hypothesis.n_fitted, trust, information
            )
        elif tuning.BARE_FITS[0] < fit < tuning.BARE_FITS[1]:
            hypothesis.bareness = bareness(comparison, light, hypothesis.likeness)
