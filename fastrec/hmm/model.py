"""One Gaussian HMM, with the interface of hmmlearn's."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.metrics import pairwise_distances_argmin

from fastrec.hmm import covariances, starting
from fastrec.hmm.inference import Engine, checked_bounds
from fastrec.hmm.monitor import ConvergenceMonitor
from fastrec.hmm.parameters import Parameters, checked_frames, checked_parameters, stationary
from fastrec.hmm.sampling import sampled
from fastrec.hmm.updating import Priors, Rules, updated

_ATTRIBUTES = {"s": "startprob_", "t": "transmat_", "m": "means_", "c": "_covars_"}
_ROUNDING = 1e-12  # of sums in float64
_MIN_VARIANCE = 1e-12  # of the data's own


class GaussianHMM(BaseEstimator):
    """A hidden Markov model with one Gaussian a state.

    `covariance_type` is "diag", "full", "spherical" or "tied". Set `covars_` with the shape
    (n_states, n_dims), (n_states, n_dims, n_dims), (n_states,) or (n_dims, n_dims) in turn; it
    reads back as matrices. `transmat_[i, j]` is the probability of a move from state i to state j.
    A zero that you set forbids the move and survives `fit`.

    `fit` starts afresh the parameters whose initials are in `init_params` and those that are not
    set, and updates those in `params`. It stops after `n_iter` updates, or once the log-likelihood
    gains less than `tol`; `converged_` says which. `min_covar` is added to every variance after
    every update, and is never below 1e-12 of the data's variance.

    Both values of `implementation` give the same exact results. Wherever `lengths` is given, `X`
    is several sequences laid end to end.
    """

    startprob_: np.ndarray
    transmat_: np.ndarray
    means_: np.ndarray
    _prepared: tuple[list, Engine] | None = None

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float = 0.0,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        means_prior: Any = 0.0,
        means_weight: Any = 0.0,
        covars_prior: Any = 0.0,
        covars_weight: float = 1.0,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 100,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.startprob_prior, self.transmat_prior = startprob_prior, transmat_prior
        self.means_prior, self.means_weight = means_prior, means_weight
        self.covars_prior, self.covars_weight = covars_prior, covars_weight
        self.min_covar, self.n_iter, self.tol, self.verbose = min_covar, n_iter, tol, verbose
        self.params, self.init_params, self.random_state = params, init_params, random_state
        self.algorithm, self.implementation = algorithm, implementation
        self.monitor_ = ConvergenceMonitor(tol, n_iter, verbose)

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        """A model with a copy of these start probabilities, transitions, means and covariances."""
        return cls(len(parameters.means), "full")._assign(parameters)

    @property
    def covars_(self) -> np.ndarray:
        """A (n_dims, n_dims) matrix for each state."""
        covars = self._fitted("_covars_")
        n_dims = np.shape(getattr(self, "means_", covars))[-1]
        return covariances.matrices_of(covars, self.covariance_type, self.n_components, n_dims)

    @covars_.setter
    def covars_(self, covars: Any) -> None:
        self._covars_ = np.array(covars, float)

    def parameters(self) -> Parameters:
        """The four fitted arrays, checked."""
        arrays = [self._fitted(name) for name in ("startprob_", "transmat_", "means_")]
        if np.ndim(self.means_) != 2 or len(self.means_) != self.n_components:
            wanted = f"({self.n_components}, n_dims)"
            raise ValueError(f"means_ must have shape {wanted}, not {np.shape(self.means_)}")
        return checked_parameters(*arrays, self.covars_)

    def fit(self, X: Any, lengths: Any = None) -> Self:
        """Estimate the parameters from (n_frames, n_dims) observations."""
        starting.check_options(self.n_components, self.n_iter, self.min_covar)
        covariances.check_type(self.covariance_type)
        if (way := self.implementation) not in ("log", "scaling"):
            raise ValueError(f"implementation must be 'log' or 'scaling', not {way!r}")
        frames = checked_frames(X)
        bounds, spread = checked_bounds(lengths, len(frames)), starting.Spread.of(frames)
        model = self._started(frames, spread)
        rules = Rules(
            spread.floor(self.min_covar, _MIN_VARIANCE) * spread.scale**2,
            _ROUNDING,
            self.covariance_type,
            self.params,
            Priors(*(np.asarray(getattr(self, name), float) for name in Priors._fields)),
        )
        monitor, is_diagonal = self.monitor_, self.covariance_type in ("diag", "spherical")
        if type(monitor) is ConvergenceMonitor:  # one of the user's own keeps its settings
            monitor.tol, monitor.n_iter = self.tol, self.n_iter
        monitor.iter, scores = 0, []
        monitor.history.clear()
        for _ in range(self.n_iter):
            statistics = Engine.of(model).statistics(frames, bounds, is_diagonal)
            model = updated(model, statistics, rules)
            scores.append(statistics.log_likelihood)
            monitor.report(scores[-1])
            if monitor.converged:
                break
        self.n_iter_ = len(scores)
        self.converged_ = len(scores) > 1 and bool(scores[-1] - scores[-2] < self.tol)
        return self._assign(model)

    def score(self, X: Any, lengths: Any = None) -> float:
        """The log-likelihood of the observations."""
        engine = self._engine()
        return engine.log_likelihood(*engine.checked(X, lengths))

    def score_samples(self, X: Any, lengths: Any = None) -> tuple[float, np.ndarray]:
        """What `score` and `predict_proba` return, for the cost of the second."""
        engine = self._engine()
        total, posteriors, _ = engine.smooth(*engine.checked(X, lengths))
        return total, np.ascontiguousarray(posteriors[:, : self.n_components])

    def predict_proba(self, X: Any, lengths: Any = None) -> np.ndarray:
        """(n_frames, n_states) posterior probabilities."""
        return self.score_samples(X, lengths)[1]

    def decode(
        self, X: Any, lengths: Any = None, algorithm: str | None = None
    ) -> tuple[float, np.ndarray]:
        """The log probability of the "viterbi" path, and the path.

        With "map", the expected number of right states, and each frame's most probable state.
        """
        algorithm, engine = algorithm or self.algorithm, self._engine()
        if algorithm == "viterbi":
            return engine.viterbi(*engine.checked(X, lengths))
        if algorithm != "map":
            raise ValueError(f"algorithm must be 'viterbi' or 'map', not {algorithm!r}")
        posteriors = self.predict_proba(X, lengths)
        return float(posteriors.max(axis=1).sum()), posteriors.argmax(axis=1)

    def predict(self, X: Any, lengths: Any = None) -> np.ndarray:
        """The states that `decode` finds."""
        return self.decode(X, lengths)[1]

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.parameters().n_free(self.covariance_type) - 2 * self.score(X, lengths)

    def bic(self, X: Any, lengths: Any = None) -> float:
        """The Bayesian information criterion; lower is better."""
        n_free = self.parameters().n_free(self.covariance_type)
        return float(n_free * np.log(len(X)) - 2 * self.score(X, lengths))

    def get_stationary_distribution(self) -> np.ndarray:
        """The share of time spent in each state in the long run."""
        transmat = np.asarray(self._fitted("transmat_"), float)
        uniform = np.full(len(transmat), 1 / len(transmat))
        return stationary(np.asarray(getattr(self, "startprob_", uniform), float), transmat)

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A random sequence of observations, and its states, the first of which may be given.

        Without `random_state` it follows the model's, and without that NumPy's global generator.
        """
        model = self.parameters()
        if currstate is not None:
            if currstate not in range(self.n_components):
                raise ValueError(f"currstate must be a state's number, not {currstate!r}")
            model = model._replace(startprob=np.eye(self.n_components)[currstate])
        source = self.random_state if random_state is None else random_state
        return sampled(model, n_samples, np.random if source is None else _generator(source))

    def _started(self, frames: np.ndarray, spread: starting.Spread) -> Parameters:
        """The given parameters, and fresh ones for the rest. A failure changes nothing."""
        kept = {
            name: getattr(self, name)
            for letter, name in _ATTRIBUTES.items()
            if letter not in self.init_params and hasattr(self, name)
        }
        start, count = GaussianHMM(self.n_components, self.covariance_type), self.n_components
        if len(kept) < len(_ATTRIBUTES):
            standard, floor = (
                spread.standardised(frames),
                spread.floor(self.min_covar, _MIN_VARIANCE),
            )
            if np.shape(means := kept.get("means_", ())) == (count, frames.shape[1]):
                states = pairwise_distances_argmin(standard, spread.standardised(np.array(means)))
            else:
                states = starting.clustered(standard, count, _seed_from(self.random_state))
            fresh = starting.initial(standard, states, count, floor).rescaled(*spread)
            covars = covariances.constrained(
                fresh.covars, np.ones((count, 1, 1)), self.covariance_type
            )
            start._assign(fresh._replace(covars=covars))
        for name, value in kept.items():
            setattr(start, name, value)
        model = start.parameters()
        checked_frames(frames[:1], model.means.shape[1])
        return model

    def _assign(self, parameters: Parameters) -> Self:
        for name, array in zip(_ATTRIBUTES.values(), parameters, strict=True):
            setattr(self, name, np.array(array))
        self.n_features = self.means_.shape[1]
        return self

    def _fitted(self, name: str) -> np.ndarray:
        if not hasattr(self, name):
            missing = name.removeprefix("_")
            raise NotFittedError(f"this GaussianHMM has no {missing} yet: call fit, or set it")
        return getattr(self, name)

    def _engine(self) -> Engine:
        """Checked and factored anew whenever a parameter has changed, even in place."""
        arrays = [np.asarray(self._fitted(name), float) for name in _ATTRIBUTES.values()]
        key = [self.n_components, self.covariance_type, *((a.shape, a.tobytes()) for a in arrays)]
        if self._prepared is None or self._prepared[0] != key:
            self._prepared = key, Engine.of(self.parameters())
        return self._prepared[1]


def _seed_from(source: Any) -> int:
    if source is None or isinstance(source, Integral):
        return int(source or 0)
    return int.from_bytes(_generator(source).bytes(8))


def _generator(source: Any) -> np.random.Generator | np.random.RandomState:
    return source if isinstance(source, np.random.RandomState) else np.random.default_rng(source)
