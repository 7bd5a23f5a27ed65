"""Grey values to a few levels: one for the backdrop and the rest for the objects."""

from typing import NamedTuple

import numpy as np

from fastrec.imaging.backdrop import plain_backdrop

BACKDROP = -1


class Quantiser(NamedTuple):
    """All objects share one quantiser, because Bayes' rule must weigh the same observations."""

    backdrop: float
    tolerance: float
    thresholds: np.ndarray

    @classmethod
    def fit(cls, images: list[np.ndarray], n_levels: int) -> Quantiser:
        """Maximise the entropy of the object levels, which makes them equally frequent."""
        backdrops = [each for each in map(plain_backdrop, images) if each is not None]
        if not backdrops:
            raise ValueError("the paper's method needs teaching images with a plain backdrop")
        level, tolerance = np.median(backdrops, axis=0).tolist()
        if any(abs(each.level - level) > tolerance for each in backdrops):
            raise ValueError("the paper's method needs the same backdrop in every teaching image")
        values = np.concatenate([grey[np.abs(grey - level) > tolerance] for grey in images])
        if not values.size:
            raise ValueError("the teaching images have no contrast with their backdrop")
        return cls(level, tolerance, np.quantile(values, np.linspace(0, 1, n_levels)[1:-1]))

    def __call__(self, grey: np.ndarray) -> np.ndarray:
        """`BACKDROP`, or the object level counted from zero."""
        plain = np.abs(grey - self.backdrop) <= self.tolerance
        return np.where(plain, BACKDROP, np.searchsorted(self.thresholds, grey))
