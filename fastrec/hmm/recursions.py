"""Forward, backward and Viterbi in float64. Exact for forbidden moves and far outliers.

They know nothing of Gaussians. `table[t, j]` is log p(frame t | state j), with the states padded
to whole vectors by minus infinity; they work in it, and need no more memory. It holds sequences
end to end: sequence n is the rows from `bounds[n]` to `bounds[n + 1]`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastrec.estimation.peaks import place_of_greatest
from fastrec.hmm import ranged
from fastrec.hmm.ranged import WIDTH
from fastrec.jit import inline, kernel, simd
from fastrec.jit.maths import LN2
from fastrec.jit.simd import Vector, load, store
from fastrec.parallel import thread_map

_MOVES_A_CALL = 200_000  # a few tenths of a millisecond, from which another thread pays
_NEGLIGIBLE = -500  # an exponent; the product of two such numbers is still a normal float
_SAFE = 2.0 ** (_NEGLIGIBLE + 70)  # a sum above this has lost no digit with its negligible terms
_FAINT_PATH = 1e4  # nats; paths are measured from the best, before their sums lose digits


class Chain(NamedTuple):
    """Row i holds the chances of the moves from state i, and the last row those of a start."""

    chances: np.ndarray  # (states + 1, 2, padded states): mantissas, then exponents
    plain: np.ndarray  # the same as floats, but zero if negligible and one into a spare state
    logs: np.ndarray  # (states + 1, padded states)

    @classmethod
    def of(cls, startprob: np.ndarray, transmat: np.ndarray) -> Chain:
        """`transmat[i, j]` is P(next state j | state i), where zero forbids the move."""
        rows = np.zeros((len(transmat) + 1, simd.padded(len(transmat), WIDTH)))
        rows[:-1, : len(transmat)], rows[-1, : len(transmat)] = transmat, startprob
        plain = rows * (rows > 2.0**_NEGLIGIBLE)
        plain[:, len(transmat) :] = 1
        with np.errstate(divide="ignore"):
            return cls(ranged.split(rows), plain, np.log(rows))


class Smoothed(NamedTuple):
    """What whole sequences say about their hidden states."""

    log_likelihood: float
    posteriors: np.ndarray  # [t, j] = P(state j at t | sequence), then spare columns
    transitions: np.ndarray  # [i, j] = expected number of moves from i to j


def log_likelihood(chain: Chain, table: np.ndarray, bounds: np.ndarray) -> float:
    """log p(sequences)."""

    def work(own: np.ndarray) -> float:
        return _forward(chain, table, own, np.empty((3, table.shape[1])))

    return sum(_by_sequences(work, table, bounds))


def smooth(chain: Chain, table: np.ndarray, bounds: np.ndarray) -> Smoothed:
    """The forward-backward procedure."""
    n_states = len(chain.logs) - 1

    def work(own: np.ndarray) -> tuple[float, np.ndarray]:
        shares, counts = np.zeros((2, n_states, table.shape[1]))
        total = _forward(chain, table, own, spare := np.empty((3, table.shape[1])))
        _backward(chain, table, own, spare, shares, counts)
        return total, counts[:, :n_states]

    totals, counts = zip(*_by_sequences(work, table, bounds), strict=True)
    return Smoothed(sum(totals), table, sum(counts[1:], counts[0]))


def viterbi(chain: Chain, table: np.ndarray, bounds: np.ndarray) -> tuple[float, np.ndarray]:
    """The log probability of the likeliest path of states, and the path."""
    path = np.empty(len(table), np.intp)

    def work(own: np.ndarray) -> float:
        return _viterbi(chain.logs, table, own, np.empty((2, table.shape[1])), path)

    return sum(_by_sequences(work, table, bounds)), path


def _by_sequences[Result](
    work: Callable[[np.ndarray], Result], table: np.ndarray, bounds: np.ndarray
) -> list[Result]:
    """Work on runs of sequences. The runs do not depend on the threads, so nor do the sums."""
    n_sequences = len(bounds) - 1
    size = max(n_sequences * _MOVES_A_CALL // (table.size * table.shape[1]), 1)
    return thread_map(work, [bounds[n : n + size + 1] for n in range(0, n_sequences, size)])


@inline
def _weight(mantissa: Vector, exponent: Vector) -> Vector:
    return simd.where(exponent > _NEGLIGIBLE, mantissa * ranged.two_to(exponent), 0)


@inline
def _arriving(
    chain: Chain, alpha: np.ndarray, weights: np.ndarray, state: int, shares: np.ndarray | None
) -> tuple[Vector, Vector]:
    """Mantissa and exponent of sum_i alpha[i] A[i, j], for a vector of j from `state` on.

    `alpha` is packed, and `weights` is the same as floats, which serve unless a state is hardly
    reached. `shares` gets the terms of the mantissa.
    """
    n_states, n_padded = len(chain.plain) - 1, len(weights)
    mantissa = simd.full(0, np.float64, WIDTH)
    for source in range(n_states):
        chances = load(chain.plain, source * n_padded + state, WIDTH)
        mantissa = simd.fma(chances, weights[source], mantissa)
        if shares is not None:
            store(shares, source * n_padded + state, chances * weights[source])
    if not simd.any_lane(mantissa < _SAFE):
        return mantissa, simd.full(0, np.float64, WIDTH)

    exponent, mantissa = simd.full(-np.inf, np.float64, WIDTH), simd.full(0, np.float64, WIDTH)
    for source in range(n_states):
        power = ranged.unpacked(simd.full(alpha[source], np.float64, WIDTH))[1]
        exponent = simd.maximum(power + load(chain.chances[source, 1], state, WIDTH), exponent)
    for source in range(n_states):
        term, power = ranged.unpacked(simd.full(alpha[source], np.float64, WIDTH))
        term *= load(chain.chances[source, 0], state, WIDTH)
        term *= ranged.two_to(power + load(chain.chances[source, 1], state, WIDTH) - exponent)
        mantissa += term
        if shares is not None:
            store(shares, source * n_padded + state, term)
    return mantissa, exponent


@kernel
def _forward(chain: Chain, table: np.ndarray, bounds: np.ndarray, spare: np.ndarray) -> float:
    """Row t becomes alpha[j] = p(frames up to t, state j at t), over a power of two and packed.

    The last row of a sequence becomes its posteriors.
    """
    n_padded, total = table.shape[1], 0.0
    weights, mantissas, exponents = spare[0], spare[1], spare[2]
    for number in range(len(bounds) - 1):
        first, stop, doublings = bounds[number], bounds[number + 1], 0.0
        for t in range(first, stop):
            highest = simd.full(-np.inf, np.float64, WIDTH)
            for state in range(0, n_padded, WIDTH):
                if t > first:
                    alpha = table[np.uintp(t - 1)]
                    mantissa, exponent = _arriving(chain, alpha, weights, state, None)
                else:
                    mantissa = load(chain.chances[-1, 0], state, WIDTH)
                    exponent = load(chain.chances[-1, 1], state, WIDTH)
                emitted, power = ranged.from_log(load(table, t * n_padded + state, WIDTH))
                mantissa, exponent = ranged.normalised(mantissa * emitted, exponent + power)
                store(mantissas, state, mantissa)
                store(exponents, state, exponent)
                highest = simd.maximum(exponent, highest)
            common = simd.largest(highest)
            doublings += common
            for state in range(0, n_padded, WIDTH):
                mantissa = load(mantissas, state, WIDTH)
                exponent = load(exponents, state, WIDTH) - common
                store(weights, state, _weight(mantissa, exponent))
                store(table, t * n_padded + state, ranged.packed(mantissa, exponent))
        mass = 0.0
        for weight in weights:
            mass += weight
        for state in range(n_padded):
            table[stop - 1, state] = weights[state] / mass
        total += doublings * LN2 + math.log(mass)
    return total


@kernel
def _backward(
    chain: Chain,
    table: np.ndarray,
    bounds: np.ndarray,
    spare: np.ndarray,
    shares: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Hand each state's posterior back to its sources, in the shares in which they fed it.

    xi[t, i, j] = gamma[t + 1, j] alpha[t, i] A[i, j] / sum_k alpha[t, k] A[k, j]
    gamma[t, i] = sum_j xi[t, i, j]
    """
    (n_states, n_padded), weights, ratios = shares.shape, spare[0], spare[1]
    for number in range(len(bounds) - 1):
        for t in range(bounds[number + 1] - 2, bounds[number] - 1, -1):
            row = table[np.uintp(t)]
            for state in range(0, n_padded, WIDTH):
                mantissa, exponent = ranged.unpacked(load(row, state, WIDTH))
                store(weights, state, _weight(mantissa, exponent))
            for state in range(0, n_padded, WIDTH):
                fed = _arriving(chain, row, weights, state, shares)[0]
                later = load(table, (t + 1) * n_padded + state, WIDTH)
                later = simd.where(later > 2.0**_NEGLIGIBLE, later, 0)
                store(ratios, state, later * (1 / simd.maximum(fed, _SAFE)))
            for source in range(n_states):
                leaving = simd.full(0, np.float64, WIDTH)
                for state in range(0, n_padded, WIDTH):
                    at = source * n_padded + state
                    moves = load(shares, at, WIDTH) * load(ratios, state, WIDTH)
                    store(counts, at, load(counts, at, WIDTH) + moves)
                    leaving += moves
                row[source] = simd.total(leaving)


