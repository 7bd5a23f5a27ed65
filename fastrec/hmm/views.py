"""The method of Bicego, Castellani and Murino: an HMM for each view, and the likeliest wins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from fastrec.arguments import numbers
from fastrec.cache import Arrays, Cache
from fastrec.errors import BadImage
from fastrec.hmm.bank import HMMBank
from fastrec.hmm.parameters import checked_parameters
from fastrec.hmm.wavelets import MAX_WINDOW, wavelet_sequence
from fastrec.imaging.ranges import nominal_white
from fastrec.imaging.reading import Picture
from fastrec.jit.simd import LANES
from fastrec.lessons import Lesson, Material
from fastrec.parallel.batches import stream
from fastrec.parallel.studying import study
from fastrec.protocols import Comparison

_OPTIONS = "window", "overlap", "n_coefficients", "wavelet", "n_states", "min_covar"
MAX_STATES = 64
MAX_PIXELS = 1024 * 1024
_TOLERANCE = 3.0  # nats
_MAX_ITERATIONS = 20
# Overlapping windows are far from independent, so a sequence counts as this many observations.
_EFFECTIVE_WINDOWS = 40


@dataclass(frozen=True)
class PublishedViews:
    """A `RecognisingMethod` whose options are those of `Recognizer`."""

    name: ClassVar[str] = "paper"
    features_version: ClassVar[int] = 1
    known_score: ClassVar[float] = 0.7
    sees_colour: ClassVar[bool] = False

    window: int
    overlap: float
    n_coefficients: int
    wavelet: str
    n_states: tuple[int, int]
    min_covar: float
    bank: HMMBank = field(default_factory=HMMBank)
    fits: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of each view, in nats a window
    lessons: Sequence[Lesson] = ()

    def __post_init__(self) -> None:
        fewest, most = numbers(self.n_states, 2, "n_states", "(fewest, most)")
        if not 1 <= fewest <= most <= MAX_STATES:
            raise ValueError(f"n_states must rise within 1 to {MAX_STATES}, not {self.n_states}")
        self._sequence(np.zeros((MAX_WINDOW, MAX_WINDOW), np.uint8))  # checks the other options

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OPTIONS}

    def taught(self, materials: Iterable[Material]) -> Self:
        blank = self.only([])
        lessons, sequences = zip(*study(blank._coded, materials), strict=True)
        blocks = [sequences[start : start + LANES] for start in range(0, len(sequences), LANES)]
        banks, fits = zip(*stream(blank._train, blocks), strict=True)
        bank, lessons = sum(banks, self.bank), (*self.lessons, *lessons)
        return replace(self, bank=bank, fits=np.concatenate([self.fits, *fits]), lessons=lessons)

    def only(self, kept: Sequence[int]) -> Self:
        return replace(
            self,
            bank=HMMBank(self.bank.models[n] for n in kept),
            fits=self.fits[list(kept)],
            lessons=[self.lessons[n] for n in kept],
        )

    def features(self) -> Arrays:
        """The parameters of all HMMs, end to end."""
        models = self.bank.models
        return {
            "n_states": np.array([len(model.means) for model in models], np.int64),
            "startprob": np.concatenate([model.startprob for model in models]),
            "transmat": np.concatenate([model.transmat.ravel() for model in models]),
            "means": np.concatenate([model.means for model in models]),
            "covars": np.concatenate([model.covars for model in models]),
            "fits": self.fits,
        }

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        sizes = cache.array("n_states", np.int64, (len(lessons),), 1, MAX_STATES)

        def parts(name: str, lengths: np.ndarray, *shape: int) -> list[np.ndarray]:
            whole = cache.array(name, float, (lengths.sum(), *shape))
            return np.split(whole, lengths.cumsum()[:-1])

        n_dims, flat = self.n_coefficients, parts("transmat", sizes**2)
        transmats = [each.reshape(n, n) for each, n in zip(flat, sizes, strict=True)]
        means, covars = parts("means", sizes, n_dims), parts("covars", sizes, n_dims, n_dims)
        starts = parts("startprob", sizes)
        bank = HMMBank(map(checked_parameters, starts, transmats, means, covars, strict=True))
        return replace(
            self, bank=bank, fits=cache.array("fits", float, sizes.shape), lessons=lessons
        )

    def compare(self, picture: Picture, pixels: np.ndarray) -> Comparison:
        frames = self._sequence(*picture)
        per_window = self.bank.score(frames) / len(frames)
        evidence = per_window * _EFFECTIVE_WINDOWS
        return Comparison(evidence, lambda: np.exp(-np.abs(per_window - self.fits)))

    def _coded(self, material: Material) -> tuple[Lesson, np.ndarray]:
        picture = (lesson := material.read()).picture()
        if picture.grey.min() == picture.grey.max():
            raise BadImage("it has no contrast")
        return lesson, self._sequence(*picture)

    def _train(self, sequences: list[np.ndarray]) -> tuple[HMMBank, list[float]]:
        fewest, most = self.n_states
        bank = HMMBank.fit(
            sequences,
            most,
            _MAX_ITERATIONS,
            _TOLERANCE,
            min_components=fewest,
            min_covar=self.min_covar,
        )
        return bank, [bank[n].score(frames) / len(frames) for n, frames in enumerate(sequences)]

    def _sequence(self, grey: np.ndarray, opaque: np.ndarray | None = None) -> np.ndarray:
        if grey.size > MAX_PIXELS:
            raise BadImage(f"the paper's method takes crops of up to {MAX_PIXELS} pixels")
        if grey.dtype != np.uint8:  # `min_covar` is in 8-bit grey levels
            grey = grey * np.float32(255 / nominal_white(grey))
        grey = grey if opaque is None else grey * opaque
        return wavelet_sequence(grey, self.window, self.overlap, self.n_coefficients, self.wavelet)
