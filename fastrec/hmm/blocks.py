"""Models and sequences laid out in blocks of 16 for the kernels in `lanes`."""

import functools
from collections.abc import Sequence

import numpy as np

from fastrec.hmm import lanes
from fastrec.hmm.lanes import CHUNK, GROUP
from fastrec.hmm.parameters import Parameters
from fastrec.hmm.updating import MIN_PROBABILITY, Statistics
from fastrec.jit.maths import LN2
from fastrec.jit.simd import LANES, aligned_zeros, padded
from fastrec.parallel import even_slices, thread_map

_WORK_PER_CALL = 2**23  # about a millisecond, so that a thread that is held up delays little
_MAX_GAIN = 2e4  # standard deviations across a sequence, beyond which float32 is too coarse


def _in_lanes(array: np.ndarray, pad_states: bool = False) -> np.ndarray:
    """(n, ...) as float32 (blocks, ..., 16). Spare lanes repeat a model; spare states are zero."""
    n_blocks, (*inner, width) = padded(len(array)) // LANES, array.shape[1:]
    blocks = aligned_zeros((n_blocks, *inner, padded(width, GROUP) if pad_states else width, LANES))
    models = array[np.minimum(np.arange(n_blocks * LANES), len(array) - 1)]
    with np.errstate(over="ignore"):
        blocks[..., :width, :] = np.moveaxis(models.reshape(n_blocks, LANES, *inner, width), 1, -1)
    return blocks


class Frames:
    """Up to 16 sequences, one to a lane, or with `shared` one sequence for every lane."""

    def __init__(self, sequences: Sequence[np.ndarray], shared: bool = False) -> None:
        lengths = [len(each) for each in sequences]
        self.lengths = np.resize(np.array(lengths, np.int32), LANES)
        n_steps, n_dims = padded(max(lengths), GROUP), sequences[0].shape[1]
        steps = np.zeros((1 if shared else LANES, n_steps, n_dims), np.float32)
        for lane, sequence in enumerate(sequences):
            steps[lane, : len(sequence)] = sequence
        grouped = steps.reshape(len(steps), -1, GROUP, n_dims).transpose(1, 3, 2, 0)
        self.values = aligned_zeros(grouped.shape)
        self.values[:] = grouped


class Blocks:
    """Models with the same number of states."""

    def __init__(self, models: Parameters) -> None:
        matrices, constants = models.whitening()
        matrices /= np.sqrt(2 * LN2)
        self.models = models
        self._matrices = matrices.reshape(-1, matrices.shape[-1])
        self._white_means = (matrices @ models.means[..., None])[..., 0]
        self._whitening = _in_lanes(np.insert(matrices, 0, 0, axis=-1))
        self._constants = _in_lanes(constants / LN2)
        self._startprob = _in_lanes(models.startprob, pad_states=True)
        self._transmat = _in_lanes(models.transmat, pad_states=True)

    def score(self, frames: Frames, origin: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """Log-likelihoods of frames given relative to `origin`, and within `reach` of it.

        NaN stands for a model that needs the exact recursion.
        """
        whitening, scores = self._whitening_at(origin), np.empty((len(self._startprob), LANES))
        work = len(frames.values) * GROUP * len(self.models.means) * self.models.means[0].size
        parts = even_slices(len(scores), work // _WORK_PER_CALL)
        trellis = aligned_zeros((len(parts), 2, GROUP, *self._startprob.shape[1:]))
        jobs = list(zip(parts, trellis, strict=True))
        thread_map(lambda job: self._forward(frames, whitening, scores, *job), jobs)
        scores = scores.ravel()[: len(self.models.means)]
        return np.where((self._gains @ reach < _MAX_GAIN) & np.isfinite(scores), scores, np.nan)

    @functools.cached_property
    def _gains(self) -> np.ndarray:
        """The most standard deviations in a unit of each dimension; NaN if a move is forbidden."""
        rarest = np.minimum(self.models.startprob.min(1), self.models.transmat.min((1, 2)))
        gains = np.abs(self._matrices).reshape(len(rarest), -1, self._matrices.shape[1]).max(1)
        return np.where(rarest[:, None] > MIN_PROBABILITY / 2, gains, np.nan)

    def statistics(self, frames: Frames, trellis: np.ndarray) -> Statistics:
        """The E step of up to 16 models, each on its own standardised sequence."""
        n_models, n_states, n_dims = self.models.means.shape
        n_steps, n_padded = len(frames.values) * GROUP, padded(n_states, GROUP)
        trellis = trellis[: 2 * n_steps * n_padded].reshape(2, n_steps, n_padded, LANES)
        trellis[1, :, n_states:] = 0
        scores = np.empty((1, LANES))
        self._forward(frames, self._whitening_at(np.zeros(n_dims)), scores, slice(1), trellis)
        posteriors = aligned_zeros((CHUNK, n_padded, LANES))
        flows = np.zeros((n_states, n_padded, LANES))
        moments = np.zeros((1 + n_dims, 1 + n_dims, n_padded, LANES))
        lanes.backward(
            _in_lanes(self.models.transmat.mT, pad_states=True)[0],
            _in_lanes(self.models.means.mT, pad_states=True)[0],
            frames.values,
            frames.lengths,
            *trellis,
            posteriors,
            aligned_zeros((2 + n_dims, CHUNK, GROUP, LANES)),
            flows,
            moments,
        )
        upper = moments.T[:n_models, :n_states]
        return Statistics(
            scores[0, :n_models],
            posteriors[0].T[:n_models, :n_states].astype(float),
            flows.T[:n_models, :n_states].mT * self.models.transmat,
            upper + np.triu(upper, 1).mT,
        )

    def _whitening_at(self, origin: np.ndarray) -> np.ndarray:
        """The offsets are found in float64, which spares float32 a far origin."""
        whitening = aligned_zeros(self._whitening.shape)
        whitening[:] = self._whitening
        white_origin = np.einsum("rd,d->r", self._matrices, origin).reshape(self._white_means.shape)
        whitening[:, :, :, 0] = _in_lanes(white_origin - self._white_means)
        return whitening

    def _forward(
        self,
        frames: Frames,
        whitening: np.ndarray,
        scores: np.ndarray,
        part: slice,
        trellis: np.ndarray,
    ) -> None:
        models = self._startprob, self._transmat, whitening, self._constants
        spare = aligned_zeros((1, sum(self.models.means.shape[1:]), GROUP, LANES))
        arguments = frames.values, frames.lengths, *trellis, spare, scores[part]
        lanes.forward(*(array[part] for array in models), *arguments)


def trellis_for(frames: Frames, n_states: int) -> np.ndarray:
    """Room for `Blocks.statistics` with up to `n_states` states."""
    return aligned_zeros((2 * len(frames.values) * GROUP * padded(n_states, GROUP), LANES))
