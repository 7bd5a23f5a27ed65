import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastrec.geometry.uncertainty import standard_errors


@given(st.integers(0, 999), st.integers(3, 4))
def test_errors_agree_with_the_inverse_of_the_information(seed, n_free):
    rows = np.random.default_rng(seed).normal(size=(9, n_free)) * [20, 3, 900, 500][:n_free]
    # A quarter turn takes (u, v) to (v, -u); the pose lies at (7, -4) from the anchor.
    lever = np.array([[0, 1, -4, 7], [-1, 0, -7, -4], [0, 0, 180 / np.pi, 0]])[:, :n_free]
    expected = np.sqrt(np.diag(lever @ np.linalg.inv(rows.T @ rows) @ lever.T))
    found = standard_errors(rows.T @ rows, 0.0, 50.0, -1j, 7 - 4j)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
