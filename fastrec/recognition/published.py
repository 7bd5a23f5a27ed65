"""The method of Bicego, Castellani and Murino: an HMM for each view, and the likeliest wins."""

from dataclasses import dataclass, field, replace

import numpy as np

from fastrec.batches import stream, study
from fastrec.checks import numbers
from fastrec.hmm import HMMBank, wavelet_sequence
from fastrec.hmm.wavelets import MAX_WINDOW
from fastrec.images import ImageLike, Picture, read_image
from fastrec.jit.simd import LANES
from fastrec.recognition.thumbnails import no_thumbnails, thumbnail

MAX_STATES = 64
MAX_PIXELS = 1024 * 1024
_TOLERANCE = 3.0  # nats
_MAX_ITERATIONS = 20
# Overlapping windows are far from independent, so a sequence counts as this many observations.
_EFFECTIVE_WINDOWS = 40


@dataclass(frozen=True)
class PublishedViews:
    """The options are those of `Recognizer`."""

    window: int
    overlap: float
    n_coefficients: int
    wavelet: str
    n_states: tuple[int, int]
    min_covar: float
    bank: HMMBank = field(default_factory=HMMBank)
    fits: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of each view, in nats a window
    thumbnails: np.ndarray = field(default_factory=no_thumbnails)

    known_score = 0.7

    def __post_init__(self) -> None:
        fewest, most = numbers(self.n_states, 2, "n_states", "(fewest, most)")
        if not 1 <= fewest <= most <= MAX_STATES:
            raise ValueError(f"n_states must rise within 1 to {MAX_STATES}, not {self.n_states}")
        self._sequence(np.zeros((MAX_WINDOW, MAX_WINDOW), np.uint8))  # checks the other options

    def taught(self, images: list[ImageLike]) -> "PublishedViews":
        """These views and some more."""
        blank = self.only(np.zeros(0, int))
        sequences, thumbnails = zip(*study(blank._lesson, images), strict=True)
        blocks = [sequences[start : start + LANES] for start in range(0, len(sequences), LANES)]
        banks, fits = zip(*stream(blank._train, blocks), strict=True)
        return replace(
            self,
            bank=sum(banks, self.bank),
            fits=np.concatenate([self.fits, *fits]),
            thumbnails=np.vstack([self.thumbnails, thumbnails]),
        )

    def only(self, kept: np.ndarray) -> "PublishedViews":
        """The views with these numbers."""
        return replace(
            self,
            bank=HMMBank(self.bank.models[n] for n in kept),
            fits=self.fits[kept],
            thumbnails=self.thumbnails[kept],
        )

    def compare(self, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
        """For each view, a score from 0 to 1 and a log-likelihood up to a constant."""
        frames = self._sequence(*picture)
        per_window = self.bank.score(frames) / len(frames)
        return np.exp(-np.abs(per_window - self.fits)), per_window * _EFFECTIVE_WINDOWS

    def _lesson(self, image: ImageLike) -> tuple[np.ndarray, np.ndarray]:
        picture = read_image(image)
        if picture.grey.min() == picture.grey.max():
            raise ValueError("it has no contrast")
        return self._sequence(*picture), thumbnail(picture.grey)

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
            raise ValueError(f"the paper's method takes crops of up to {MAX_PIXELS} pixels")
        if grey.dtype != np.uint8:  # `min_covar` is in 8-bit grey levels
            grey = (grey - grey.min()) * (255 / (np.ptp(grey) or 1))
        grey = grey if opaque is None else grey * opaque
        return wavelet_sequence(grey, self.window, self.overlap, self.n_coefficients, self.wavelet)
