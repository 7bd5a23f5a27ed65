"""One Gaussian HMM, with the names that hmmlearn's users know."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from fastrec.hmm import recursions, training
from fastrec.hmm.parameters import Parameters, checked_frames, checked_parameters

_ATTRIBUTES = {"s": "startprob_", "t": "transmat_", "m": "means_", "c": "covars_"}


class GaussianHMM:
    """A hidden Markov model with one Gaussian a state, computed in log space.

    `n_iter` caps Baum-Welch, which stops earlier once the log-likelihood gains less than `tol`.
    `min_covar` is added to every variance after every update, and is never below a millionth of
    the data's variance. `covariance_type` is "full" or "diag"; `covars_` always holds matrices.
    `init_params` names the parameters that `fit` starts afresh (s, t, m, c); set the others first.

    `transmat_[i, j]` is the probability of a move from state i to state j. A zero that you set
    forbids the move and survives `fit`. After `fit`, `converged_` says whether `tol` was met.

    Wherever `lengths` is given, `X` is several sequences laid end to end.
    """

    startprob_: np.ndarray
    transmat_: np.ndarray
    means_: np.ndarray
    covars_: np.ndarray

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "full",
        *,
        min_covar: float = 0.0,
        n_iter: int = 100,
        tol: float = 1e-2,
        init_params: str = "stmc",
        random_state: int = 0,
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.min_covar, self.n_iter, self.tol = min_covar, n_iter, tol
        self.init_params, self.random_state = init_params, random_state

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        """A model with a copy of these start probabilities, transitions, means and covariances."""
        return cls(len(parameters.means))._assign(parameters)

    def parameters(self) -> Parameters:
        """The four fitted arrays, checked."""
        return checked_parameters(*map(self._fitted, _ATTRIBUTES.values()))

    def fit(self, X: Any, lengths: Any = None) -> Self:
        """Estimate the parameters from (n_frames, n_dims) observations."""
        if self.covariance_type not in ("full", "diag"):
            raise ValueError(f"covariance_type is 'full' or 'diag', not {self.covariance_type!r}")
        settings = training.Settings(
            self.n_components, self.n_iter, self.tol, self.min_covar, self.covariance_type == "diag"
        )
        frames, scale, offset = training.standardise(checked_frames(X))
        sequences, floor = _split(frames, lengths), settings.floor(scale)
        fresh = training.initial(frames, self.n_components, floor, self.random_state)
        pairs = zip(_ATTRIBUTES.items(), fresh.rescaled(scale, offset), strict=True)
        start = checked_parameters(
            *(new if key in self.init_params else self._fitted(name) for (key, name), new in pairs)
        )
        checked_frames(frames, start.means.shape[1])
        trained = training.baum_welch(
            Parameters.stack([start.rescaled(1 / scale, -offset / scale)]),
            lambda models: exact_statistics(models.pick(0), sequences),
            floor[None],
            settings,
        )
        self.n_iter_, self.converged_ = int(trained.n_iter[0]), bool(trained.converged[0])
        return self._assign(trained.models.pick(0).rescaled(scale, offset))

    def score(self, X: Any, lengths: Any = None) -> float:
        """The log-likelihood of the observations."""
        return sum(recursions.log_likelihood(*each) for each in self._tables(X, lengths))

    def decode(self, X: Any, lengths: Any = None) -> tuple[float, np.ndarray]:
        """The log probability of the Viterbi path, and the path."""
        found = [recursions.viterbi(*each) for each in self._tables(X, lengths)]
        return sum(value for value, _ in found), np.concatenate([path for _, path in found])

    def predict(self, X: Any, lengths: Any = None) -> np.ndarray:
        """The most probable sequence of states."""
        return self.decode(X, lengths)[1]

    def predict_proba(self, X: Any, lengths: Any = None) -> np.ndarray:
        """(n_frames, n_states) posterior probabilities."""
        return np.vstack([recursions.smooth(*each).posteriors for each in self._tables(X, lengths)])

    def bic(self, X: Any, lengths: Any = None) -> float:
        """The Bayesian information criterion; lower is better."""
        n_free = self.parameters().n_free(self.covariance_type == "diag")
        return float(n_free * np.log(len(X)) - 2 * self.score(X, lengths))

    def get_stationary_distribution(self) -> np.ndarray:
        """The share of time spent in each state in the long run."""
        return self.parameters().stationary()

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """A random sequence of observations, and its states."""
        model, rng = self.parameters(), np.random.default_rng(random_state)
        states, chances = np.empty(n_samples, np.intp), model.startprob
        for t, draw in enumerate(rng.random(n_samples)):
            states[t] = np.searchsorted(chances.cumsum(), draw * chances.sum(), side="right")
            chances = model.transmat[states[t]]
        noise = rng.standard_normal((n_samples, model.means.shape[1], 1))
        spread = np.linalg.cholesky(model.covars)[states] @ noise
        return model.means[states] + spread[..., 0], states

    def _assign(self, parameters: Parameters) -> Self:
        for name, array in zip(_ATTRIBUTES.values(), parameters, strict=True):
            setattr(self, name, np.array(array))
        return self

    def _fitted(self, name: str) -> np.ndarray:
        if not hasattr(self, name):
            raise ValueError(f"this GaussianHMM has no {name} yet: call fit, or set it")
        return getattr(self, name)

    def _tables(self, X: Any, lengths: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        model = self.parameters()
        table = model.log_emissions(checked_frames(X, model.means.shape[1]))
        return ((model.startprob, model.transmat, part) for part in _split(table, lengths))


def exact_statistics(model: Parameters, sequences: list[np.ndarray]) -> training.Statistics:
    """The E step of a single model over several sequences, as a batch of one."""
    frames = np.vstack(sequences)
    tables = _split(model.log_emissions(frames), [len(each) for each in sequences])
    smoothed = [recursions.smooth(model.startprob, model.transmat, table) for table in tables]
    posteriors = np.vstack([each.posteriors for each in smoothed])
    centred = (np.column_stack([np.ones(len(frames)), frames - mean]) for mean in model.means)
    return training.Statistics(
        np.array([sum(each.log_likelihood for each in smoothed)]),
        np.sum([[each.posteriors[0]] for each in smoothed], axis=0),
        np.sum([[each.transitions] for each in smoothed], axis=0),
        np.array([[(u.T * weight) @ u for u, weight in zip(centred, posteriors.T, strict=True)]]),
    )


def _split(rows: np.ndarray, lengths: Any) -> list[np.ndarray]:
    sizes = np.ravel([len(rows)] if lengths is None else lengths)
    if sizes.dtype.kind not in "iu" or sizes.sum() != len(rows) or sizes.min() < 1:
        raise ValueError(f"lengths must be positive integers that sum to {len(rows)}")
    return np.split(rows, sizes.cumsum()[:-1])
