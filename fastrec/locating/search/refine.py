"""Stage two: robust Gauss-Newton on grey values, for the light and under any motion model.

It minimises the sum of w e^2 over the errors e of `comparison`. With a patch's `say`, which is
near zero where the object is hidden, and a point's variance V,

    w = trust say^2 / (V (1 + e^2 / (OUTLIER^2 V))^2)
"""

from typing import NamedTuple

import numpy as np

from fastrec.estimation import least_squares
from fastrec.estimation.least_squares import SYSTEM, add_prior
from fastrec.geometry.motion import MAX_FREE, lever, move, store_slopes, turn_of
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES
from fastrec.locating import tuning
from fastrec.locating.appearance import FINE_BLOCKS, N_PATCHES, Layers
from fastrec.locating.search.comparison import (
    PATCH,
    SAMPLE,
    Comparison,
    Level,
    compare,
    gain_at,
    guess_light,
    position_of,
    predicted_slopes,
    rate_patches,
    read_scene,
    value_of,
    zeros,
)
from fastrec.locating.search.query import Query
from fastrec.parallel import thread_count, thread_map

_GAIN, _OFFSET, _SLOPE_X, _SLOPE_Y, _BLUR, _MOTION = range(6)  # the order of the unknowns
_CHUNK = 16 * LANES  # equations that are summed at a time
_ROWS = (_MOTION + MAX_FREE + 1) * _CHUNK
assert _MOTION + MAX_FREE <= least_squares.MAX_UNKNOWNS


class Effort(NamedTuple):
    """How freely and how long to refine."""

    n_free: int  # the value of a `Motion`
    tolerance: float  # in steps of the layer
    least_fit: float  # a mean squared likeness worth going on for; zero to go on regardless


def refine(query: Query, hypotheses: np.ndarray) -> None:
    """Improve hypotheses on their coarse layers, in place, and give up the hopeless ones early."""
    layers, views = query.library.stack.coarse, hypotheses["view_number"].copy()
    effort = Effort(query.motion.value, tuning.COARSE_TOLERANCE, query.min_score**2)
    scales = np.hypot(*hypotheses["matrix"][:, :2, 0].T)
    steps = query.scene.pyramid.steps_near(layers.layouts["step"][views] * scales)
    levels = [(_level(query, step), (steps == step).nonzero()[0]) for step in set(steps.tolist())]
    count = len(hypotheses)
    n_parts = min(count // tuning.HYPOTHESES_A_THREAD, thread_count())
    n_parts = max(n_parts, count // tuning.HYPOTHESES_A_CALL, 1)

    def work(part: int) -> None:
        for level, indices in levels:
            _refine(hypotheses, indices[part::n_parts].copy(), layers, views, level, effort)

    thread_map(work, range(n_parts))


def polish(query: Query, hypothesis: np.ndarray, layers: Layers) -> None:
    """Refine an array of one hypothesis on one layer, to the end, and fill in its `information`."""
    scale = abs(turn_of(hypothesis["matrix"][0].tolist()))
    level = _level(query, query.scene.pyramid.step_near(int(layers.layouts["step"][0]) * scale))
    hypothesis["light"]["blur"] = 0  # it was in the steps of another layer
    first = np.zeros(1, np.intp)
    effort = Effort(query.motion.value, tuning.FINE_TOLERANCE, 0.0)
    _refine(hypothesis, first, layers, first, level, effort)


def _level(query: Query, step: int) -> Level:
    return Level(query.scene.pyramid.plane(step), step, query.scene.noise(step))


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
def _add_points(comparison: Comparison, light: Record, n_free: int, system: Record) -> float:
    """Add each point's equation.

    Returns the mean of w e^2 where the pose is decided: one, if the weights were true.
    """
    layout, rows = comparison.layout, simd.scratch(_ROWS, np.float32)
    n_unknowns, size = _MOTION + n_free, layout.patch_blocks
    usual = (1 - tuning.OWN_VARIANCE) * _typical_error(comparison)
    leverage, squares, at = zeros() + 1e-20, zeros() + 1e-20, 0
    for number in range(layout.n_patches):
        patch = comparison.patches[number]
        say = _say(patch, comparison.noise)
        patch_variance = usual + tuning.OWN_VARIANCE * _squared_error(patch)
        for n in range(number * size, (number + 1) * size):
            block, sample = comparison.blocks[n], comparison.samples[n]
            u, v = position_of(layout, block)
            error, change = simd.read(sample.error), simd.read(sample.change)
            ground, out_x, out_y = (
                value_of(block.ground),
                value_of(block.ground_x),
                value_of(block.ground_y),
            )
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
            leverage, squares = leverage + steepness, squares + steepness * error * error
            at += LANES
            if at == _CHUNK or n + 1 == layout.n_patches * size:
                least_squares.add_products(rows, _CHUNK, n_unknowns, at, system)
                at = 0
    return max(simd.total(squares) / simd.total(leverage), tuning.LEAST_SPREAD)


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


@kernel
def _refine(
    hypotheses: np.ndarray,
    chosen: np.ndarray,
    layers: Layers,
    layer_numbers: np.ndarray,  # for each hypothesis
    level: Level,
    effort: Effort,
) -> None:
    samples, patches = simd.scratch(FINE_BLOCKS, SAMPLE), simd.scratch(N_PATCHES, PATCH)
    system, n_free, final = simd.scratch(1, SYSTEM)[0], effort.n_free, effort.least_fit == 0
    for index in chosen:
        hypothesis, number = hypotheses[index], layer_numbers[index]
        layout, light = layers.layouts[number], hypothesis.light
        comparison = Comparison(layout, layers.blocks[number], samples, patches, level.noise)
        fit, spread = 0.0, 1.0
        for iteration in range(tuning.MAX_ITERATIONS):
            read_scene(comparison, level, hypothesis.matrix)
            if not hypothesis.is_lit:
                guess_light(comparison, light)
                hypothesis.is_lit = True
            compare(comparison, light)
            before, fit = fit, rate_patches(comparison, light.gain, hypothesis.likeness)
            hope = min(tuning.FIRST_HOPE + tuning.HOPE_RISE * iteration, 1)
            stalled = not final and iteration > 1 and fit < tuning.STALLED * before
            if stalled or fit < hope * effort.least_fit:
                break
            least_squares.clear(system, _MOTION + n_free)
            spread = _add_points(comparison, light, n_free, system)
            _add_priors(comparison, light, n_free, system)
            least_squares.solve(system, _MOTION + n_free)
            _relight(light, system.solution)
            moved = move(hypothesis.matrix, system.solution[_MOTION:], layout.radius)
            # A score must not rest on the guessed light.
            if moved < effort.tolerance * layout.step and (iteration or final):
                break
        if final:
            information = hypothesis.information
            least_squares.marginal_information(system, _MOTION, n_free, 1 / spread, information)
