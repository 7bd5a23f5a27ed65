"""The M step of Baum-Welch, for one model or for a batch."""

from typing import Any, NamedTuple

import numpy as np

from fastrec.hmm import covariances
from fastrec.hmm.parameters import Parameters

MIN_PROBABILITY = 1e-10  # a move that the data never makes stays possible
_UNUSED = 1e-8  # expected frames, below which a state or a row stays as it was


class Statistics(NamedTuple):
    """The result of an E step. A batch has a leading axis over models."""

    log_likelihood: Any
    starts: np.ndarray  # [i] = expected sequences that start in state i
    transitions: np.ndarray  # [i, j] = expected moves from i to j
    moments: np.ndarray  # [i] = sum of posterior * u u', where u = (1, frame - mean of i)


class Priors(NamedTuple):
    """hmmlearn's conjugate priors. These defaults say nothing."""

    startprob_prior: Any = 1.0
    transmat_prior: Any = 1.0
    means_prior: Any = 0.0
    means_weight: Any = 0.0
    covars_prior: Any = 0.0
    covars_weight: Any = 1.0


class Rules(NamedTuple):
    """What an update keeps to."""

    floor: np.ndarray  # (..., n_dims), added to each variance
    rounding: float  # the relative error of the E step, which must leave the covariances valid
    covariance_type: str = "full"
    params: str = "stmc"  # the initials of the parameters that change
    priors: Priors = Priors()


def updated(models: Parameters, statistics: Statistics, rules: Rules) -> Parameters:
    """The most probable parameters, given the statistics."""
    startprob, transmat, means, covars = models
    priors, masses = rules.priors, statistics.moments[..., 0, :1]
    if "s" in rules.params:
        startprob = _probabilities(statistics.starts + priors.startprob_prior - 1, startprob)
    if "t" in rules.params:
        transmat = _probabilities(statistics.transitions + priors.transmat_prior - 1, transmat)
    if "m" in rules.params:
        pull = statistics.moments[..., 1:, 0] + priors.means_weight * (priors.means_prior - means)
        weight = masses + priors.means_weight
        means = means + pull / np.where(weight > _UNUSED, weight, np.inf)
    if "c" in rules.params:
        covars = _covariances(models, means, statistics.moments, rules)
    return Parameters(startprob, transmat, means, covars)


def normalised(rows: np.ndarray) -> np.ndarray:
    """Rows that sum to 1."""
    return rows / rows.sum(axis=-1, keepdims=True)


def _probabilities(counts: np.ndarray, old: np.ndarray) -> np.ndarray:
    """A row without counts stays as it was, and so does a forbidden entry."""
    counts = np.maximum(counts, 0) * (old > 0)
    shares = normalised(np.where(counts.sum(axis=-1, keepdims=True) > _UNUSED, counts, old))
    return normalised(np.maximum(shares, MIN_PROBABILITY) * (old > 0))


def _covariances(
    old: Parameters, means: np.ndarray, moments: np.ndarray, rules: Rules
) -> np.ndarray:
    """(prior + the scatter about the new means) / (prior frames + expected frames)."""
    kind, priors, (n_states, n_dims) = rules.covariance_type, rules.priors, means.shape[-2:]
    masses, first, second = moments[..., :1, :1], moments[..., 1:, :1], moments[..., 1:, 1:]
    shift, identity = (means - old.means)[..., None], np.eye(n_dims)
    scatter = second * (1 + rules.rounding * identity) + masses * shift * shift.mT
    scatter -= first * shift.mT + shift * first.mT
    if np.any(priors.means_weight):
        gap = (np.sqrt(priors.means_weight) * (means - priors.means_prior))[..., None]
        scatter += gap * gap.mT
    has_matrices, sharers = kind in ("full", "tied"), n_states if kind == "tied" else 1
    prior = np.asarray(priors.covars_prior)
    scatter += (prior if has_matrices else prior[..., None]) / sharers
    weights = masses + max(priors.covars_weight - (n_dims if has_matrices else 1), 0) / sharers
    covars = scatter / np.maximum(weights, _UNUSED)
    covars += identity * (rules.floor[..., None, :] + (rules.rounding * means) ** 2)[..., None]
    covars = np.where(weights > _UNUSED, covars, old.covars)
    return covariances.constrained(covars, weights, kind)
