"""Scaled forward-backward in float32, with one model in each vector lane and time serial.

Arrays end in an axis of 16 lanes. A wide vector holds four time steps or four states, so the
number of both is padded to a multiple of four.

No probability of these models is below `MIN_PROBABILITY` (about 2**-33), so every scale factor is
above that, and the floor on emissions and alpha changes a result by less than float32 rounding.
Each step divides by the scale factor of the step before, which keeps the division off the
recursion's critical path.
"""

import numpy as np

from fastrec.jit import inline, kernel, simd
from fastrec.jit.maths import LN2, exp2, log2
from fastrec.jit.simd import LANES, Vector, fma, load, store

GROUP = 4
WIDE = GROUP * LANES
CHUNK = 32  # time steps that are summed in float32 before they join a float64 total
_STEPS = np.arange(WIDE, dtype=np.int32) // LANES
_LOG_FLOOR = -90.0
_FLOOR = 2.0**_LOG_FLOOR


@inline
def _repeated(array: np.ndarray, index: int) -> Vector:
    return simd.tile(load(array, index * LANES, LANES), GROUP)


@inline
def _quarters(wide: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    return (
        simd.take(wide, 0, 16, 1),
        simd.take(wide, 16, 32, 1),
        simd.take(wide, 32, 48, 1),
        simd.take(wide, 48, 64, 1),
    )


@inline
def _sum_of_quarters(wide: Vector) -> Vector:
    a, b, c, d = _quarters(wide)
    return (a + b) + (c + d)


@inline
def _times_matrix(vectors: np.ndarray, first: int, matrix: np.ndarray, column: int) -> Vector:
    """Four entries of (the vector that starts at `first`) @ matrix."""
    product = simd.full(0, np.float32, WIDE)
    for row in range(len(matrix)):
        entries = load(matrix, (row * matrix.shape[1] + column) * LANES, WIDE)
        product = fma(_repeated(vectors, first + row), entries, product)
    return product


@inline
def _squared_distance(frames: np.ndarray, first: int, whitening: np.ndarray, state: int) -> Vector:
    """|W x + b|^2 at four time steps; each row of `whitening` is b and then that row of W."""
    n_dims = whitening.shape[1]
    squares = simd.full(0, np.float32, WIDE)
    for row in range(n_dims):
        entry = (state * n_dims + row) * (n_dims + 1)
        white = _repeated(whitening, entry)
        for dim in range(row + 1):
            values = load(frames, (first + dim) * WIDE, WIDE)
            white = fma(_repeated(whitening, entry + 1 + dim), values, white)
        squares = fma(white, white, squares)
    return squares


@kernel
def forward(
    startprob: np.ndarray,  # (blocks, padded states, 16)
    transmat: np.ndarray,  # (blocks, states, padded states, 16)
    whitening: np.ndarray,  # (blocks, states, dims, 1 + dims, 16), for base-2 logarithms
    constants: np.ndarray,  # (blocks, states, 16)
    frames: np.ndarray,  # (steps / 4, dims, 4, 16), or (..., 1) if the lanes share a sequence
    lengths: np.ndarray,  # (16,)
    alpha: np.ndarray,  # out: (steps, padded states, 16), or the last four steps only
    emissions: np.ndarray,  # out: as alpha, scaled
    spare: np.ndarray,  # (1, dims + states, 4, 16)
    log_likelihood: np.ndarray,  # out: (blocks, 16)
) -> None:
    """The scaled forward recursion of each block of 16 models."""
    for block in range(len(startprob)):
        models = startprob[block], transmat[block], whitening[block], constants[block]
        log_sum = _forward(models, frames, lengths, alpha, emissions, spare)
        store(log_likelihood, block * LANES, log_sum * LN2)


@inline
def _forward(
    models: tuple[np.ndarray, ...],
    frames: np.ndarray,
    lengths: np.ndarray,
    alpha: np.ndarray,
    emissions: np.ndarray,
    spare: np.ndarray,
) -> Vector:
    startprob, transmat, whitening, constants = models
    n_states, n_padded, n_dims = len(transmat), len(startprob), frames.shape[1]
    shared = frames.shape[3] == 1
    keep_all = not shared  # for training
    log_sum = simd.full(0, np.float64, LANES)
    inverse, previous = simd.full(1, np.float32, LANES), 0
    remaining = _repeated(lengths, 0) - load(_STEPS, 0, WIDE)
    for group in range(len(frames)):
        source, first = frames, group * n_dims
        if shared:
            for index in range(n_dims * GROUP):
                value = frames[group, index // GROUP, index % GROUP, 0]
                store(spare, index * LANES, simd.full(value, np.float32, LANES))
            source, first = spare, 0

        peak = simd.full(-np.inf, np.float32, WIDE)
        for state in range(n_states):
            density = _repeated(constants, state) - _squared_distance(
                source, first, whitening, state
            )
            store(spare, (n_dims + state) * WIDE, density)
            peak = simd.maximum(peak, density)
        base = group * GROUP * n_padded if keep_all else 0
        for state in range(n_states):
            relative = load(spare, (n_dims + state) * WIDE, WIDE) - peak
            a, b, c, d = _quarters(exp2(simd.maximum(relative, _LOG_FLOOR)))
            at, stride = (base + state) * LANES, n_padded * LANES
            store(emissions, at, a)
            store(emissions, at + stride, b)
            store(emissions, at + 2 * stride, c)
            store(emissions, at + 3 * stride, d)

        for step in range(GROUP):
            now = base + step * n_padded
            mass = simd.full(0, np.float32, WIDE)
            for state in range(0, n_padded, GROUP):
                if group == 0 and step == 0:
                    joint = load(startprob, state * LANES, WIDE)
                else:
                    joint = _times_matrix(alpha, previous, transmat, state)
                emission = load(emissions, (now + state) * LANES, WIDE) * simd.tile(inverse, GROUP)
                joint = simd.maximum(joint * emission, _FLOOR)
                store(alpha, (now + state) * LANES, joint)
                if keep_all:
                    store(emissions, (now + state) * LANES, emission)
                mass += joint
            scale = _sum_of_quarters(mass)
            store(spare, step * LANES, scale)
            inverse, previous = 1 / scale, now
        logs = simd.where(remaining > 0, peak + log2(load(spare, 0, WIDE)), 0)
        log_sum += simd.convert(_sum_of_quarters(logs), np.float64)
        remaining -= GROUP
    return log_sum


@inline
def _add_to(totals: np.ndarray, index: int, wide: Vector) -> None:
    store(totals, index * LANES, load(totals, index * LANES, WIDE) + simd.convert(wide, np.float64))


@kernel
def backward(
    transposed: np.ndarray,  # (to, padded from, 16)
    means: np.ndarray,  # (dims, padded states, 16)
    frames: np.ndarray,
    lengths: np.ndarray,
    alpha: np.ndarray,
    ahead: np.ndarray,  # the emissions from `forward`, which become emission * beta
    posteriors: np.ndarray,  # (CHUNK, padded states, 16)
    centred: np.ndarray,  # (2 + dims, CHUNK, 4, 16): u = (1, frame - mean), and a weighted row
    flows: np.ndarray,  # added to: (from, padded to, 16), expected moves over their probability
    moments: np.ndarray,  # added to: (1 + dims, 1 + dims, padded states, 16), lower triangle
) -> None:
    """The backward recursion after `forward`, and the sums that Baum-Welch needs.

    It ends with the posteriors of the first step in `posteriors[0]`.
    """
    n_steps, n_padded, n_dims = alpha.shape[0], alpha.shape[1], len(means)
    length = _repeated(lengths, 0)
    ones = simd.full(1, np.float32, WIDE)
    weighted = (1 + n_dims) * CHUNK
    for start in range((n_steps - 1) // CHUNK * CHUNK, -1, -CHUNK):
        stop = min(start + CHUNK, n_steps)
        for t in range(stop - 1, start - 1, -1):
            mass = simd.full(0, np.float32, WIDE)
            for state in range(0, n_padded, GROUP):
                mass += load(alpha, (t * n_padded + state) * LANES, WIDE)
            final = simd.tile(1 / _sum_of_quarters(mass), GROUP)
            for state in range(0, n_padded, GROUP):
                beta = final
                if t + 1 < n_steps:
                    onward = _times_matrix(ahead, (t + 1) * n_padded, transposed, state)
                    beta = simd.where(length > t + 1, onward, final)
                beta = simd.where(length > t, beta, 0)
                at = (t * n_padded + state) * LANES
                store(ahead, at, load(ahead, at, WIDE) * beta)
                store(posteriors, at - start * n_padded * LANES, load(alpha, at, WIDE) * beta)

        for state in range(0, n_padded, GROUP):
            for source in range(len(flows)):
                flow = simd.full(0, np.float32, WIDE)
                for t in range(max(start, 1), stop):
                    arriving = load(ahead, (t * n_padded + state) * LANES, WIDE)
                    flow = fma(_repeated(alpha, (t - 1) * n_padded + source), arriving, flow)
                _add_to(flows, source * n_padded + state, flow)

            for row in range(1 + n_dims):
                for t in range(start, stop):
                    u = ones
                    if row:
                        u = _repeated(frames, (t // GROUP * n_dims + row - 1) * GROUP + t % GROUP)
                        u -= load(means, ((row - 1) * n_padded + state) * LANES, WIDE)
                    posterior = load(posteriors, ((t - start) * n_padded + state) * LANES, WIDE)
                    store(centred, (row * CHUNK + t - start) * WIDE, u)
                    store(centred, (weighted + t - start) * WIDE, u * posterior)
                for column in range(row + 1):
                    moment = simd.full(0, np.float32, WIDE)
                    for t in range(stop - start):
                        u = load(centred, (column * CHUNK + t) * WIDE, WIDE)
                        moment = fma(u, load(centred, (weighted + t) * WIDE, WIDE), moment)
                    _add_to(moments, (row * (1 + n_dims) + column) * n_padded + state, moment)
