import itertools

import numpy as np
import pytest

from fastrec.hmm import GaussianHMM
from tests.hmm.models import oracle, random_model


def test_inference_agrees_with_hmmlearn():
    model, lengths = random_model(4, 3), [150, 1, 49]
    frames, _ = model.sample(200, 0)
    twin = oracle(model)
    np.testing.assert_allclose(model.score(frames, lengths), twin.score(frames, lengths))
    np.testing.assert_allclose(model.bic(frames), twin.bic(frames))
    np.testing.assert_allclose(
        model.predict_proba(frames, lengths), twin.predict_proba(frames, lengths), atol=1e-9
    )
    np.testing.assert_allclose(
        model.get_stationary_distribution(), twin.get_stationary_distribution()
    )
    assert (model.predict(frames, lengths) == twin.predict(frames, lengths)).all()


def test_fit_recovers_the_generating_model():
    truth = random_model(3, 2, seed=4)
    model = GaussianHMM(3, "full").fit(truth.sample(6000, 0)[0])
    order = [np.linalg.norm(model.means_ - mean, axis=1).argmin() for mean in truth.means_]
    np.testing.assert_allclose(model.means_[order], truth.means_, atol=0.2)
    np.testing.assert_allclose(model.transmat_[np.ix_(order, order)], truth.transmat_, atol=0.05)


def test_baum_welch_never_lowers_the_likelihood():
    frames, _ = random_model(4, 2).sample(300, 0)
    scores = [GaussianHMM(3, n_iter=n, tol=-np.inf).fit(frames).score(frames) for n in range(12)]
    assert np.diff(scores).min() > -1e-4 and scores[-1] > scores[0]


def test_a_forbidden_move_survives_training(rng):
    model = GaussianHMM(2, "diag", init_params="mc")
    model.startprob_, model.transmat_ = [1, 0], [[0.5, 0.5], [0, 1]]
    model.fit(np.repeat([[0, 0], [9, 9]], 50, axis=0) + rng.normal(size=(100, 2)))
    assert model.transmat_[1, 0] == model.startprob_[1] == model.covars_[0, 0, 1] == 0


def test_sequences_of_one_frame_leave_valid_transitions(rng):
    model = GaussianHMM(3).fit(rng.normal(size=(30, 2)), [1] * 30)
    np.testing.assert_allclose(model.transmat_.sum(axis=1), 1)


def test_reaching_the_iteration_cap_is_not_convergence():
    frames, _ = random_model(4, 2).sample(300, 0)
    capped, free = (GaussianHMM(4, n_iter=n).fit(frames) for n in (1, 500))
    assert (capped.converged_, capped.n_iter_) == (False, 1)
    assert free.converged_ and free.n_iter_ < 500


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("transmat_", np.ones((2, 2)), "sum to 1"),
        ("covars_", np.ones((2, 2, 2)), "positive definite"),
        ("startprob_", [1], "shape"),
        ("means_", np.full((2, 2), np.nan), "NaN"),
    ],
)
def test_bad_parameters_are_named(name, value, cause):
    model = random_model(2, 2)
    setattr(model, name, value)
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        model.score(np.zeros((3, 2)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(([[np.nan, 0]],), "NaN"), (([[0, 0, 0]],), "expected 2"), (([[0, 0]], [2]), "lengths")],
)
def test_bad_observations_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        random_model(2, 2).score(*arguments)


@pytest.mark.parametrize("outlier", [0, 40, 1e4])
def test_a_left_to_right_model_is_exact_when_an_early_state_wins_late(rng, outlier):
    model = GaussianHMM(5)
    model.startprob_, model.means_ = np.eye(5)[0], 9.0 * np.arange(5)[:, None]
    model.transmat_, model.covars_ = (np.eye(5) + np.eye(5, k=1)) / 2, np.ones((5, 1))
    model.transmat_[-1, -1] = 1
    frames = rng.normal(np.repeat([0, 9, 18, 36, 0], [20, 20, 20, 20, 300]))[:, None]
    frames[5] += outlier
    twin = oracle(model)
    np.testing.assert_allclose(model.score(frames), twin.score(frames), rtol=1e-12)
    np.testing.assert_allclose(model.predict_proba(frames), twin.predict_proba(frames), atol=1e-6)
    assert (model.predict(frames) == twin.predict(frames)).all()


def test_an_outlier_costs_the_later_frames_no_precision():
    model = random_model(4, 2)
    frames, _ = model.sample(100, 0)
    near, far = frames.copy(), frames.copy()
    near[3], far[3] = 1e4, 1e60
    np.testing.assert_allclose(model.predict_proba(far), model.predict_proba(near), atol=1e-12)
    assert (model.predict(far) == model.predict(near)).all()


def test_many_sequences_on_many_threads_score_as_each_alone():
    model, lengths = random_model(9, 3), [700] * 20 + [1, 2]
    frames, _ = model.sample(sum(lengths), 0)
    parts = np.split(frames, np.cumsum(lengths)[:-1])
    total, posteriors = model.score_samples(frames, lengths)
    np.testing.assert_allclose(total, sum(map(model.score, parts)))
    np.testing.assert_array_equal(posteriors, np.vstack([model.predict_proba(x) for x in parts]))


def test_a_parameter_edited_in_place_takes_effect():
    model, frames = random_model(3, 2), np.ones((5, 2))
    model.score(frames)
    model.means_[1] = 1
    model.covars_[1] *= 0.1
    np.testing.assert_allclose(model.score(frames), oracle(model).score(frames))


def test_covariances_are_learnt_about_fixed_means(rng):
    model, frames = GaussianHMM(1, "full", params="c", init_params="stc"), rng.normal(size=(99, 2))
    model.means_ = np.array([[3.0, -1.0]])
    gaps = frames - model.means_
    np.testing.assert_allclose(model.fit(frames).covars_[0], gaps.T @ gaps / 99, rtol=1e-5)


def test_narrow_states_far_apart_keep_their_variance(rng):
    frames = np.repeat([0, 1000], 500) + rng.normal(0, 0.1, 1000)
    np.testing.assert_allclose(GaussianHMM(2).fit(frames).covars_, 0.01, rtol=0.15)


def test_given_means_number_the_states_of_the_first_transitions():
    model = GaussianHMM(3, init_params="stc", n_iter=0)
    for order in itertools.permutations(range(3)):
        model.means_ = 10.0 * np.array(order)[:, None]
        following = model.fit(np.tile([0, 10, 20], 30)).transmat_.argmax(axis=1)
        assert [order[each] for each in following] == [(each + 1) % 3 for each in order]
