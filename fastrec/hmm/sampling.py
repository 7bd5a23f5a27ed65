"""Random sequences from one model."""

from typing import Any

import numpy as np

from fastrec.hmm.parameters import Parameters
from fastrec.jit import kernel


def sampled(model: Parameters, n_frames: int, generator: Any) -> tuple[np.ndarray, np.ndarray]:
    """Frames and their states, from any of NumPy's generators."""
    states = np.empty(n_frames, np.intp)
    limits = np.vstack([model.transmat, model.startprob]).cumsum(axis=1)
    _walk(np.ascontiguousarray(limits / limits[:, -1:]), generator.random(n_frames), states)
    frames = generator.standard_normal((n_frames, model.means.shape[1]))
    for state, root in enumerate(np.linalg.cholesky(model.covars)):
        own = np.flatnonzero(states == state)
        frames[own] = model.means[state] + frames[own] @ root.T
    return frames, states


@kernel
def _walk(limits: np.ndarray, draws: np.ndarray, states: np.ndarray) -> None:
    source = len(limits) - 1  # the row of the start
    for t in range(len(draws)):
        state = 0
        while limits[source, state] <= draws[t]:
            state += 1
        states[t] = source = state
