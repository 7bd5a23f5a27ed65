"""Many Gaussian HMMs that are trained and scored together."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastrec.hmm import training
from fastrec.hmm.blocks import Blocks, Frames, trellis_for
from fastrec.hmm.model import GaussianHMM
from fastrec.hmm.parameters import Parameters, checked_frames
from fastrec.jit.simd import LANES
from fastrec.parallel import thread_map


class HMMBank:
    """A sequence of `GaussianHMM`s over the same observations; their states may differ in number.

    `bank[i]` is a copy of one model, and `bank + other` joins two banks.
    """

    def __init__(self, models: Iterable[GaussianHMM | Parameters] = ()) -> None:
        self.models = [m.parameters() if isinstance(m, GaussianHMM) else m for m in models]
        if len({model.means.shape[1] for model in self.models}) > 1:
            raise ValueError("the models of a bank must have the same number of dimensions")

    @classmethod
    def fit(
        cls,
        sequences: Iterable[Any],
        n_components: int = 8,
        n_iter: int = 100,
        tol: float = 1e-2,
        *,
        min_components: int | None = None,
        min_covar: float = 0.0,
        random_state: int = 0,
    ) -> "HMMBank":
        """Train a full-covariance model on each (n_frames, n_dims) sequence.

        With `min_components`, each model starts from `n_components` states, loses its least
        probable one again and again, and keeps the size with the best BIC. The other options are
        those of `GaussianHMM`. No model depends on the other sequences.
        """
        settings = training.Settings(n_components, n_iter, tol, min_covar)
        fewest = n_components if min_components is None else min_components
        if not 1 <= fewest <= n_components:
            raise ValueError(f"min_components must be 1 to {n_components}, not {min_components}")
        frames = [checked_frames(each) for each in sequences]
        if len({each.shape[1] for each in frames}) != 1:
            raise ValueError("need at least one sequence, and the same dimensions in all")
        order = sorted(range(len(frames)), key=lambda index: len(frames[index]))
        blocks = thread_map(
            lambda block: _train([frames[i] for i in block], settings, fewest, random_state),
            [order[start : start + LANES] for start in range(0, len(order), LANES)],
        )
        models = [model for block in blocks for model in block]
        return cls(models[rank] for rank in np.argsort(order))

    def score(self, sequence: Any) -> np.ndarray:
        """The log-likelihood of one sequence under every model."""
        scores = np.empty(len(self))
        if not self.models:
            return scores
        frames = checked_frames(sequence, self.models[0].means.shape[1])
        columns = np.array(frames.T, order="C")  # NumPy reduces along rows far faster
        origin = columns.mean(axis=1)
        columns -= origin[:, None]
        with np.errstate(over="ignore"):
            shared, reach = Frames([columns.T], shared=True), np.abs(columns).max(axis=1)
        for members, blocks in self._groups:
            scores[members] = blocks.score(shared, origin, reach)
        exact = np.flatnonzero(np.isnan(scores)).tolist()
        scores[exact] = thread_map(lambda index: self[index].score(frames), exact)
        return scores

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, index: int) -> GaussianHMM:
        return GaussianHMM.from_parameters(self.models[index])

    def __add__(self, other: "HMMBank") -> "HMMBank":
        return HMMBank(self.models + other.models)

    @functools.cached_property
    def _groups(self) -> list[tuple[np.ndarray, Blocks]]:
        sizes = np.array([len(model.means) for model in self.models])
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        return [(each, Blocks(Parameters.stack([self.models[i] for i in each]))) for each in groups]


def _train(
    sequences: Sequence[np.ndarray], settings: training.Settings, min_states: int, seed: int
) -> list[Parameters]:
    standard, scales, offsets = zip(*map(training.standardise, sequences), strict=True)
    floors = settings.floor(np.array(scales))
    frames = Frames(standard)
    trellis = trellis_for(frames, settings.n_components)

    def train(start: Parameters) -> training.Trained:
        return training.baum_welch(
            start, lambda models: Blocks(models).statistics(frames, trellis), floors, settings
        )

    starts = [
        training.initial(each, settings.n_components, floor, seed)
        for each, floor in zip(standard, floors, strict=True)
    ]
    n_frames = np.array([len(each) for each in sequences])
    chosen = training.prune_by_bic(Parameters.stack(starts), train, n_frames, min_states)
    return [model.rescaled(*unit) for model, *unit in zip(chosen, scales, offsets, strict=True)]
