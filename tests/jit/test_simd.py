import numba
import numpy as np
import pytest

from fastrec.jit import maths, simd


def lanewise(function, values):
    @numba.njit
    def run(values, results):
        for at in range(0, len(values), 16):
            simd.store(results, at, function(simd.load(values, at, 16)))

    values = values.astype(np.float32)
    results = np.empty_like(values)
    run(values, results)
    return values.astype(float), results


def test_exp2_keeps_its_error_bound():
    x, y = lanewise(maths.exp2, np.linspace(-125, 127, 160_000))
    np.testing.assert_allclose(y, 2**x, rtol=4e-6)


def test_log2_keeps_its_error_bound():
    x, y = lanewise(maths.log2, 2 ** np.linspace(-120, 120, 160_000))
    np.testing.assert_allclose(y, np.log2(x), atol=1e-6, rtol=1e-7)


def test_clip_turns_nan_into_the_lower_limit():
    clip = numba.njit(lambda x: maths.clip(x, 0.0, 5.0))
    _, y = lanewise(clip, np.resize([np.nan, -np.inf, np.inf, 3], 16))
    assert y[:4].tolist() == [0, 0, 5, 3]


def test_reductions_and_gathers_match_numpy(rng):
    @numba.njit
    def run(values, indices):
        picked = simd.gather(values, simd.load(indices, 0, 16), np.float32)
        return simd.total(picked), simd.largest(picked), simd.total(simd.take(picked, 1, 16, 2))

    values, indices = rng.random(99, np.float32), rng.integers(99, size=16, dtype=np.int32)
    picked = values[indices]
    np.testing.assert_allclose(
        run(values, indices), (picked.sum(), picked.max(), picked[1::2].sum()), rtol=1e-6
    )


def test_four_totals_and_the_first_lane_match_numpy(rng):
    @numba.njit
    def run(rows, sums, least):
        a, b = simd.load(rows, 0, 16), simd.load(rows, 16, 16)
        simd.store(sums, 0, simd.totals(a, b, simd.load(rows, 32, 16), simd.load(rows, 48, 16)))
        return simd.first_lane(a > least)

    rows, sums = rng.random((4, 16), np.float32), np.empty(4, np.float32)
    assert run(rows, sums, 0.9) == (rows[0] > 0.9).argmax() > 0 and run(rows, sums, 1.0) == 16
    np.testing.assert_allclose(sums, rows.sum(axis=1), rtol=1e-6)


@pytest.mark.parametrize("at", [-1, 5])
def test_bounds_checks_cover_vectors(at):
    run = numba.njit(boundscheck=True)(lambda values, at: simd.total(simd.load(values, at, 16)))
    assert run(np.ones(20), 4) == 16
    with pytest.raises(IndexError):
        run(np.ones(20), at)
