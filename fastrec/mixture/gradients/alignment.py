"""Stage three: robust Gauss-Newton alignment of grey values, patch by patch.

A point's grey is predicted from the taught one under a gain that slopes across the object, an
offset and a blur. On the outline part of the grey comes from the ground, which is read from the
scene just outside. A patch that fits badly is taken as hidden and loses its say in the pose.
"""

import math

import numpy as np

from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector
from fastrec.mixture.gradients.candidates import (
    AT_X,
    AT_Y,
    BLUR,
    GAIN,
    OFFSET,
    SLOPE_X,
    SLOPE_Y,
    XX,
    XY,
    YX,
    YY,
)
from fastrec.mixture.gradients.least_squares import SIZE, SYSTEM, add_products, solve
from fastrec.mixture.pyramid import Plane, interpolate

# The int16 rows of a layer's points. X and Y count the layer's pixels; the rest are in `UNIT`s.
X, Y, GREY, GX, GY, CURVE, GROUND, GROUND_X, GROUND_Y, TAUGHT_GROUND, TRUST = range(11)
UNIT = 8192
N_PATCHES = 64
MAX_POINTS = 4096
PROBE = 2.5  # pixels outwards from a point to where its ground is read

# A layer's frame: its step, where its pixel zero lies, how far its points reach, their number,
# the number in a patch, the distance between patches, and the share of noise in its gradients.
STEP, ZERO_X, ZERO_Y, RADIUS, COUNT, PATCH, SPACING, GRAIN = range(8)

N_LIGHT = 5

# What `align` reports about each patch.
CENTRE_X, CENTRE_Y, SEEN, SQUARED_ERROR, FIT, LIKENESS, OUTLINE = range(7)
N_FACTS = 7

_SCENE, _OUTSIDE, _WEIGHT, _ERROR, _CHANGE = range(5)  # rows of working space
_WORK = 5 * MAX_POINTS
_MAX_ITERATIONS = 10
_CHUNK = 256
_CHUNKS = SIZE * _CHUNK


@inline
def _row(points: np.ndarray, row: int, n: int) -> Vector:
    values = simd.convert(simd.load(points, row * points.shape[1] + n, LANES), np.int32)
    return simd.convert(values, np.float32) * (1.0 if row <= Y else 1 / UNIT)


@inline
def _position(points: np.ndarray, frame: np.ndarray, n: int) -> tuple[Vector, Vector]:
    return _row(points, X, n) * frame[STEP] + frame[ZERO_X], _row(points, Y, n) * frame[
        STEP
    ] + frame[ZERO_Y]


@inline
def _work(work: np.ndarray, row: int, n: int) -> Vector:
    return simd.load(work, row * MAX_POINTS + n, LANES)


@subroutine
def _read_scene(layer: tuple, plane: Plane, step: int, state: np.ndarray, work: np.ndarray) -> None:
    points, frame, count, _ = layer
    for n in range(0, count, LANES):
        u, v = _position(points, frame, n)
        weight = _row(points, TRUST, n)
        simd.store(work, _OUTSIDE * MAX_POINTS + n, simd.full(0, np.float32, LANES))
        for row in range(2 if simd.any_lane(_row(points, GROUND, n) > 0) else 1):
            if row == _OUTSIDE:
                out_x, out_y = _row(points, GROUND_X, n), _row(points, GROUND_Y, n)
                reach = PROBE * frame[STEP] / simd.sqrt(out_x * out_x + out_y * out_y + 1e-12)
                u, v = u + out_x * reach, v + out_y * reach
            x = u * (state[XX] / step) + v * (state[XY] / step) + ((state[AT_X] + 0.5) / step - 0.5)
            y = u * (state[YX] / step) + v * (state[YY] / step) + ((state[AT_Y] + 0.5) / step - 0.5)
            grey, inside = interpolate(plane, x, y)
            simd.store(work, row * MAX_POINTS + n, grey)
            if row == _SCENE:
                simd.store(work, _WEIGHT * MAX_POINTS + n, weight * inside)