@kernel
def _viterbi(
    logs: np.ndarray, table: np.ndarray, bounds: np.ndarray, best: np.ndarray, path: np.ndarray
) -> float:
    """Each row of `table` gives way to the best source of each state."""
    n_states, n_padded, total = len(logs) - 1, table.shape[1], 0.0
    for number in range(len(bounds) - 1):
        first, stop = bounds[number], bounds[number + 1]
        for t in range(first, stop):
            row, largest = np.uintp(t & 1), simd.full(-np.inf, np.float64, WIDTH)
            for state in range(0, n_padded, WIDTH):
                value = simd.full(-np.inf, np.float64, WIDTH)
                chosen = simd.full(0, np.float64, WIDTH)
                for source in range(n_states if t > first else 0):
                    offer = load(logs, source * n_padded + state, WIDTH)
                    offer += best[np.uintp(~t & 1), source]
                    chosen = simd.where(offer > value, source, chosen)
                    value = simd.maximum(offer, value)
                if t == first:
                    value = load(logs, n_states * n_padded + state, WIDTH)
                value += load(table, t * n_padded + state, WIDTH)
                store(best[row], state, value)
                store(table, t * n_padded + state, chosen)
                largest = simd.maximum(value, largest)
            if not simd.any_lane(largest > -_FAINT_PATH):
                common = simd.largest(largest)
                total += common
                for state in range(n_padded):
                    best[row, state] -= common
        state = place_of_greatest(best[(stop - 1) & 1])
        total += best[(stop - 1) & 1, state]
        for t in range(stop - 1, first - 1, -1):
            path[t], state = state, int(table[np.uintp(t), np.uintp(state)])
    return total
