import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastrec.estimation.kmeans import k_means


@given(st.integers(1, 90), st.integers(1, 5), st.integers(1, 9))
def test_each_point_ends_nearest_to_its_own_centre(n_points, n_dims, n_clusters):
    points = np.random.default_rng(n_points).normal(size=(n_points, n_dims))
    _, clusters = np.unique(k_means(points, n_clusters, n_iter=100), return_inverse=True)
    centres = np.array([points[clusters == n].mean(axis=0) for n in range(clusters.max() + 1)])
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    assert (nearest == clusters).all()


def test_separate_blobs_get_a_cluster_each(rng):
    points = np.repeat(np.eye(3) * 100, 40, axis=0) + rng.normal(size=(120, 3))
    clusters = k_means(points, 3).reshape(3, 40)
    assert (clusters == clusters[:, :1]).all() and len(set(clusters[:, 0])) == 3