@subroutine
def _guess_light(layer: tuple, work: np.ndarray, noise: float, state: np.ndarray) -> None:
    """Gain and offset from the patches that correlate, trusting the inner ones most."""
    points, _, count, size = layer
    mass = gain = scene_mean = taught_mean = 1e-30
    for first in range(0, count, size):
        ones = s = t = ss = tt = st = ground = simd.full(0, np.float32, LANES)
        for n in range(first, first + size, LANES):
            weight, scene, taught = (
                _work(work, _WEIGHT, n),
                _work(work, _SCENE, n),
                _row(points, GREY, n),
            )
            ones, s, t = ones + weight, s + weight * scene, t + weight * taught
            ss, tt = ss + weight * scene * scene, tt + weight * taught * taught
            st, ground = st + weight * scene * taught, ground + _row(points, GROUND, n)
        n_seen = simd.total(ones) + 1e-6
        mean_s, mean_t = simd.total(s) / n_seen, simd.total(t) / n_seen
        var_s = max(simd.total(ss) / n_seen - mean_s**2, 0) + noise**2
        var_t = max(simd.total(tt) / n_seen - mean_t**2, 0) + 1e-6
        cov = max(simd.total(st) / n_seen - mean_s * mean_t, 0)
        weight = (
            n_seen
            * (min(cov**2 / (var_s * var_t), 1) ** 3 + 1e-4)
            / (1 + 200 * simd.total(ground) / size)
        )
        mass, gain = mass + weight, gain + weight * math.log(var_s / var_t) / 2
        scene_mean, taught_mean = scene_mean + weight * mean_s, taught_mean + weight * mean_t
    state[GAIN:] = 0
    state[GAIN] = math.exp(gain / mass)
    state[OFFSET] = (scene_mean - state[GAIN] * taught_mean) / mass


@inline
def _gain_at(state: np.ndarray, u: Vector, v: Vector) -> Vector:
    return u * state[SLOPE_X] + v * state[SLOPE_Y] + state[GAIN]


