"""Many Gaussian HMMs that are trained and scored together."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastrec.hmm import starting, training
from fastrec.hmm.blocks import Blocks, Frames, trellis_for
from fastrec.hmm.inference import Engine, checked_bounds
from fastrec.hmm.model import GaussianHMM
from fastrec.hmm.parameters import Parameters, checked_frames
from fastrec.hmm.updating import Rules, Statistics
from fastrec.jit.simd import LANES
from fastrec.parallel import thread_map

_ROUNDING = 1e-5  # of sums in float32
_MIN_VARIANCE = 1e-6  # of the data's own


class _Settings(NamedTuple):
    most_states: int
    fewest_states: int
    n_iter: int
    tol: float
    min_covar: float
    seed: int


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
    ) -> HMMBank:
        """Train a full-covariance model on each (n_frames, n_dims) sequence.

        With `min_components`, each model starts from `n_components` states, loses its least
        probable one again and again, and keeps the size with the best BIC. The other options are
        those of `GaussianHMM`. No model depends on the other sequences.
        """
        starting.check_options(n_components, n_iter, min_covar)
        fewest = n_components if min_components is None else min_components
        if not 1 <= fewest <= n_components:
            raise ValueError(f"min_components must be 1 to {n_components}, not {min_components}")
        settings = _Settings(n_components, fewest, n_iter, tol, min_covar, random_state)
        frames = [checked_frames(each) for each in sequences]
        if len({each.shape[1] for each in frames}) != 1:
            raise ValueError("need at least one sequence, and the same dimensions in all")
        order = sorted(range(len(frames)), key=lambda index: len(frames[index]))
        blocks = thread_map(
            lambda block: _train([frames[i] for i in block], settings),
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
        scores[exact] = thread_map(lambda index: _exact_score(self.models[index], frames), exact)
        return scores

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, index: int) -> GaussianHMM:
        return GaussianHMM.from_parameters(self.models[index])

    def __add__(self, other: HMMBank) -> HMMBank:
        return HMMBank(self.models + other.models)

    @functools.cached_property
    def _groups(self) -> list[tuple[np.ndarray, Blocks]]:
        sizes = np.array([len(model.means) for model in self.models])
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        return [(each, Blocks(Parameters.stack([self.models[i] for i in each]))) for each in groups]


def _exact_score(model: Parameters, frames: np.ndarray) -> float:
    return Engine.of(model).log_likelihood(frames, checked_bounds(None, len(frames)))


def _train(sequences: Sequence[np.ndarray], settings: _Settings) -> list[Parameters]:
    """Training sees standardised frames, which spares float32 their unit and origin."""
    spreads = [starting.Spread.of(each) for each in sequences]
    standard = [spread.standardised(each) for spread, each in zip(spreads, sequences, strict=True)]
    rules = Rules(
        np.array([spread.floor(settings.min_covar, _MIN_VARIANCE) for spread in spreads]), _ROUNDING
    )
    frames, n_states = Frames(standard), settings.most_states
    trellis = trellis_for(frames, n_states)

    def expect(models: Parameters) -> Statistics:
        return Blocks(models).statistics(frames, trellis)

    def train(start: Parameters) -> training.Trained:
        return training.baum_welch(start, expect, rules, settings.n_iter, settings.tol)

    starts = [
        starting.initial(each, starting.clustered(each, n_states, settings.seed), n_states, floor)
        for each, floor in zip(standard, rules.floor, strict=True)
    ]
    n_frames = np.array([len(each) for each in sequences])
    chosen = training.prune_by_bic(
        Parameters.stack(starts), train, n_frames, settings.fewest_states
    )
    return [model.rescaled(*spread) for model, spread in zip(chosen, spreads, strict=True)]
