"""Seeded k-means, which starts both the spatial mixtures and the hidden Markov models.

The libraries' versions would slow the training of an HMM bank; bench/ has the comparison.
"""

import numpy as np

from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES


def k_means(points: np.ndarray, n_clusters: int, seed: int = 0, n_iter: int = 10) -> np.ndarray:
    """The cluster of each of the (n, d) `points`, from a k-means++ start. Some may stay empty."""
    n_points, n_dims = points.shape
    columns = np.zeros((n_dims, simd.padded(n_points)), np.float32)
    columns[:, :n_points] = (points - points.mean(axis=0)).T
    clusters = np.zeros(columns.shape[1], np.int32)
    distances = np.empty(columns.shape[1], np.float32)
    draws = np.random.default_rng(seed).random(n_clusters)
    sums = np.empty((n_clusters, n_dims + 1))
    _k_means(columns, n_points, draws, n_iter, sums, distances, clusters)
    return clusters[:n_points]


@kernel
def _k_means(
    columns: np.ndarray,
    n_points: int,
    draws: np.ndarray,
    n_iter: int,
    sums: np.ndarray,
    distances: np.ndarray,
    clusters: np.ndarray,
) -> None:
    n_dims, stride = columns.shape
    for sweep in range(n_iter + 1):
        distances[:] = 1e30
        for cluster in range(len(draws)):
            if sweep == 0:
                remaining = draws[cluster] * distances[:n_points].sum()
                chosen = 0
                while chosen < n_points - 1 and remaining >= distances[chosen]:
                    remaining -= distances[chosen]
                    chosen += 1
                for dim in range(n_dims):
                    sums[cluster, dim] = columns[dim, chosen]
                sums[cluster, n_dims] = 1
            count = sums[cluster, n_dims]
            for at in range(0, n_points if count else 0, LANES):
                squared = simd.full(0, np.float32, LANES)
                for dim in range(n_dims):
                    gap = simd.load(columns, dim * stride + at, LANES) - sums[cluster, dim] / count
                    squared += gap * gap
                best, owner = simd.load(distances, at, LANES), simd.load(clusters, at, LANES)
                simd.update(clusters, at, simd.where(squared < best, cluster, owner))
                simd.update(distances, at, simd.minimum(squared, best))
        sums[:] = 0
        for point in range(n_points):
            sums[clusters[point], n_dims] += 1
            for dim in range(n_dims):
                sums[clusters[point], dim] += columns[dim, point]
