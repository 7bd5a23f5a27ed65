"""Which object an image shows, and from which side."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from fastrec import checks
from fastrec.images import ImageLike, listed, read_image
from fastrec.jit import thread_map
from fastrec.recognition.published import PublishedViews
from fastrec.results import Identity


class Recognizer(ClassifierMixin, BaseEstimator):
    """Recognises a 3-D object from one view. A scikit-learn classifier whose samples are images.

    Each `window` x `window` pixels, overlapping by the share `overlap`, give the `n_coefficients`
    largest coefficients of `wavelet`. BIC chooses each HMM's number of states within `n_states`,
    and `min_covar` is added to every variance.
    """

    def __init__(
        self,
        method: str = "paper",
        *,
        window: int = 8,
        overlap: float = 0.75,
        n_coefficients: int = 4,
        wavelet: str = "haar",
        n_states: tuple[int, int] = (3, 12),
        min_covar: float = 100.0,
    ) -> None:
        self.method, self.window, self.overlap = method, window, overlap
        self.n_coefficients, self.wavelet = n_coefficients, wavelet
        self.n_states, self.min_covar = n_states, min_covar

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The method of Bicego et al. (2005), for objects cut out on black in constant light."""
        return cls("paper", **options)

    def fit(
        self,
        images: Iterable[ImageLike],
        labels: Iterable[Hashable],
        viewpoints: Iterable[float | None] | None = None,
    ) -> Self:
        """Learn a view from each image, and forget any others.

        `viewpoints` are degrees round the object.
        """
        return self._teach(self._blank(), [], [], images, labels, viewpoints)

    def partial_fit(
        self,
        images: Iterable[ImageLike],
        labels: Iterable[Hashable],
        viewpoints: Iterable[float | None] | None = None,
        classes: Any = None,
    ) -> Self:
        """As `fit`, but keep what was learnt before. scikit-learn's `classes` is not needed."""
        if not hasattr(self, "model_"):
            return self.fit(images, labels, viewpoints)
        return self._teach(self.model_, self.labels_, self.viewpoints_, images, labels, viewpoints)

    def identify(self, image: ImageLike) -> Identity:
        """The taught object that the image shows, or is most like."""
        scores, evidence = self._compare(image)
        best = int(evidence.argmax())
        probability = float(self._posterior(evidence)[self._class_numbers[best]])
        score = float(scores[best])
        known = score >= self.model_.known_score
        return Identity(self.labels_[best], score, probability, known, self.viewpoints_[best])

    def predict(self, images: Iterable[ImageLike]) -> np.ndarray:
        """The best label for each image."""
        best = self.predict_proba(images).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, images: Iterable[ImageLike]) -> np.ndarray:
        """(n_images, n_classes) posteriors, in the order of `classes_`."""
        self._check_fitted()
        rows = thread_map(lambda image: self._posterior(self._compare(image)[1]), listed(images))
        return np.reshape(rows, (-1, len(self.classes_)))

    def _blank(self) -> PublishedViews:
        options = self.get_params()
        del options["method"]
        return PublishedViews(**options)

    def _teach(self, model: Any, labels: list[Any], viewpoints: list[Any], *lessons: Any) -> Self:
        images = listed(lessons[0])
        labels = labels + checks.checked_labels(lessons[1], len(images))
        viewpoints = viewpoints + checks.checked_viewpoints(lessons[2], len(images))
        return self._hold(model.taught(thread_map(read_image, images)), labels, viewpoints)

    def _hold(self, model: Any, labels: list[Any], viewpoints: list[float | None]) -> Self:
        self.model_, self.labels_, self.viewpoints_ = model, labels, viewpoints
        self.classes_ = _classes(labels)
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        self._class_numbers = np.array([numbers[label] for label in labels])
        return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):
            raise NotFittedError("this Recognizer knows no objects yet: call fit first")

    def _compare(self, image: ImageLike) -> tuple[np.ndarray, np.ndarray]:
        self._check_fitted()
        return self.model_.compare(read_image(image))

    def _posterior(self, evidence: np.ndarray) -> np.ndarray:
        """Each class is as likely as its likeliest view."""
        odds = np.zeros(len(self.classes_))
        np.maximum.at(odds, self._class_numbers, np.exp(evidence - evidence.max()))
        return odds / odds.sum()


def _classes(labels: list[Any]) -> np.ndarray:
    """The distinct labels in order, without turning any into another type."""
    distinct = list(dict.fromkeys(labels))
    if {type(label) for label in distinct} in ({bool}, {int}, {float}, {str}):
        return np.array(sorted(distinct))
    return np.fromiter(sorted(distinct, key=repr), object, len(distinct))
