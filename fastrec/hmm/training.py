"""Baum-Welch on a batch of models, and the choice of their number of states."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastrec.hmm.parameters import Parameters, stationary
from fastrec.hmm.updating import Rules, Statistics, normalised, updated


class Trained(NamedTuple):
    """Models, and how well each fits its sequence."""

    models: Parameters
    log_likelihood: np.ndarray


def baum_welch(
    models: Parameters,
    expect: Callable[[Parameters], Statistics],
    rules: Rules,
    most_iterations: int,
    tol: float,
) -> Trained:
    """Re-estimate each model until it gains less than `tol`."""
    statistics = expect(models)
    active = np.ones(len(models.means), bool)
    for _ in range(most_iterations):
        better = updated(models, statistics, rules)
        for new, old in zip(better, models, strict=True):
            new[~active] = old[~active]
        models, before = better, statistics.log_likelihood
        statistics = expect(models)
        active &= statistics.log_likelihood - before >= tol
        if not active.any():
            break
    return Trained(models, statistics.log_likelihood)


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
        models, log_likelihood = train(models)
        bic = log_likelihood - models.n_free() / 2 * np.log(n_frames)
        chosen |= {int(index): models.pick(index) for index in np.flatnonzero(bic > best)}
        best = np.maximum(best, bic)
        if models.means.shape[1] <= min_states:
            return [chosen[index] for index in range(len(n_frames))]
        models = without_rarest_state(models)


def without_rarest_state(models: Parameters) -> Parameters:
    """Drop from each model the state that is least probable under its stationary distribution."""
    kept = np.sort(np.argsort(stationary(models.startprob, models.transmat), axis=1)[:, 1:], axis=1)
    startprob, transmat, means, covars = models.pick((np.arange(len(kept))[:, None], kept))
    transmat = np.take_along_axis(transmat, kept[:, None, :], axis=2)
    return Parameters(normalised(startprob), normalised(transmat), means, covars)
