import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec.estimation import least_squares
from fastrec.estimation.eigen import diagonalise
from fastrec.estimation.peaks import parabola_peak
from fastrec.estimation.posterior import label_posterior


@numba.njit
def solved(rows, systems, information):
    n, system = len(rows) - 1, systems[0]
    least_squares.clear(system, n)
    least_squares.add_products(rows, rows.shape[1], n, rows.shape[1], system)
    least_squares.factor(system, n)
    least_squares.solve(system, n, n)
    least_squares.marginal_information(system, n // 2, n - n // 2, 1.0, information)


@given(st.integers(1, least_squares.MAX_UNKNOWNS), st.integers(2, 9))
def test_least_squares_agree_with_numpy(n, n_vectors):
    rows = np.random.default_rng(n_vectors).normal(size=(n + 1, 16 * n_vectors))
    systems, information = np.ones(1, least_squares.SYSTEM), np.empty((n - n // 2,) * 2)
    solved(rows.astype(np.float32), systems, information)
    expected = np.linalg.lstsq(rows[:-1].T, rows[-1])[0]
    np.testing.assert_allclose(systems["solution"][0, :n], expected, atol=1e-4)
    covariance = np.linalg.inv(rows[:-1] @ rows[:-1].T)[n // 2 :, n // 2 :]
    np.testing.assert_allclose(information, np.linalg.inv(covariance), atol=1e-3)


@given(st.floats(-0.5, 0.5))
def test_a_parabola_s_peak_is_recovered(at):
    assert parabola_peak(*(7 - 3 * (np.arange(-1, 2) - at) ** 2)) == pytest.approx(at, abs=1e-6)


def test_a_label_is_as_likely_as_its_likeliest_view():
    log_odds, labels = 1000 + np.log([1, 3, 3, 1]), np.array([0, 0, 0, 2])
    np.testing.assert_allclose(label_posterior(log_odds, labels, 3), [0.75, 0, 0.25])


@given(st.integers(0, 999), st.integers(1, 8))
def test_jacobi_agrees_with_lapack(seed, size):
    rows = np.random.default_rng(seed).normal(size=(size, size))
    symmetric, axes = rows + rows.T, np.empty((size, size))
    diagonalise(diagonal := symmetric.copy(), axes)
    np.testing.assert_allclose(
        np.sort(diagonal.diagonal()), np.linalg.eigvalsh(symmetric), atol=1e-9
    )
    np.testing.assert_allclose(axes.T * diagonal.diagonal() @ axes, symmetric, atol=1e-7)
