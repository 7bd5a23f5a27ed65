"""The model density (3.7) and its marginals (5.1) and (5.2), with one component in each lane.

`mixtures` is (levels, 6, components), with the rows of `fitting` and components padded to whole
vectors. A component's `AREA` is the pixels that it covers, so a level's density is the chance
that a pixel has this level: p(level) p(x | level) times the number of pixels. A flat `OUTLIER`
density keeps one stray sample from ruling a pose out.

`samples` is (4, n), n padded to whole vectors with zero counts. Angles are radians here.
"""

import math

import numpy as np

from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.maths import LN2, exp2, log2
from fastrec.jit.simd import LANES, Vector
from fastrec.mixture.fitting import AREA, COV_XY, MEAN_X, MEAN_Y, NEGLIGIBLE, VAR_X, VAR_Y

X, Y, LEVEL, COUNT = range(4)  # the rows of samples
OUTLIER = 0.003
MAX_SLOTS = 2048  # levels times components
_TABLE = 4 * MAX_SLOTS


@inline
def _row(mixtures: np.ndarray, level: int, row: int, first: int) -> Vector:
    return simd.load(mixtures, (level * 6 + row) * mixtures.shape[2] + first, LANES)


@inline
def _sum_of_logs(densities: np.ndarray, floor: float, samples: np.ndarray, first: int) -> float:
    logs = log2(simd.load(densities, 0, LANES) + floor)
    return simd.total(logs * simd.load(samples[COUNT], first, LANES)) * LN2


@kernel
def log_likelihood(
    mixtures: np.ndarray, samples: np.ndarray, angle: float, tx: float, ty: float
) -> float:
    """The log density of the samples of object levels, at one pose."""
    n_levels, _, n_components = mixtures.shape
    terms, densities = simd.scratch(_TABLE, np.float32), simd.scratch(LANES, np.float32)
    for level in range(n_levels):
        for first in range(0, n_components, LANES):
            var_x, var_y = _row(mixtures, level, VAR_X, first), _row(mixtures, level, VAR_Y, first)
            cov = _row(mixtures, level, COV_XY, first)
            determinant = var_x * var_y - cov * cov
            peak = _row(mixtures, level, AREA, first) / (simd.sqrt(determinant) * (2 * math.pi))
            factor, at = (-0.5 / LN2) / determinant, 4 * (level * n_components + first)
            simd.store(terms, at, peak)
            simd.store(terms, at + LANES, var_y * factor)
            simd.store(terms, at + 2 * LANES, cov * factor * -2)
            simd.store(terms, at + 3 * LANES, var_x * factor)

    cos, sin, result = math.cos(angle), math.sin(angle), 0.0
    for start in range(0, samples.shape[1], LANES):
        for sample in range(start, start + LANES):
            x = samples[X, sample] - tx
            y = samples[Y, sample] - ty
            level = int(samples[LEVEL, sample])
            density = simd.full(0, np.float32, LANES)
            for first in range(0, n_components, LANES):
                at = 4 * (level * n_components + first)
                u = (cos * x - sin * y) - _row(mixtures, level, MEAN_X, first)
                v = (sin * x + cos * y) - _row(mixtures, level, MEAN_Y, first)
                mixed = simd.load(terms, at + LANES, LANES) * u
                mixed += simd.load(terms, at + 2 * LANES, LANES) * v
                exponent = mixed * u + simd.load(terms, at + 3 * LANES, LANES) * v * v
                density += simd.load(terms, at, LANES) * exp2(simd.maximum(exponent, NEGLIGIBLE))
            densities[sample - start] = simd.total(density)
        result += _sum_of_logs(densities, OUTLIER, samples, start)
    return result


@subroutine
def _project(mixtures: np.ndarray, axis: int, angle: float, terms: np.ndarray) -> None:
    """Each component's marginal along an axis: its peak, its mean and its exponent's factor."""
    (n_levels, _, n_components), cos, sin = mixtures.shape, math.cos(angle), math.sin(angle)
    a, b = (cos, sin) if axis == X else (-sin, cos)
    for level in range(n_levels):
        for first in range(0, n_components, LANES):
            mean = _row(mixtures, level, MEAN_X, first) * a
            mean += _row(mixtures, level, MEAN_Y, first) * b
            variance = _row(mixtures, level, VAR_X, first) * (a * a)
            variance += _row(mixtures, level, COV_XY, first) * (2 * a * b)
            variance += _row(mixtures, level, VAR_Y, first) * (b * b)
            peak = _row(mixtures, level, AREA, first) / simd.sqrt(variance * (2 * math.pi))
            at = 3 * (level * n_components + first)
            simd.store(terms, at, peak)
            simd.store(terms, at + LANES, mean)
            simd.store(terms, at + 2 * LANES, (-0.5 / LN2) / variance)


@inline
def _marginal(terms: np.ndarray, n_components: int, level: int, coordinate: float) -> float:
    density = simd.full(0, np.float32, LANES)
    for first in range(0, n_components, LANES):
        at = 3 * (level * n_components + first)
        gap = coordinate - simd.load(terms, at + LANES, LANES)
        exponent = gap * gap * simd.load(terms, at + 2 * LANES, LANES)
        density += simd.load(terms, at, LANES) * exp2(simd.maximum(exponent, NEGLIGIBLE))
    return simd.total(density)


@subroutine
def tabulate_marginal(
    mixtures: np.ndarray, angle: float, radius: float, span: float, table: np.ndarray
) -> None:
    """Fill (levels, whole vectors) with the log density of y, from -radius to radius."""
    terms, (n_levels, size) = simd.scratch(_TABLE, np.float32), table.shape
    _project(mixtures, np.intp(Y), angle, terms)
    for level in range(n_levels):
        for entry in range(size):
            y = (2 * entry / (size - 1) - 1) * radius
            table[level, entry] = _marginal(terms, mixtures.shape[2], level, y)
    for at in range(0, table.size, LANES):
        simd.store(table, at, log2(simd.load(table, at, LANES) + OUTLIER * span) * LN2)


@kernel
def marginal_log_likelihood(
    mixtures: np.ndarray, samples: np.ndarray, axis: int, angle: float, shift: float, span: float
) -> float:
    """The log density of one coordinate (`X` or `Y`) of the samples, at that axis's translation.

    The other coordinate is integrated out; outliers cover `span` pixels of it.
    """
    terms, densities = simd.scratch(_TABLE, np.float32), simd.scratch(LANES, np.float32)
    _project(mixtures, axis, angle, terms)
    result = 0.0
    for start in range(0, samples.shape[1], LANES):
        for sample in range(start, start + LANES):
            level, coordinate = int(samples[LEVEL, sample]), samples[axis, sample] - shift
            densities[sample - start] = _marginal(terms, mixtures.shape[2], level, coordinate)
        result += _sum_of_logs(densities, OUTLIER * span, samples, start)
    return result
