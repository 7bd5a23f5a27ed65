"""Section 4: the structure of a level's mixture by k-means, and its parameters by EM."""

import numpy as np

from fastrec.estimation.kmeans import k_means

AREA, MEAN_X, MEAN_Y, VAR_X, COV_XY, VAR_Y = range(6)  # the rows of a mixture

_MAX_POINTS = 50_000
_MAX_ITERATIONS = 50
_SMALL_CLUSTER = 0.25  # of the average size
_MIN_VARIANCE = 1.0  # square pixels


def fit_mixture(points: np.ndarray, n_components: int) -> np.ndarray:
    """A (6, n) mixture for complex points, whose `AREA` row holds weights that sum to one."""
    if len(points) > _MAX_POINTS:
        points = np.random.default_rng(0).choice(points, _MAX_POINTS, replace=False)
    x, y = points.real, points.imag
    monomials = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    clusters = merged_clusters(points, n_components)
    shares = np.eye(clusters.max() + 1)[:, clusters]
    previous = -np.inf
    for _ in range(_MAX_ITERATIONS):
        mixture = _from_moments(monomials @ shares.T / len(points))
        shares = _coefficients(mixture).T @ monomials
        peak = shares.max(axis=0)
        shares = np.exp(np.maximum(shares - peak, -60))
        density = shares.sum(axis=0)
        shares /= density
        likelihood = np.mean(peak + np.log(density))
        if likelihood - previous < 5e-4:
            break
        previous = likelihood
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


def _coefficients(mixture: np.ndarray) -> np.ndarray:
    """Each weighted log density as a combination of 1, x, y, xx, xy and yy."""
    weight, x, y, var_x, cov, var_y = mixture
    determinant = var_x * var_y - cov * cov
    a, b, c = var_y / determinant, -cov / determinant, var_x / determinant
    pull_x, pull_y = a * x + b * y, b * x + c * y
    constant = np.log(weight / (2 * np.pi * np.sqrt(determinant))) - (x * pull_x + y * pull_y) / 2
    return np.stack([constant, pull_x, pull_y, -a / 2, -b, -c / 2])