@subroutine
def _compare(
    layer: tuple, work: np.ndarray, noise: float, state: np.ndarray, facts: np.ndarray
) -> float:
    """The error of each point and the facts of each patch; returns their mean squared likeness."""
    points, frame, count, size = layer
    total = strongest = 0.0
    for patch in range(count // size):
        ones = s = e = ss = ee = se = sum_u = sum_v = outline = steep = simd.full(
            0, np.float32, LANES
        )
        for n in range(patch * size, (patch + 1) * size, LANES):
            u, v = _position(points, frame, n)
            gain, ground = _gain_at(state, u, v), _row(points, GROUND, n)
            change = (
                _work(work, _OUTSIDE, n) - gain * _row(points, TAUGHT_GROUND, n) - state[OFFSET]
            )
            scene = _work(work, _SCENE, n) - state[OFFSET]
            error = scene - gain * _row(points, GREY, n) - _row(points, CURVE, n) * state[BLUR]
            error, outline = error - ground * change, outline + ground
            simd.store(work, _ERROR * MAX_POINTS + n, error)
            simd.store(work, _CHANGE * MAX_POINTS + n, simd.where(ground > 0, change, 0))
            out_x, out_y = _row(points, GROUND_X, n), _row(points, GROUND_Y, n)
            gx, gy = gain * _row(points, GX, n), gain * _row(points, GY, n)
            gx, gy = gx + change * out_x, gy + change * out_y
            steep, weight = steep + gx * gx + gy * gy, _work(work, _WEIGHT, n)
            ones, s, e = ones + weight, s + weight * scene, e + weight * error
            ss, ee = ss + weight * scene * scene, ee + weight * error * error
            se, sum_u, sum_v = se + weight * scene * error, sum_u + u, sum_v + v
        n_seen = simd.total(ones) + 1e-6
        mean_s, mean_e = simd.total(s) / n_seen, simd.total(e) / n_seen
        var_s = max(simd.total(ss) / n_seen - mean_s**2, 0)
        var_e = max(simd.total(ee) / n_seen - mean_e**2, 0)
        var_m = max(var_s + var_e - 2 * (simd.total(se) / n_seen - mean_s * mean_e), 0)
        facts[CENTRE_X, patch] = simd.total(sum_u) / size
        facts[CENTRE_Y, patch] = simd.total(sum_v) / size
        facts[SEEN, patch], facts[SQUARED_ERROR, patch] = n_seen, var_e + mean_e**2
        facts[FIT, patch] = max(1 - var_e / (var_s + var_m + 4 * noise**2), 0)
        edge = simd.total(steep) / size  # the squared gradient that the model expects
        # A patch on one side of a sharp edge varies little, yet feels the edge.
        spread = max(var_s + var_m, 0.5 * edge)
        contrast = spread + (0.01 * state[GAIN]) ** 2 + 0.01 * noise**2
        unexplained = max(var_e - 0.5 * noise**2, 0) / contrast
        likeness = max(
            1 - unexplained - 0.5 * mean_e**2 / (contrast + (0.05 * state[GAIN]) ** 2), 0
        )
        facts[LIKENESS, patch] = likeness * min(2 * n_seen / size, 1)
        facts[OUTLINE, patch] = edge if simd.total(outline) > 0.05 * size else -1
        strongest = max(strongest, edge)
    # An outline against ground of the object's own grey contradicts nothing, and proves nothing.
    for patch in range(count // size):
        seen = facts[OUTLINE, patch]
        if seen >= 0:
            facts[LIKENESS, patch] *= 0.6 + 0.4 * seen / (seen + 0.003 * strongest + 0.5 * noise**2)
        total += facts[LIKENESS, patch] ** 2
    return total * size / count


@subroutine
def _typical_error(facts: np.ndarray, n_patches: int, noise: float) -> float:
    """The mean squared error of the patches that are in view."""
    typical = 1e30
    for _ in range(4):
        mass = total = 1e-30
        for patch in range(n_patches):
            squared = facts[SQUARED_ERROR, patch] + 0.01 * noise**2
            weight = (
                facts[SEEN, patch] * facts[FIT, patch] ** 2 / (1 + squared / (2 * typical)) ** 2
            )
            mass, total = mass + weight, total + weight * squared
        typical = total / mass
    return typical


@subroutine
def _normal_equations(
    layer: tuple,
    work: np.ndarray,
    noise: float,
    state: np.ndarray,
    facts: np.ndarray,
    n_free: int,
    system: np.ndarray,
) -> float:
    """The unknowns are the light, then shift, turn and scale in the object's frame.

    Returns the mean squared weighted error where the pose is decided, which would be one if the
    weights were true inverse variances.
    """
    points, frame, count, size = layer
    rows = simd.scratch(_CHUNKS, np.float32)
    typical = _typical_error(facts, count // size, noise)
    system[:] = 0
    leverage = squares = simd.full(1e-20, np.float32, LANES)
    for n in range(0, count, LANES):
        patch, at = n // size, n % _CHUNK
        squared = facts[SQUARED_ERROR, patch]
        u, v = _position(points, frame, n)
        gain, ground = _gain_at(state, u, v), _row(points, GROUND, n)
        error, change = _work(work, _ERROR, n), _work(work, _CHANGE, n)
        ground_x, ground_y = _row(points, GROUND_X, n), _row(points, GROUND_Y, n)
        gx = (gain * _row(points, GX, n) + change * ground_x) * (-1 / frame[STEP])
        gy = (gain * _row(points, GY, n) + change * ground_y) * (-1 / frame[STEP])
        doubt = (ground_x * ground_x + ground_y * ground_y) * change * change * 0.1
        variance = doubt + (0.7 * typical + 0.3 * squared)
        weight = simd.sqrt(_work(work, _WEIGHT, n) / variance) * facts[FIT, patch]
        weight /= 1 + error * error / (variance * 16)
        taught = (_row(points, GREY, n) - ground * _row(points, TAUGHT_GROUND, n)) * weight
        gx, gy = gx * weight, gy * weight
        steep, error = gx * gx + gy * gy, error * weight
        leverage, squares = leverage + steep, squares + steep * error * error
        simd.store(rows, at, taught)
        simd.store(rows, _CHUNK + at, (1 - ground) * weight)
        simd.store(rows, 2 * _CHUNK + at, taught * u)
        simd.store(rows, 3 * _CHUNK + at, taught * v)
        simd.store(rows, 4 * _CHUNK + at, _row(points, CURVE, n) * weight)
        simd.store(rows, 5 * _CHUNK + at, gx)
        simd.store(rows, 6 * _CHUNK + at, gy)
        simd.store(rows, 7 * _CHUNK + at, gx * v - gy * u)
        simd.store(rows, 8 * _CHUNK + at, gx * u + gy * v)
        simd.store(rows, (N_LIGHT + n_free) * _CHUNK + at, error)
        if at + LANES == _CHUNK or n + LANES == count:
            add_products(rows, _CHUNK, N_LIGHT + n_free + 1, at + LANES, system)

    # Weak priors hold what the points leave open, such as the gain of a silhouette.
    right, radius, gain = (N_LIGHT + n_free) * SIZE, frame[RADIUS], abs(state[GAIN]) + noise
    system[0] += (4 / gain) ** 2
    for unknown in range(2, N_LIGHT):
        stiffness = ((radius if unknown < 4 else 1) * 20 / gain) ** 2
        system[unknown * (SIZE + 1)] += stiffness
        system[right + unknown] -= stiffness * state[GAIN + unknown]
    for unknown in range(n_free):
        system[(N_LIGHT + unknown) * (SIZE + 1)] += (
            (1 if unknown < 2 else radius) / frame[STEP]
        ) ** 2
    return max(simd.total(squares) / simd.total(leverage), 0.1)


@subroutine
def _move(state: np.ndarray, change: np.ndarray, radius: float) -> float:
    """Apply a solution of the normal equations, and say how far the object's rim moved."""
    for unknown in range(N_LIGHT):
        state[GAIN + unknown] += change[unknown]
    dx, dy, twist, zoom = change[5], change[6], change[7], change[8]
    cos = (1 + zoom) / math.sqrt(1 + twist**2)
    for axis in range(2):
        a, b = state[XX + 2 * axis], state[XY + 2 * axis]
        state[AT_X + axis] += a * dx + b * dy
        state[XX + 2 * axis], state[XY + 2 * axis] = cos * (a - b * twist), cos * (b + a * twist)
    return math.sqrt(dx**2 + dy**2 + radius**2 * (twist**2 + zoom**2))


@subroutine
def _pose_information(
    factor: np.ndarray, state: np.ndarray, n_free: int, spread: float, information: np.ndarray
) -> None:
    """What the solved equations say of the pose, whatever the light, along the scene's axes."""
    corner, squared_scale = N_LIGHT * (SIZE + 1), state[XX] ** 2 + state[XY] ** 2
    for k in range(n_free):
        u, v = factor[corner] if k == 0 else 0.0, factor[corner + SIZE + k] if k < 2 else 0.0
        for i in range(2, k):
            factor[corner + i * SIZE + k] = 0
        factor[corner + k] = (state[XX] * u + state[XY] * v) / squared_scale
        factor[corner + SIZE + k] = (state[YX] * u + state[YY] * v) / squared_scale
    for i in range(n_free):
        for j in range(n_free):
            information[i, j] = 0
            for k in range(n_free):
                information[i, j] += factor[corner + i * SIZE + k] * factor[corner + j * SIZE + k]
            information[i, j] /= spread


@kernel
def align(
    points: np.ndarray,  # (layers, 11, capacity), patch after patch
    frames: np.ndarray,  # (layers, 8)
    layers: np.ndarray,  # the layer for each row of `table`
    rows: np.ndarray,  # those to align
    plane: Plane,
    step: int,
    noise: float,
    n_free: int,  # 3 for a rigid pose, 4 with scale
    tolerance: float,  # in the layer's pixels
    least: float,  # a row is given up once its patches' mean squared likeness cannot reach this
    table: np.ndarray,  # in and out: candidates; a gain of zero asks for a first guess
    facts: np.ndarray,  # out: (n, N_FACTS, N_PATCHES)
    information: np.ndarray,  # out, if `least` is zero: (4, 4), about the last row's pose
) -> None:
    """Align candidates with the scene."""
    work, change = simd.scratch(_WORK, np.float32), simd.scratch(SIZE, np.float64)
    system = simd.scratch(SYSTEM, np.float64)
    for row in rows:
        frame, state, report = frames[layers[row]], table[row], facts[row]
        layer = points[layers[row]], frame, int(frame[COUNT]), int(frame[PATCH])
        change[:], report[:], fit, spread = 0, 0, 0.0, 1.0
        for iteration in range(_MAX_ITERATIONS):
            _read_scene(layer, plane, step, state, work)
            if state[GAIN] == 0:
                _guess_light(layer, work, noise, state)
            before, fit = fit, _compare(layer, work, noise, state, report)
            stalled = least > 0 and iteration > 1 and fit < 1.005 * before
            if stalled or fit < least * min(0.3 + 0.15 * iteration, 1):
                break
            spread = _normal_equations(layer, work, noise, state, report, n_free, system)
            solve(system, N_LIGHT + n_free, change)
            settled = _move(state, change, frame[RADIUS]) < tolerance * frame[STEP]
            if settled and (iteration or least == 0):  # a score must not rest on the guessed light
                break
        if least == 0:
            _pose_information(system, state, n_free, spread, information)
