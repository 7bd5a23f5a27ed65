"""What one model says about sequences: its Gaussians' table, fed to the recursions."""

from typing import Any, NamedTuple

import numpy as np

from fastrec.hmm import gaussians, recursions
from fastrec.hmm.gaussians import Gaussians, log_densities
from fastrec.hmm.parameters import Parameters, checked_frames
from fastrec.hmm.recursions import Chain, Smoothed
from fastrec.hmm.updating import Statistics


class Engine(NamedTuple):
    """A single model as the kernels take it. `bounds` are those of `recursions`."""

    chain: Chain
    gaussians: Gaussians

    @classmethod
    def of(cls, model: Parameters) -> Engine:
        """Factor the covariances, and pad the states."""
        return cls(Chain.of(model.startprob, model.transmat), Gaussians.of(model))

    def checked(self, sequences: Any, lengths: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The frames and bounds of sequences that are laid end to end."""
        frames = checked_frames(sequences, self.gaussians.means.shape[1])
        return frames, checked_bounds(lengths, len(frames))

    def log_likelihood(self, frames: np.ndarray, bounds: np.ndarray) -> float:
        """log p(frames)."""
        return recursions.log_likelihood(self.chain, log_densities(self.gaussians, frames), bounds)

    def viterbi(self, frames: np.ndarray, bounds: np.ndarray) -> tuple[float, np.ndarray]:
        """The log probability of the likeliest path, and the path."""
        return recursions.viterbi(self.chain, log_densities(self.gaussians, frames), bounds)

    def smooth(self, frames: np.ndarray, bounds: np.ndarray) -> Smoothed:
        """The forward-backward procedure."""
        return recursions.smooth(self.chain, log_densities(self.gaussians, frames), bounds)

    def statistics(self, frames: np.ndarray, bounds: np.ndarray, is_diagonal: bool) -> Statistics:
        """The E step."""
        total, posteriors, transitions = self.smooth(frames, bounds)
        return Statistics(
            total,
            posteriors[bounds[:-1], : len(transitions)].sum(axis=0),
            transitions,
            gaussians.moments(self.gaussians.means, frames, posteriors, is_diagonal),
        )


def checked_bounds(lengths: Any, n_frames: int) -> np.ndarray:
    """The first frame of each sequence, and then the number of frames."""
    if lengths is None:
        return np.array([0, n_frames], np.intp)
    sizes = np.ravel(lengths)
    if sizes.dtype.kind not in "iu" or sizes.sum() != n_frames or sizes.min() < 1:
        raise ValueError(f"lengths must be positive integers that sum to {n_frames}")
    return np.concatenate([[0], sizes.astype(np.intp).cumsum()])
