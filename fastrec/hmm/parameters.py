"""The parameters of Gaussian HMMs and what follows from them alone.

Each array may have a leading axis over models with the same number of states.
"""

from typing import Any, NamedTuple

import numpy as np

from fastrec.hmm import covariances


class Parameters(NamedTuple):
    """lambda = (pi, A, B) of section 3.1 in Bicego et al. (2005)."""

    startprob: np.ndarray  # (..., n_states)
    transmat: np.ndarray  # (..., from, to)
    means: np.ndarray  # (..., n_states, n_dims)
    covars: np.ndarray  # (..., n_states, n_dims, n_dims)

    @classmethod
    def stack(cls, models: list[Parameters]) -> Parameters:
        """Single models as one batch."""
        return cls(*map(np.stack, zip(*models, strict=True)))

    def pick(self, index: Any) -> Parameters:
        """One model of a batch, or several."""
        return Parameters(*(array[index] for array in self))

    def rescaled(self, scale: np.ndarray, offset: np.ndarray) -> Parameters:
        """The same models for frames `x * scale + offset`; both are (..., n_dims)."""
        scale, offset = scale[..., None, :], offset[..., None, :]
        covars = self.covars * scale[..., None] * scale[..., None, :]
        return self._replace(means=self.means * scale + offset, covars=covars)

    def whitening(self) -> tuple[np.ndarray, np.ndarray]:
        """Lower triangular W and c such that log N(x) = c - |W (x - mean)|^2 / 2."""
        root = np.linalg.cholesky(self.covars)
        log_root = np.log(np.diagonal(root, axis1=-2, axis2=-1) * np.sqrt(2 * np.pi))
        return np.linalg.inv(root), -log_root.sum(axis=-1)

    def n_free(self, covariance_type: str = "full") -> int:
        """The number of free parameters in one model."""
        n_states, n_dims = self.means.shape[-2:]
        n_covariances = covariances.n_free(covariance_type, n_states, n_dims)
        return n_states**2 - 1 + n_states * n_dims + n_covariances


def stationary(startprob: np.ndarray, transmat: np.ndarray) -> np.ndarray:
    """The share of time that a chain spends in each state in the long run."""
    lazy = (transmat + np.eye(transmat.shape[-1])) / 2  # so it cannot oscillate
    for _ in range(48):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=-1, keepdims=True)
    return np.einsum("...i,...ij->...j", startprob, lazy)


def checked_parameters(*arrays: Any) -> Parameters:
    """A single model from start probabilities, transitions, means and covariances."""
    model = Parameters(*(np.array(each, float, order="C") for each in arrays))
    if model.means.ndim != 2 or not model.means.size:
        raise ValueError(f"means_ must have shape (n_states, n_dims), not {model.means.shape}")
    n, d = model.means.shape
    for name, array, shape in zip(
        model._fields, model, [(n,), (n, n), (n, d), (n, d, d)], strict=True
    ):
        if array.shape != shape:
            raise ValueError(f"{name}_ must have shape {shape}, not {array.shape}")
        if not np.isfinite(array).all():
            raise ValueError(f"{name}_ holds NaN or infinity")
    for name, rows in (("startprob_", model.startprob), ("each row of transmat_", model.transmat)):
        if rows.min() < 0 or np.abs(rows.sum(axis=-1) - 1).max() > 1e-5:
            raise ValueError(f"{name} must hold probabilities that sum to 1")
    try:
        np.linalg.cholesky(model.covars)
    except np.linalg.LinAlgError:
        raise ValueError("covars_ must be positive definite in every state") from None
    if not np.allclose(model.covars, model.covars.mT, atol=1e-9 * model.covars.max()):
        raise ValueError("covars_ must be symmetric in every state")
    return model


def checked_frames(sequence: Any, n_dims: int | None = None) -> np.ndarray:
    """A sequence as finite (n_frames, n_dims) floats; a flat one has one dimension."""
    frames = np.asarray(sequence, float, order="C")
    frames = frames[:, None] if frames.ndim == 1 else frames
    if frames.ndim != 2 or not frames.size:
        raise ValueError(f"a sequence must have shape (n_frames, n_dims), not {frames.shape}")
    if n_dims not in (None, frames.shape[1]):
        raise ValueError(f"expected {n_dims} values a frame, not {frames.shape[1]}")
    if not -1e100 < frames.min() <= frames.max() < 1e100:
        raise ValueError("the sequence holds NaN, infinity or values beyond 1e100")
    frames = np.require(frames, requirements="A").view()
    frames.flags.writeable = False  # so that the kernels compile once for all arrays
    return frames
