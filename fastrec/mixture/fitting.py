"""Section 4: the structure of a level's mixture by k-means, and its parameters by EM."""

import math

import numpy as np

from fastrec.estimation.kmeans import k_means
from fastrec.jit import inline, kernel, simd
from fastrec.jit.maths import LN2, exp2, log2
from fastrec.jit.simd import LANES, Vector, padded

AREA, MEAN_X, MEAN_Y, VAR_X, COV_XY, VAR_Y = range(6)  # the rows of a mixture

MAX_COMPONENTS = 128
_ROOM = MAX_COMPONENTS * LANES
_LEAST_GAIN = 5e-4  # nats a point
NEGLIGIBLE = -60  # an exponent of two
_MAX_POINTS = 50_000
_MAX_ITERATIONS = 50
_SMALL_CLUSTER = 0.25  # of the average size
_MIN_VARIANCE = 1.0  # square pixels


def fit_mixture(points: np.ndarray, n_components: int) -> np.ndarray:
    """A (6, n) mixture for complex points, whose `AREA` row holds weights that sum to one."""
    if len(points) > _MAX_POINTS:
        points = np.random.default_rng(0).choice(points, _MAX_POINTS, replace=False)
    clusters, x, y = merged_clusters(points, n_components), points.real, points.imag
    monomials = np.ones_like(x), x, y, x * x, x * y, y * y
    mixture = _from_moments(np.array([np.bincount(clusters, e) for e in monomials]) / len(points))
    columns, previous = np.zeros((3, padded(len(points))), np.float32), -np.inf
    columns[:, : len(points)] = x, y, monomials[0] / len(points)
    for _ in range(_MAX_ITERATIONS):
        moments = np.zeros((mixture.shape[1], len(mixture), LANES), np.float32)
        likelihood = _expect(mixture, columns, moments)
        if likelihood - previous < _LEAST_GAIN:
            break
        means, previous = mixture[[MEAN_X, MEAN_Y]], likelihood
        mixture = _from_moments(moments.sum(axis=2, dtype=float).T)
        mixture[[MEAN_X, MEAN_Y]] += means
    return mixture


def merged_clusters(points: np.ndarray, n_clusters: int) -> np.ndarray:
    """k-means clusters, numbered from zero, after each small one has joined the nearest."""
    clusters = k_means(np.column_stack([points.real, points.imag]), n_clusters)
    while True:
        _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        smallest = sizes.argmin()
        if len(sizes) == 1 or sizes[smallest] >= max(_SMALL_CLUSTER * len(points) / n_clusters, 6):
            return clusters
        sums = np.bincount(clusters, points.real) + 1j * np.bincount(clusters, points.imag)
        distances = np.abs(sums / sizes - sums[smallest] / sizes[smallest])
        distances[smallest] = np.inf
        clusters[clusters == smallest] = distances.argmin()


def _from_moments(moments: np.ndarray) -> np.ndarray:
    x, y, xx, xy, yy = moments[1:] / moments[0]
    spreads = xx - x * x + _MIN_VARIANCE, xy - x * y, yy - y * y + _MIN_VARIANCE
    return np.stack([moments[0], x, y, *spreads])


@inline
def _gaps(mixture: np.ndarray, number: int, columns: np.ndarray, at: int) -> tuple[Vector, Vector]:
    x, y = simd.load(columns[0], at, LANES), simd.load(columns[1], at, LANES)
    return x - mixture[MEAN_X, number], y - mixture[MEAN_Y, number]


@kernel
def _expect(mixture: np.ndarray, columns: np.ndarray, moments: np.ndarray) -> float:
    """The E step over rows of x, y and weight, with points in the lanes.

    It adds each component's moments about its mean, and returns the mean log-likelihood.
    """
    count, likelihood = mixture.shape[1], 0.0
    log_peaks, shares = simd.scratch(MAX_COMPONENTS, np.float64), simd.scratch(_ROOM, np.float32)
    factors = simd.scratch(MAX_COMPONENTS, np.float64)
    for n in range(count):
        determinant = mixture[VAR_X, n] * mixture[VAR_Y, n] - mixture[COV_XY, n] ** 2
        log_peaks[n] = math.log2(mixture[AREA, n] / (2 * math.pi * math.sqrt(determinant)))
        factors[n] = -0.5 / (LN2 * determinant)
    for at in range(0, columns.shape[1], LANES):
        peak, density = simd.full(-np.inf, np.float32, LANES), simd.zeros()
        for n in range(count):
            x, y = _gaps(mixture, n, columns, at)
            squared = (x * mixture[VAR_Y, n] - y * (2 * mixture[COV_XY, n])) * x
            exponent = (squared + y * y * mixture[VAR_X, n]) * factors[n] + log_peaks[n]
            simd.store(shares, n * LANES, exponent)
            peak = simd.maximum(peak, exponent)
        for n in range(count):
            share = exp2(simd.maximum(simd.load(shares, n * LANES, LANES) - peak, NEGLIGIBLE))
            simd.store(shares, n * LANES, share)
            density += share
        weight = simd.load(columns[2], at, LANES)
        likelihood += simd.total((peak + log2(density)) * weight) * LN2
        weight /= density
        for n in range(count):
            x, y = _gaps(mixture, n, columns, at)
            share, to = simd.load(shares, n * LANES, LANES) * weight, n * len(mixture) * LANES
            for term in share, share * x, share * y, share * x * x, share * x * y, share * y * y:
                simd.store(moments, to, simd.load(moments, to, LANES) + term)
                to += LANES
    return likelihood
