"""Forward, backward and Viterbi in log space and float64: the reference for every fast path.

They know nothing of Gaussians. `log_emissions[t, j]` is log p(frame t | state j), and
`transmat[i, j]` is P(next state j | state i), where zero forbids the move.
"""

from typing import NamedTuple

import numpy as np

from fastrec.jit import kernel, subroutine

_SAFE = 1e-250  # a sum of exponentials above this has lost nothing to underflow


class Smoothed(NamedTuple):
    """What a whole sequence says about its hidden states."""

    log_likelihood: float
    posteriors: np.ndarray  # [t, j] = P(state j at t | sequence)
    transitions: np.ndarray  # [i, j] = expected number of moves from i to j


def log_likelihood(startprob: np.ndarray, transmat: np.ndarray, log_emissions: np.ndarray) -> float:
    """log p(sequence)."""
    return float(np.logaddexp.reduce(_forward(startprob, transmat, log_emissions)[-1]))


def smooth(startprob: np.ndarray, transmat: np.ndarray, log_emissions: np.ndarray) -> Smoothed:
    """The forward-backward procedure."""
    log_alpha = _forward(startprob, transmat, log_emissions)
    # Run on reversed time and transitions, the same recursion gives beta times the emission.
    ahead = _forward(np.ones_like(startprob), transmat.T, log_emissions[::-1])[::-1].copy()
    joint = log_alpha + ahead - log_emissions
    evidence = np.logaddexp.reduce(joint, axis=1, keepdims=True)
    transitions = np.zeros(transmat.shape)
    _count_transitions(log_alpha - evidence, _log(transmat), ahead, transitions)
    return Smoothed(float(evidence[-1, 0]), np.exp(joint - evidence), transitions)


def viterbi(
    startprob: np.ndarray, transmat: np.ndarray, log_emissions: np.ndarray
) -> tuple[float, np.ndarray]:
    """The most probable path of states, after its log probability."""
    best = np.array(log_emissions, float, order="C")
    best[0] += _log(startprob)
    path = np.empty(len(best), np.intp)
    _viterbi(best, _log(transmat), path)
    return float(best[-1].max()), path


def _log(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(np.ascontiguousarray(probabilities, float))


def _forward(startprob: np.ndarray, transmat: np.ndarray, log_emissions: np.ndarray) -> np.ndarray:
    log_alpha = np.array(log_emissions, float, order="C")
    log_alpha[0] += _log(startprob)
    _propagate(log_alpha, np.array(transmat, float, order="C"), np.empty(len(startprob)))
    return log_alpha


@kernel
def _propagate(log_alpha: np.ndarray, transmat: np.ndarray, shifted: np.ndarray) -> None:
    n_states = len(transmat)
    for t in range(1, len(log_alpha)):
        peak = -np.inf
        for i in range(n_states):
            peak = max(peak, log_alpha[t - 1, i])
        for i in range(n_states):
            shifted[i] = np.exp(log_alpha[t - 1, i] - peak)
        for j in range(n_states):
            mass = 0.0
            for i in range(n_states):
                mass += shifted[i] * transmat[i, j]
            if mass > _SAFE:
                log_alpha[t, j] += peak + np.log(mass)
            else:
                log_alpha[t, j] += _log_inflow(log_alpha[t - 1], transmat, j)


@subroutine
def _log_inflow(log_alpha: np.ndarray, transmat: np.ndarray, state: int) -> float:
    inflow = -np.inf
    for i in range(len(log_alpha)):
        if transmat[i, state] > 0:
            inflow = np.logaddexp(inflow, log_alpha[i] + np.log(transmat[i, state]))
    return inflow


@kernel
def _count_transitions(
    log_alpha: np.ndarray, log_transmat: np.ndarray, ahead: np.ndarray, counts: np.ndarray
) -> None:
    for t in range(len(log_alpha) - 1):
        for i in range(len(counts)):
            for j in range(len(counts)):
                log_share = log_alpha[t, i] + log_transmat[i, j] + ahead[t + 1, j]
                if log_share > -50:  # most moves are too unlikely to be worth an exponential
                    counts[i, j] += np.exp(log_share)


@subroutine
def _best_source(best: np.ndarray, log_transmat: np.ndarray, state: int) -> tuple[int, float]:
    source, value = 0, -np.inf
    for i in range(len(best)):
        if best[i] + log_transmat[i, state] > value:
            source, value = i, best[i] + log_transmat[i, state]
    return source, value


@kernel
def _viterbi(best: np.ndarray, log_transmat: np.ndarray, path: np.ndarray) -> None:
    for t in range(1, len(best)):
        for j in range(len(log_transmat)):
            best[t, j] += _best_source(best[t - 1], log_transmat, j)[1]
    path[-1] = best[-1].argmax()
    for t in range(len(best) - 2, -1, -1):
        path[t] = _best_source(best[t], log_transmat, path[t + 1])[0]
