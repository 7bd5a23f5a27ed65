"""The method of Bicego, Castellani and Murino: an HMM for each view, and the likeliest wins."""

from dataclasses import dataclass, field, replace

import numpy as np

from fastrec.hmm import HMMBank, wavelet_sequence
from fastrec.images import Picture
from fastrec.jit import thread_map

_TOLERANCE = 1e-3  # nats a window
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

    known_score = 0.7

    def taught(self, pictures: list[Picture]) -> "PublishedViews":
        """These views and some more."""
        sequences = thread_map(self._sequence, pictures)
        added = HMMBank.fit(
            sequences,
            self.n_states[1],
            _MAX_ITERATIONS,
            _TOLERANCE * len(sequences[0]),
            min_components=self.n_states[0],
            min_covar=self.min_covar,
        )
        fits = [added[n].score(frames) / len(frames) for n, frames in enumerate(sequences)]
        return replace(self, bank=self.bank + added, fits=np.append(self.fits, fits))

    def only(self, kept: np.ndarray) -> "PublishedViews":
        """The views with these numbers."""
        return replace(self, bank=HMMBank(self.bank.models[n] for n in kept), fits=self.fits[kept])

    def compare(self, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
        """For each view, a score from 0 to 1 and a log-likelihood up to a constant."""
        frames = self._sequence(picture)
        per_window = self.bank.score(frames) / len(frames)
        return np.exp(-np.abs(per_window - self.fits)), per_window * _EFFECTIVE_WINDOWS

    def _sequence(self, picture: Picture) -> np.ndarray:
        grey = picture.grey
        if grey.dtype != np.uint8:  # `min_covar` is in 8-bit grey levels
            grey = (grey - grey.min()) * (255 / (np.ptp(grey) or 1))
        if picture.opaque is not None:
            grey = grey * picture.opaque
        return wavelet_sequence(grey, self.window, self.overlap, self.n_coefficients, self.wavelet)
