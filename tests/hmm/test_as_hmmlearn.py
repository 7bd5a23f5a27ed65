"""The same code, run with hmmlearn's `GaussianHMM` and with ours."""

import inspect
import pickle

import numpy as np
import pytest
from hmmlearn import base
from hmmlearn import hmm as theirs
from sklearn.base import clone

from fastrec import hmm as ours
from tests.hmm.models import random_model

_TRUTH = random_model(3, 2, seed=4)
_COVARS = {
    "spherical": [1.0, 2.0, 3.0],
    "diag": [[1.0, 2.0], [3.0, 1.0], [2.0, 2.0]],
    "tied": _TRUTH.covars_[0],
    "full": _TRUTH.covars_,
}
_PRIORS = {
    "startprob_prior": 3.0,
    "transmat_prior": 1 + 5 * np.eye(3),
    "means_prior": 1.0,
    "means_weight": 4.0,
    "covars_prior": 0.5,
    "covars_weight": 9,
}


def given_model(library, kind, **options):
    model = library.GaussianHMM(3, kind, init_params="", **options)
    model.startprob_, model.transmat_ = _TRUTH.startprob_.copy(), _TRUTH.transmat_.copy()
    model.means_, model.covars_ = _TRUTH.means_ + 1, np.array(_COVARS[kind])
    return model


def test_the_options_are_the_same_and_in_the_same_order():
    assert list(inspect.signature(ours.GaussianHMM).parameters) == list(
        inspect.signature(theirs.GaussianHMM).parameters
    )
    assert ours.GaussianHMM().covariance_type == theirs.GaussianHMM().covariance_type


@pytest.mark.parametrize("kind", _COVARS)
def test_answers_agree(kind):
    frames, lengths = _TRUTH.sample(200, 0)[0], [120, 80]
    model, twin = (given_model(library, kind) for library in (ours, theirs))
    for call in (
        lambda m: m.score_samples(frames, lengths),
        lambda m: m.decode(frames, lengths),
        lambda m: m.decode(frames, algorithm="map"),
        lambda m: (m.aic(frames), m.bic(frames, lengths), m.covars_),
    ):
        for mine, expected in zip(call(model), call(twin), strict=True):
            np.testing.assert_allclose(mine, expected, atol=1e-10)


@pytest.mark.parametrize("kind", _COVARS)
@pytest.mark.parametrize("params", ["stmc", "mc", "tm"])
@pytest.mark.parametrize("priors", [{"covars_prior": 0}, _PRIORS])
def test_training_agrees(kind, params, priors):
    frames, lengths = _TRUTH.sample(300, 0)[0], [120, 80, 100]
    options = {"params": params, "n_iter": 30, "tol": 0.05, **priors}
    model, twin = (
        given_model(each, kind, **options).fit(frames, lengths) for each in (ours, theirs)
    )
    np.testing.assert_allclose(model.monitor_.history, twin.monitor_.history, rtol=1e-5)
    assert (model.monitor_.iter, model.monitor_.converged) == (twin.monitor_.iter, True)
    for name in "startprob_", "transmat_", "means_":
        np.testing.assert_allclose(getattr(model, name), getattr(twin, name), atol=1e-3)
    np.testing.assert_allclose(model.score(frames), twin.score(frames), rtol=1e-4)


@pytest.mark.parametrize("kind", _COVARS)
def test_what_is_neither_set_nor_named_is_started_afresh(kind):
    model = ours.GaussianHMM(3, kind, params="sc", init_params="")
    model.means_ = _TRUTH.means_
    model.fit(frames := _TRUTH.sample(300, 0)[0])
    np.testing.assert_array_equal(model.means_, _TRUTH.means_)
    before, model.covars_ = model.score(frames), model.covars_
    assert model.score(frames) == before == pickle.loads(pickle.dumps(model)).score(frames)
    assert model.covars_.shape == (3, 2, 2) and model.n_features == 2


def test_a_shape_of_another_type_is_named():
    model = given_model(ours, "diag")
    for covars, cause in (np.ones(3), r"shape \(3, 2\)"), (_COVARS["full"], "'full'"):
        model.covars_ = covars
        with pytest.raises(ValueError, match=cause):
            model.score(np.zeros((4, 2)))


def test_samples_follow_the_random_state():
    def drawn(own, **options):
        return given_model(ours, "tied", random_state=own).sample(9, **options)[0].tolist()

    assert drawn(1) == drawn(1) == drawn(2, random_state=1) != drawn(2)
    assert drawn(np.random.RandomState(1)) == drawn(np.random.RandomState(1))
    assert drawn(None) != drawn(None)
    assert _TRUTH.sample(5, 0, currstate=2)[1][0] == 2


@pytest.mark.parametrize("monitor", [ours.ConvergenceMonitor, base.ConvergenceMonitor])
def test_a_clone_fits_alike_and_a_monitor_of_ones_own_stops_it(monitor):
    class Impatient(monitor):
        converged = property(lambda self: self.iter == 2)

    frames = _TRUTH.sample(300, 0)[0]
    model = ours.GaussianHMM(4, tol=0, random_state=3).fit(frames)
    assert clone(model).fit(frames).score(frames) == model.score(frames)
    model.monitor_ = Impatient(model.tol, model.n_iter, False)
    assert model.fit(frames).n_iter_ == 2
