import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastrec.mixture.poses import Pose
from fastrec.mixture.uncertainty import standard_errors


@given(st.integers(0, 999), st.integers(3, 4))
def test_errors_agree_with_the_inverse_of_the_information(seed, n_free):
    rows = np.random.default_rng(seed).normal(size=(9, n_free)) * [20, 3, 900, 500][:n_free]
    lever = np.array([[1, 0, -4], [0, 1, -7], [0, 0, 180 / np.pi]])
    expected = np.sqrt(np.diag(lever @ np.linalg.inv(rows.T @ rows)[:3, :3] @ lever.T))
    found = standard_errors(rows.T @ rows, 0, 50, Pose(17, 6, 0), 10 + 10j)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
