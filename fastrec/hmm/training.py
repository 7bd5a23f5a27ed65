"""Baum-Welch on a batch of models, and the choice of their number of states.

Training sees standardised frames, so that neither their unit nor their origin changes the fit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from fastrec.estimation.kmeans import k_means
from fastrec.hmm.parameters import Parameters

MIN_PROBABILITY = 1e-10  # a move that the data never makes stays possible
_MIN_VARIANCE = 1e-6  # of the data's own
_RIDGE = 1e-5  # keeps a covariance positive definite when its sums are float32


class Statistics(NamedTuple):
    """The result of an E step, with a leading axis over models."""

    log_likelihood: np.ndarray
    starts: np.ndarray  # [m, i] = expected sequences that start in state i
    transitions: np.ndarray  # [m, i, j] = expected moves from i to j
    moments: np.ndarray  # [m, i] = sum of posterior * u u', where u = (1, frame - mean of i)


class Trained(NamedTuple):
    """Models, and how the training of each ended."""

    models: Parameters
    log_likelihood: np.ndarray
    n_iter: np.ndarray
    converged: np.ndarray


Expectation = Callable[[Parameters], Statistics]


@dataclass(frozen=True)
class Settings:
    """The options of `GaussianHMM`, checked."""

    n_components: int
    n_iter: int
    tol: float
    min_covar: float
    diagonal: bool = False

    def __post_init__(self) -> None:
        for name, least in (("n_components", 1), ("n_iter", 0)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
        if not 0 <= self.min_covar < np.inf:
            raise ValueError(f"min_covar must be zero or positive, not {self.min_covar}")

    def floor(self, scale: np.ndarray) -> np.ndarray:
        """What is added to each standardised variance."""
        return np.maximum(self.min_covar / scale**2, _MIN_VARIANCE)


def standardise(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames of zero mean and unit variance, then the scale and offset that undo it."""
    columns = np.array(frames.T, order="C")
    offset, varies = columns.mean(axis=1), np.ptp(columns, axis=1) > 0
    columns -= offset[:, None]
    scale = np.sqrt(np.square(columns).mean(axis=1)) * varies
    scale[scale == 0] = scale.max() or 1
    return (columns / scale[:, None]).T, scale, offset


def initial(frames: np.ndarray, n_states: int, floor: np.ndarray, seed: int) -> Parameters:
    """A single model with a state for each k-means cluster of standardised frames."""
    states = k_means(frames, n_states, seed)
    moves = np.bincount(states[:-1] * n_states + states[1:], minlength=n_states**2) + 1.0
    members = np.eye(n_states)[states].T
    sizes = np.maximum(members.sum(axis=1), 1)
    means = members @ frames / sizes[:, None]
    residuals = frames - means[states]
    pooled = np.diag(np.einsum("td,td->d", residuals, residuals) / len(frames) + floor)
    return Parameters(
        np.full(n_states, 1 / n_states),
        _normalised(moves.reshape(n_states, n_states)),
        means,
        np.tile(pooled, (n_states, 1, 1)),
    )


def baum_welch(
    models: Parameters, expect: Expectation, floor: np.ndarray, settings: Settings
) -> Trained:
    """Re-estimate each model until it gains less than `tol`; `floor` is (n_models, n_dims)."""
    statistics = expect(models)
    active, n_iter = np.ones(len(floor), bool), np.zeros(len(floor), int)
    for _ in range(settings.n_iter):
        better = _reestimate(models, statistics, floor, settings.diagonal)
        for new, old in zip(better, models, strict=True):
            new[~active] = old[~active]
        models, before = better, statistics.log_likelihood
        statistics = expect(models)
        n_iter += active
        active &= statistics.log_likelihood - before >= settings.tol
        if not active.any():
            break
    return Trained(models, statistics.log_likelihood, n_iter, ~active)


def prune_by_bic(
    models: Parameters,
    train: Callable[[Parameters], Trained],
    n_frames: np.ndarray,
    min_states: int,
) -> list[Parameters]:
    """Section 4.2 of Bicego et al.: train, drop the least probable state, and keep the best BIC."""
    chosen: dict[int, Parameters] = {}
    best = np.full(len(n_frames), -np.inf)
    while True:
        models, log_likelihood, *_ = train(models)
        bic = log_likelihood - models.n_free() / 2 * np.log(n_frames)
        chosen |= {int(index): models.pick(index) for index in np.flatnonzero(bic > best)}
        best = np.maximum(best, bic)
        if models.means.shape[1] <= min_states:
            return [chosen[index] for index in range(len(n_frames))]
        models = without_rarest_state(models)


def without_rarest_state(models: Parameters) -> Parameters:
    """Drop from each model the state that is least probable under its stationary distribution."""
    kept = np.sort(np.argsort(models.stationary(), axis=1)[:, 1:], axis=1)
    startprob, transmat, means, covars = models.pick((np.arange(len(kept))[:, None], kept))
    transmat = np.take_along_axis(transmat, kept[:, None, :], axis=2)
    return Parameters(_normalised(startprob), _normalised(transmat), means, covars)


def _normalised(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=-1, keepdims=True)


def _probabilities(counts: np.ndarray, old: np.ndarray) -> np.ndarray:
    """A row without counts stays as it was, and so does a forbidden entry."""
    shares = _normalised(np.where(counts.sum(axis=-1, keepdims=True) > 1e-8, counts, old))
    return _normalised(np.maximum(shares, MIN_PROBABILITY) * (old > 0))


def _reestimate(
    models: Parameters, statistics: Statistics, floor: np.ndarray, diagonal: bool
) -> Parameters:
    mass = statistics.moments[..., :1, :1]
    used = mass > 1e-8
    moments = statistics.moments / np.where(used, mass, np.inf)
    shift, second = moments[..., 1:, 0], moments[..., 1:, 1:]
    identity = np.eye(shift.shape[-1])
    covars = second - shift[..., None] * shift[..., None, :]
    covars += identity * (floor[:, None, None, :] + _RIDGE * second)
    return Parameters(
        _probabilities(statistics.starts, models.startprob),
        _probabilities(statistics.transitions, models.transmat),
        models.means + shift,
        np.where(used, covars * identity if diagonal else covars, models.covars),
    )
