import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec.geometry import motion
from fastrec.geometry.viewpoints import WIDEST_GAP, Sighting, between
from fastrec.jit import simd


@numba.njit
def moved(matrix, change):
    motion.move(matrix, change, 1.0)


@numba.njit
def slopes(rows, values):
    u, v = simd.load(values, 0, 16), simd.load(values, 16, 16)
    motion.store_slopes(rows, 16, 8, u, v, simd.load(values, 32, 16), simd.load(values, 48, 16))


@given(st.integers(0, 7), st.integers(0, 99))
def test_each_slope_is_the_derivative_of_its_move(parameter, seed):
    u, v, gx, gy = values = np.random.default_rng(seed).normal(size=(4, 16)).astype(np.float32)
    slopes(rows := np.empty((8, 16), np.float32), values)
    moved(matrix := np.eye(3), 1e-7 * np.eye(8)[parameter])
    x, y, w = matrix @ [u, v, np.ones(16)]
    np.testing.assert_allclose(
        rows[parameter], (gx * (x / w - u) + gy * (y / w - v)) / 1e-7, atol=1e-4
    )


@given(st.integers(0, 99))
def test_moves_compose_in_the_object_s_frame_and_keep_a_rigid_matrix_rigid(seed):
    first, second = np.random.default_rng(seed).normal(0, 0.1, (2, 8))
    a, b, both, rigid = np.tile(np.eye(3), (4, 1, 1))
    for matrix, change in (a, first), (b, second), (both, first), (both, second):
        moved(matrix, change)
    np.testing.assert_allclose(both, a @ b / (a @ b)[2, 2])
    moved(rigid, 9 * first * (np.arange(8) < motion.Motion.RIGID))
    assert abs(motion.turn_of(rigid)) == pytest.approx(1, abs=1e-12)


def test_a_viewpoint_lies_nearer_to_the_view_that_fits_better():
    assert between(Sighting(350, 0.1), Sighting(10, 0.3)) == pytest.approx((355, 0.25))
    assert between(Sighting(10, 0.3), Sighting(350, 0.3)) == pytest.approx((0, 0.5))
    assert between(Sighting(10, -0.01), Sighting(20, 0.3)) == (10, 0)
    assert between(Sighting(10, 0.1), Sighting(11 + WIDEST_GAP, 0.1)) == (10, 0)
