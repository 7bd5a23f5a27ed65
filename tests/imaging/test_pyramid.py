import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.interpolate import CubicHermiteSpline

from fastrec.imaging.interpolation import bilinear, interpolate
from fastrec.imaging.noise import noise_level
from fastrec.imaging.pyramid import WHITE, Pyramid
from fastrec.imaging.reading import frozen
from fastrec.jit import simd

sides, dtypes = st.integers(1, 70), st.sampled_from([np.uint8, np.float32])


def random_pyramid(height, width, dtype):
    grey = np.random.default_rng(height).integers(0, 256, (height, width)).astype(dtype)
    return grey.astype(float), Pyramid(grey, (0, 255))


@given(
    sides,
    sides | st.integers(120, 400),
    dtypes,
    st.sampled_from([(2, [1, 3, 3, 1]), (3, [1, 2, 3, 2, 1])]),
)
def test_shrinking_agrees_with_a_plain_filter(height, width, dtype, how):
    (expected, pyramid), (step, taps) = random_pyramid(height, width, dtype), how
    for _ in range(2):
        rows = np.arange(0, len(expected), step)[:, None] + np.arange(-1, step + 1)
        expected = np.average(expected[rows.clip(0, len(expected) - 1)], 1, taps).T
    np.testing.assert_allclose(255 * pyramid.values(step), expected, atol=0.01)


@numba.njit
def interpolated(plane, points):
    grey, inside = interpolate(plane, simd.load(points, 0, 16), simd.load(points, 16, 16))
    simd.store(points, 0, grey)
    simd.store(points, 16, inside)


@numba.njit
def linearly(plane, points):
    simd.store(points, 0, bilinear(plane, simd.load(points, 0, 16), simd.load(points, 16, 16))[0])


@given(st.integers(4, 30), st.integers(4, 30), dtypes)
def test_bilinear_interpolation_agrees_with_scipy(height, width, dtype):
    grey, pyramid = random_pyramid(height, width, dtype)
    wanted = np.random.default_rng(width).uniform(-3, [width + 2, height + 2], (16, 2))
    linearly(pyramid.plane(1), found := wanted.T.astype(np.float32, order="C"))
    expected = ndimage.map_coordinates(grey, wanted.T[::-1], order=1, mode="nearest")
    np.testing.assert_allclose(255 * found[0] / WHITE, expected, atol=0.01)


@given(st.integers(4, 30), st.integers(4, 30), dtypes)
def test_interpolation_agrees_with_catmull_rom_splines(height, width, dtype):
    def spline(values, at):
        knots = np.arange(len(values))
        return CubicHermiteSpline(knots, values, np.gradient(values, axis=0))(at)

    grey, pyramid = random_pyramid(height, width, dtype)
    wanted = np.random.default_rng(width).uniform(-1, [width, height], (16, 2)).astype(np.float32)
    inner = wanted.clip(1, [width - 2, height - 2])
    interpolated(pyramid.plane(1), found := wanted.T.copy())
    expected = [spline(spline(grey, y), x) for x, y in inner]
    np.testing.assert_allclose(255 * found[0] / WHITE, expected, atol=0.01)
    assert (found[1] == (np.abs(inner - wanted).sum(axis=1) < 0.01)).all()


def test_noise_is_told_from_shading(rng):
    grey = ndimage.zoom(rng.uniform(0, 255, (6, 6)), 50) + rng.normal(0, 3, (300, 300))
    assert noise_level(frozen(grey.astype(np.float32))) == pytest.approx(3, rel=0.12)
