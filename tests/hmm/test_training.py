"""Faults that users meet in other HMM libraries, for the single model and the bank alike."""

import numpy as np
import pytest

from fastrec.hmm import GaussianHMM, HMMBank, training
from fastrec.hmm.parameters import Parameters
from tests.hmm.models import random_model


@pytest.fixture(params=["single", "bank"])
def fit(request):
    if request.param == "single":
        return lambda frames, n, **options: GaussianHMM(n, "full", **options).fit(frames)
    return lambda frames, n, **options: HMMBank.fit([frames], n, **options)[0]


def test_a_final_outlier_leaves_no_row_at_zero(fit, rng):
    frames = np.vstack([rng.normal(size=(200, 2)), [500, 500]])
    np.testing.assert_allclose(fit(frames, 3).transmat_.sum(axis=1), 1)


@pytest.mark.parametrize("frames", [[[1.0, 2.0]], [[0, 1], [5, 1]] * 20, np.zeros((30, 3))])
def test_empty_states_stay_finite(fit, frames):
    assert np.isfinite(fit(frames, 5).score(frames))


def test_the_variance_floor_holds_after_updates(fit, rng):
    frames = np.vstack([np.zeros((100, 2)), rng.normal(50, 9, (100, 2))])
    assert np.linalg.eigvalsh(fit(frames, 3, min_covar=4).covars_).min() >= 4 - 1e-6


@pytest.mark.parametrize(("gain", "offset"), [(0.001, 0), (1, 1e9), (1e6, -3)])
def test_unit_and_origin_do_not_change_the_fit(fit, gain, offset):
    frames, _ = random_model(3, 2).sample(400, 0)
    plain, moved = (fit(x, 3, n_iter=15, tol=-np.inf) for x in (frames, frames * gain + offset))
    np.testing.assert_allclose((moved.means_ - offset) / gain, plain.means_, atol=1e-3)
    np.testing.assert_allclose(moved.covars_ / gain**2, plain.covars_, atol=1e-3)


def test_pruning_drops_the_state_that_is_rarest_in_the_long_run():
    model = (
        random_model(3, 1)
        .parameters()
        ._replace(
            startprob=np.array([0.05, 0.9, 0.05]),
            transmat=np.array([[0.6, 0.01, 0.39], [0.4, 0.2, 0.4], [0.39, 0.01, 0.6]]),
        )
    )
    pruned = training.without_rarest_state(Parameters.stack([model])).pick(0)
    np.testing.assert_array_equal(pruned.means, model.means[[0, 2]])
    np.testing.assert_allclose(pruned.transmat.sum(axis=1), 1)


def test_bic_finds_the_true_number_of_states(rng):
    states = [np.repeat(rng.integers(n, size=300), 5) for n in (2, 3, 4)]
    sequences = [9 * np.eye(4)[each] + rng.normal(size=(1500, 4)) for each in states]
    bank = HMMBank.fit(sequences, n_components=8, min_components=1)
    assert [model.n_components for model in bank] == [2, 3, 4]


@pytest.mark.parametrize("outliers", [[1e6], [1e6, -1e7, 1e12], [1e6] * 15])
def test_far_outliers_leave_the_variance_of_other_states_alone(fit, rng, outliers):
    frames = 10.0 * np.repeat(rng.integers(3, size=30), 10)[:, None] + rng.normal(size=(300, 2))
    frames[rng.choice(300, len(outliers), replace=False)] = np.array(outliers)[:, None]
    model = fit(frames, 3 + len(set(outliers)))
    usual = np.abs(model.means_).max(axis=1) < 100
    variances = np.diagonal(model.covars_[usual], axis1=1, axis2=2)
    assert usual.sum() >= 3 and np.median(variances) == pytest.approx(1, abs=0.3)
    assert variances.max() < 2
