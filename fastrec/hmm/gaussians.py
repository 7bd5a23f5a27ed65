"""The densities and the moments of one model's Gaussians, in float64, with frames in the lanes."""

from typing import NamedTuple

import numpy as np

from fastrec.hmm.parameters import Parameters
from fastrec.hmm.ranged import WIDTH
from fastrec.jit import inline, kernel, simd
from fastrec.jit.simd import fma, load, store
from fastrec.parallel import thread_map

_PRODUCTS_A_CALL = 1_500_000  # some tenths of a millisecond, from which another thread pays
_FRAMES_A_SUM = 2048  # so that clearing and joining the sums costs little
_MOST_SUMS = 16
_OVERHEAD = 8  # products that the rest of the work on a frame and a state is worth
_LEAST_LOG = -1e290  # so that sums stay finite
_NO_WEIGHT = 1e-30
_BLOCK, _RUN = 32, 64  # frames in the lanes, for densities and for moments


class Gaussians(NamedTuple):
    """log N(x) = constant - |whitening (x - mean)|^2 / 2, for each state."""

    means: np.ndarray
    whitening: np.ndarray  # lower triangular; if `is_diagonal`, a column of the diagonal
    constants: np.ndarray
    is_diagonal: bool

    @classmethod
    def of(cls, model: Parameters) -> Gaussians:
        """Those of a single model."""
        means = np.array(model.means, order="C")
        if np.count_nonzero(model.covars) > means.size:
            whitening, constants = model.whitening()
            return cls(means, whitening.copy(), constants, is_diagonal=False)
        variances = np.diagonal(model.covars, axis1=1, axis2=2)
        whitening = np.ascontiguousarray(variances[..., None] ** -0.5)
        return cls(
            means, whitening, -np.log(2 * np.pi * variances).sum(axis=1) / 2, is_diagonal=True
        )


def log_densities(gaussians: Gaussians, frames: np.ndarray) -> np.ndarray:
    """The (frames, padded states) table that `recursions` takes."""
    table = np.empty((len(frames), simd.padded(len(gaussians.means), WIDTH)))

    def work(part: slice) -> None:
        columns = simd.aligned_zeros((2 * frames.shape[1] + 1, _BLOCK), np.float64)
        _log_densities(*gaussians, frames[part], columns, table[part])

    thread_map(work, _parts(frames, len(gaussians.means), gaussians.is_diagonal))
    return table


