"""Where training starts. Neither the frames' unit and origin nor a far outlier changes it."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from fastrec.estimation.kmeans import k_means
from fastrec.hmm.parameters import Parameters
from fastrec.hmm.updating import normalised

_SAMPLED = 256  # frames from which the bulk is judged
_FAR = 1000  # times the range of the middle 80 % of the frames: an outlier


class Spread(NamedTuple):
    """The mean and standard deviation of each dimension, but for far outliers."""

    scale: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, frames: np.ndarray) -> Spread:
        """A constant dimension gets the scale of the widest."""
        columns = np.array(frames.T, order="C")  # NumPy reduces along rows far faster
        sample = np.sort(columns[:, :: len(frames) // _SAMPLED + 1], axis=1)
        tenth = sample.shape[1] // 10
        low, high = sample[:, tenth, None], sample[:, -1 - tenth, None]
        reach = np.where(high > low, _FAR * (high - low), np.inf)
        columns = np.where(np.abs(columns - low) > reach, low, columns)
        offset, varies = columns.mean(axis=1), np.ptp(columns, axis=1) > 0
        scale = np.sqrt(np.square(columns - offset[:, None]).mean(axis=1)) * varies
        scale[scale == 0] = scale.max() or 1
        return cls(scale, offset)

    def standardised(self, frames: np.ndarray) -> np.ndarray:
        """Frames of zero mean and unit variance."""
        return ((frames.T - self.offset[:, None]) / self.scale[:, None]).T

    def floor(self, min_covar: float, least: float) -> np.ndarray:
        """What is added to each standardised variance, but no less than `least`."""
        return np.maximum(min_covar / self.scale**2, least)


def check_options(n_components: int, n_iter: int, min_covar: float) -> None:
    """Refuse what cannot be trained."""
    for name, value, least in ("n_components", n_components, 1), ("n_iter", n_iter, 0):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    if not 0 <= min_covar < np.inf:
        raise ValueError(f"min_covar must be zero or positive, not {min_covar}")


def clustered(frames: np.ndarray, n_states: int, seed: int) -> np.ndarray:
    """A state for each standardised frame, by k-means."""
    return k_means(np.clip(frames, -_FAR, _FAR), n_states, seed)


def initial(frames: np.ndarray, states: np.ndarray, n_states: int, floor: np.ndarray) -> Parameters:
    """A single model from standardised frames, and a guess at the state of each."""
    moves = np.bincount(states[:-1] * n_states + states[1:], minlength=n_states**2) + 1.0
    sizes = np.maximum(np.bincount(states, minlength=n_states), 1)
    means = np.array([np.bincount(states, column, n_states) / sizes for column in frames.T]).T
    squares = np.square(frames - means[states]).T
    own = np.array([np.bincount(states, column, n_states) / sizes for column in squares]).T
    is_wild = own > _FAR**2  # such a cluster keeps its variance to itself
    pooled = sizes @ (own * ~is_wild) / len(frames)
    return Parameters(
        np.full(n_states, 1 / n_states),
        normalised(moves.reshape(n_states, n_states)),
        means,
        (np.where(is_wild, own, pooled) + floor)[..., None] * np.eye(frames.shape[1]),
    )
