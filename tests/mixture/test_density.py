import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm

from fastrec.jit.simd import padded
from fastrec.mixture import density, fitting, search
from fastrec.mixture.fitting import fit_mixture, merged_clusters
from fastrec.mixture.samples import pack


@given(st.integers(1, 4), st.integers(1, 20), st.integers(1, 40), st.floats(-7, 7))
def test_the_density_and_its_marginals_agree_with_scipy(n_levels, n_components, n_samples, angle):
    rng, shift = np.random.default_rng(n_samples), np.array([3.0, -2.0])
    areas = rng.uniform(20, 200, (n_levels, n_components))
    means, roots = rng.normal(0, 9, (*areas.shape, 2)), rng.normal(0, 3, (*areas.shape, 2, 2))
    covars = roots @ roots.mT + np.eye(2)
    mixtures = np.zeros((n_levels, 6, padded(n_components)), np.float32)
    mixtures[:, [3, 5]] = 1
    rows = [areas, *means.T.mT, covars[..., 0, 0], covars[..., 0, 1], covars[..., 1, 1]]
    mixtures[:, :, :n_components] = np.stack(rows, axis=1)
    points, levels = rng.normal(0, 12, (n_samples, 2)), rng.integers(n_levels, size=n_samples)
    samples = pack(*points.T, levels, 2)

    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    means, covars = means @ turn.T + shift, turn @ covars @ turn.T
    expected = np.zeros(3)
    for point, level in zip(points, levels, strict=True):
        pairs = zip(means[level], covars[level], strict=True)
        full = [multivariate_normal(*each).pdf(point) for each in pairs]
        spreads = np.sqrt(covars[level].diagonal(axis1=1, axis2=2))
        parts = np.column_stack([norm(means[level], spreads).pdf(point), full])
        expected += 2 * np.log(areas[level] @ parts + density.OUTLIER * np.array([9, 9, 1]))
    found = [
        density.marginal_log_likelihood(mixtures, samples, n, angle, shift[n], 9.0) for n in (0, 1)
    ]
    found.append(density.log_likelihood(mixtures, samples, angle, *shift))
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3)


def random_mixture(rng, count):
    means, roots = rng.normal(0, 9, (count, 2)), rng.normal(0, 3, (count, 2, 2))
    covars = roots @ roots.mT + np.eye(2)
    rows = [rng.dirichlet(np.ones(count)), *means.T, *covars.reshape(-1, 4).T[[0, 1, 3]]]
    return np.array(rows), list(map(multivariate_normal, means, covars, strict=True))


@given(st.integers(1, 20), st.integers(2, 40))
def test_the_e_step_agrees_with_scipy(n_components, n_points):
    mixture, gaussians = random_mixture(rng := np.random.default_rng(n_points), n_components)
    points, columns = rng.normal(0, 9, (n_points, 2)), np.zeros((3, padded(n_points)), np.float32)
    columns[:, :n_points] = *points.T, np.full(n_points, 1 / n_points)
    logs = np.log(mixture[0, :, None]) + [each.logpdf(points) for each in gaussians]
    shares, (x, y) = softmax(logs, axis=0), points.T[:, None] - mixture[1:3, :, None]
    expected = [(shares * each).mean(axis=1) for each in (1, x, y, x * x, x * y, y * y)]
    moments = np.zeros((n_components, 6, 16), np.float32)
    likelihood = fitting._expect(mixture, columns, moments)
    assert likelihood == pytest.approx(logsumexp(logs, axis=0).mean(), rel=1e-4)
    np.testing.assert_allclose(moments.sum(axis=2).T, expected, rtol=1e-3, atol=1e-3)


def test_the_table_holds_the_marginal_of_y(rng):
    mixtures = np.array([random_mixture(rng, 16)[0] for _ in range(2)], np.float32)
    tables = np.empty((1, search.N_ANGLES, 2, search.TABLE_SIZE), np.float32)
    search.tabulate(mixtures[None], np.array([20.0]), tables)
    for angle, level, entry in rng.integers(tables.shape[1:], size=(20, 3)):
        sample = pack(0, np.linspace(-20, 20, search.TABLE_SIZE)[entry], np.array([level]), 1)
        expected = density.marginal_log_likelihood(
            mixtures, sample, density.Y, angle * search.ANGLE_STEP, 0.0, search.SPAN * 20
        )
        assert tables[0, angle, level, entry] == pytest.approx(expected, abs=1e-4)


def test_em_recovers_two_correlated_gaussians(rng):
    left = rng.multivariate_normal([-30, 0], [[40, 25], [25, 30]], 6000)
    right = rng.multivariate_normal([20, 10], [[20, -10], [-10, 50]], 3000)
    mixture = fit_mixture(np.vstack([left, right]) @ [1, 1j], 2)
    mixture = mixture[:, mixture[1].argsort()].T
    assert mixture[:, 0] == pytest.approx([2 / 3, 1 / 3], abs=0.01)
    np.testing.assert_allclose(
        mixture[:, 1:], [[-30, 0, 41, 25, 31], [20, 10, 21, -10, 51]], atol=2.5
    )


def test_a_small_cluster_joins_its_nearest_neighbour(rng):
    centres = np.repeat([0, 1000, 1400], [200, 200, 10])
    clusters = merged_clusters(centres + rng.normal(size=410) * 1j, 3)
    assert sorted(np.bincount(clusters)) == [200, 210] and clusters[-1] == clusters[200]