def moments(
    means: np.ndarray, frames: np.ndarray, posteriors: np.ndarray, is_diagonal: bool
) -> np.ndarray:
    """For each state, the sum of posterior * u u', where u = (1, frame - mean).

    If `is_diagonal`, the products of two different dimensions are left at zero.
    """
    n_states, n_dims = means.shape

    def work(part: slice) -> np.ndarray:
        sums = np.zeros((n_states, 1 + n_dims, 2 if is_diagonal else 1 + n_dims, WIDTH))
        columns = simd.aligned_zeros((2 * n_dims + 2, _RUN), np.float64)
        _add_moments(means, is_diagonal, frames[part], posteriors[part], columns, sums)
        return sums @ np.ones(WIDTH)

    parts = _parts(
        frames, n_states, is_diagonal, fewest=max(_FRAMES_A_SUM, len(frames) // _MOST_SUMS)
    )
    lower = np.sum(thread_map(work, parts), axis=0)
    if is_diagonal:
        firsts, squares = lower[..., 0], lower[..., 1]
        lower = squares[..., None] * np.eye(1 + n_dims)
        lower[..., 0] = firsts
    return lower + np.tril(lower, -1).mT


def _parts(frames: np.ndarray, n_states: int, is_diagonal: bool, fewest: int = 1) -> list[slice]:
    """Slices that do not depend on the threads, so that no sum does."""
    n_dims = frames.shape[1]
    products = n_states * (n_dims * (2 if is_diagonal else 2 + n_dims // 2) + _OVERHEAD)
    size = simd.padded(max(_PRODUCTS_A_CALL // products, fewest), _RUN)
    return [slice(first, first + size) for first in range(0, len(frames), size)]


@inline
def _transpose(frames: np.ndarray, first: int, columns: np.ndarray) -> int:
    """Copy frames into the lanes of `columns`, and return how many there were."""
    for lane in range(columns.shape[1]):
        t = np.uintp(min(first + lane, len(frames) - 1))
        for dim in range(frames.shape[1]):
            columns[dim, lane] = frames[t, dim]
    return min(len(frames) - first, columns.shape[1])


@kernel
def _log_densities(
    means: np.ndarray,
    whitening: np.ndarray,
    constants: np.ndarray,
    is_diagonal: bool,
    frames: np.ndarray,
    columns: np.ndarray,  # the frames, the same less a mean, and the densities
    table: np.ndarray,
) -> None:
    n_states, n_dims = means.shape
    for first in range(0, len(frames), _BLOCK):
        count = _transpose(frames, first, columns)
        for lane in range(count):
            last = (first + lane + 1) * table.shape[1] - WIDTH
            store(table, last, simd.full(-np.inf, np.float64, WIDTH))
        for state in range(n_states):
            squares = simd.full(0, np.float64, _BLOCK)
            for row in range(n_dims):
                gap = load(columns, row * _BLOCK, _BLOCK) - means[state, row]
                store(columns, (n_dims + row) * _BLOCK, gap)
                white = gap * whitening[state, row, 0 if is_diagonal else row]
                for dim in range(0 if is_diagonal else row):
                    gap = load(columns, (n_dims + dim) * _BLOCK, _BLOCK)
                    white = fma(gap, whitening[state, row, dim], white)
                squares = fma(white, white, squares)
            density = fma(squares, -0.5, constants[state])
            store(columns, 2 * n_dims * _BLOCK, simd.maximum(density, _LEAST_LOG))
            for lane in range(count):
                table[np.uintp(first + lane), state] = columns[2 * n_dims, lane]


@kernel
def _add_moments(
    means: np.ndarray,
    is_diagonal: bool,
    frames: np.ndarray,
    posteriors: np.ndarray,
    columns: np.ndarray,  # the frames, the same less a mean, the weights, and a weighted row
    sums: np.ndarray,
) -> None:
    n_states, n_dims = means.shape
    weights, weighted = columns[2 * n_dims], columns[2 * n_dims + 1]
    for first in range(0, len(frames), _RUN):
        count = _transpose(frames, first, columns)
        weights[count:] = 0
        for state in range(n_states):
            for lane in range(count):
                weights[lane] = posteriors[np.uintp(first + lane), state]
            if not simd.any_lane(load(weights, 0, _RUN) > _NO_WEIGHT):
                continue
            _add_folded(sums[state, 0, 0], load(weights, 0, _RUN))
            for row in range(n_dims):
                gap = load(columns, row * _RUN, _RUN) - means[state, row]
                store(columns, (n_dims + row) * _RUN, gap)
                store(weighted, 0, gap * load(weights, 0, _RUN))
                _add_folded(sums[state, 1 + row, 0], load(weighted, 0, _RUN))
                for dim in range(row if is_diagonal else 0, row + 1):
                    gap = load(columns, (n_dims + dim) * _RUN, _RUN)
                    _add_folded(
                        sums[state, 1 + row, 1 if is_diagonal else 1 + dim],
                        gap * load(weighted, 0, _RUN),
                    )


@inline
def _add_folded(sums: np.ndarray, run: simd.Vector) -> None:
    half = simd.take(run, 0, 32, 1) + simd.take(run, 32, 64, 1)
    quarter = simd.take(half, 0, 16, 1) + simd.take(half, 16, 32, 1)
    eighth = simd.take(quarter, 0, 8, 1) + simd.take(quarter, 8, 16, 1)
    store(sums, 0, load(sums, 0, WIDTH) + simd.take(eighth, 0, 4, 1) + simd.take(eighth, 4, 8, 1))
