"""Which object an image shows, and from which side."""

import os
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from fastrec import arguments, storage
from fastrec.estimation.posterior import label_posterior
from fastrec.geometry.poses import wrapped
from fastrec.geometry.viewpoints import WIDEST_GAP, Sighting, between
from fastrec.hmm.views import PublishedViews
from fastrec.imaging.reading import ImageLike, read_with_pixels
from fastrec.imaging.sources import several
from fastrec.parallel.batches import Errors, stream
from fastrec.protocols import Comparison, RecognisingMethod
from fastrec.recognition.model import ElasticViews
from fastrec.results import Identity

_DISTINCT, _UNMISTAKABLE = 0.9, 0.96  # a probability, and a score


class Recognizer(ClassifierMixin, BaseEstimator):
    """Recognises a 3-D object from one view. A scikit-learn classifier whose samples are images.

    `channels` is the order of an array's colours: "rgb", or OpenCV's "bgr". Colour counts where
    both a view and the image have it, unless `colour` is false at `fit`.
    A `known` image needs a score of `known_score`, which by default suits the method.

    The other options belong to `method="paper"`. Windows of `window` pixels a side, overlapping by
    the share `overlap`, each give their `n_coefficients` largest coefficients of `wavelet`. BIC
    chooses each HMM's number of states within `n_states`; `min_covar` is added to every variance.
    """

    def __init__(
        self,
        method: str = "elastic",
        *,
        channels: Literal["rgb", "bgr"] = "rgb",
        colour: bool = True,
        known_score: float | None = None,
        window: int = 8,
        overlap: float = 0.75,
        n_coefficients: int = 4,
        wavelet: str = "haar",
        n_states: tuple[int, int] = (3, 12),
        min_covar: float = 100.0,
    ) -> None:
        self.method, self.known_score = method, known_score
        self.channels, self.colour = channels, colour
        self.window, self.overlap, self.n_coefficients = window, overlap, n_coefficients
        self.wavelet, self.n_states, self.min_covar = wavelet, n_states, min_covar

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The method of Bicego et al. (2005), for objects cut out on black in constant light."""
        return cls("paper", **options)

    def fit(
        self,
        X: Iterable[ImageLike],
        y: Iterable[Hashable],
        viewpoints: Iterable[float | None] | None = None,
    ) -> Self:
        """Learn a view from each image in `X`, with its label in `y`, and forget any others.

        `viewpoints` are degrees round the object.
        """
        return self._teach(self._blank(), X, y, viewpoints)

    def partial_fit(
        self,
        X: Iterable[ImageLike],
        y: Iterable[Hashable],
        classes: Iterable[Hashable] | None = None,
        *,
        viewpoints: Iterable[float | None] | None = None,
    ) -> Self:
        """As `fit`, but keep what was learnt before.

        scikit-learn's `classes`, the labels that `y` may hold, is never needed.
        """
        model = self.model_ if hasattr(self, "model_") else self._blank()
        return self._teach(model, X, y, viewpoints, classes)

    def remove(self, *labels: Hashable, views: Iterable[int] = ()) -> Self:
        """Forget whole objects, or single `views` by their places in `labels_`."""
        self._check_fitted()
        everything, views = range(len(self.labels_)), set(views)
        arguments.check_taught(labels, self.labels_)
        if not views <= set(everything):
            raise ValueError(f"views must be numbers from 0 to {everything[-1]}")
        kept = [n for n in everything if n not in views and self.labels_[n] not in labels]
        if not kept:
            raise ValueError("that would remove every view; start a new Recognizer instead")
        return self._hold(self.model_.only(kept))

    def identify(self, image: ImageLike) -> Identity:
        """The taught object that the image shows, or is most like."""
        return self._examined(image, 0)[0]

    def identify_many(self, images: Iterable[ImageLike], errors: Errors = "raise") -> Iterator[Any]:
        """`identify` for each image in turn, on every core, reading ahead.

        With `errors="return"`, a bad image yields its exception and the rest are still done.
        """
        self._check_fitted()
        return stream(self.identify, several(images), errors)

    def nearest_views(self, image: ImageLike, count: int = 5) -> list[tuple[int, float]]:
        """The likeliest views, as their places in `labels_` and their scores."""
        return self._examined(image, count)[1]

    def predict(self, X: Iterable[ImageLike]) -> np.ndarray:
        """The best label for each image."""
        self._check_fitted()
        best = np.fromiter(stream(self._best_view, several(X)), np.intp)
        return self.classes_[self._class_numbers[best]]

    def predict_proba(self, X: Iterable[ImageLike]) -> np.ndarray:
        """(n_images, n_classes) posteriors, in the order of `classes_`."""
        self._check_fitted()
        rows = list(stream(self._probabilities, several(X)))
        return np.reshape(rows, (-1, len(self.classes_)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of images whose label is predicted, whatever the labels' type."""
        predicted = self.predict(X)
        pairs = zip(arguments.checked_labels(y, len(predicted)), predicted, strict=True)
        return float(np.average([true == found for true, found in pairs], weights=sample_weight))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `fastrec.load` reads."""
        self._check_fitted()
        options = self.get_params() | self.model_.options
        del options["method"]
        storage.save(path, storage.ModelFile.of("recognizer", self.model_, options))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    @classmethod
    def _restored(cls, file: storage.ModelFile) -> Self:
        recognizer = cls(file.method, **file.options)
        recognizer.set_params(n_states=tuple(recognizer.n_states))
        return recognizer._hold(file.model_from(recognizer._blank()))

    def _blank(self) -> RecognisingMethod:
        if self.known_score is not None:
            arguments.numbers([self.known_score], 1, "known_score", "a number or None")
        if self.method == "elastic":
            return ElasticViews(bool(self.colour))
        if self.method != "paper":
            raise ValueError(f"method must be 'elastic' or 'paper', not {self.method!r}")
        coding = self.window, self.overlap, self.n_coefficients, self.wavelet
        return PublishedViews(*coding, self.n_states, self.min_covar)

    def _teach(
        self,
        model: RecognisingMethod,
        images: Any,
        labels: Any,
        viewpoints: Any,
        classes: Any = None,
    ) -> Self:
        n_known = len(model.lessons)
        bgr = arguments.is_bgr(self.channels)
        examples = arguments.checked_examples(
            n_known, images, labels, viewpoints=viewpoints, bgr=bgr
        )
        if classes is not None:
            examples = list(examples)
            if unlisted := {each.label for each in examples} - set(classes):
                raise ValueError(
                    f"classes lacks the label {unlisted.pop()!r}; if you meant viewpoints, pass "
                    "them as viewpoints=..."
                )
        return self._hold(model.taught(examples))

    def _hold(self, model: RecognisingMethod) -> Self:
        self.model_, labels = model, [lesson.label for lesson in model.lessons]
        self.labels_, self.viewpoints_ = labels, [lesson.viewpoint for lesson in model.lessons]
        self.classes_ = _classes(labels)
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        self._class_numbers = np.array([numbers[label] for label in labels])
        return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):
            raise NotFittedError("this Recognizer knows no objects yet: call fit first")

    def _compare(self, image: ImageLike) -> Comparison:
        self._check_fitted()
        bgr = arguments.is_bgr(self.channels)
        return self.model_.compare(*read_with_pixels(image, self.model_.sees_colour, bgr))

    def _examined(self, image: ImageLike, count: int) -> tuple[Identity, list[tuple[int, float]]]:
        """The identity and the nearest views, from one comparison."""
        evidence, scores_of = self._compare(image)
        best, scores = int(evidence.argmax()), scores_of()
        probability = float(self._posterior(evidence)[self._class_numbers[best]])
        least = self.model_.known_score if self.known_score is None else self.known_score
        score, viewpoint = float(scores[best]), self._viewpoint(best, scores)
        # A stranger of the right outline fits several objects, and none of them very well.
        known = score >= least and (probability >= _DISTINCT or score >= _UNMISTAKABLE)
        nearest = np.argsort(-evidence, kind="stable")[:count].tolist() if count else []
        identity = Identity(self.labels_[best], score, probability, known, viewpoint)
        return identity, [(view, float(scores[view])) for view in nearest]

    def _best_view(self, image: ImageLike) -> int:
        return int(self._compare(image).evidence.argmax())

    def _probabilities(self, image: ImageLike) -> np.ndarray:
        return self._posterior(self._compare(image).evidence)

    def _posterior(self, evidence: np.ndarray) -> np.ndarray:
        return label_posterior(evidence, self._class_numbers, len(self.classes_))

    def _viewpoint(self, best: int, scores: np.ndarray) -> float | None:
        """Between the best view and its better neighbour, nearer to the one that fits better."""
        if (own := self.viewpoints_[best]) is None:
            return None
        siblings = np.flatnonzero(
            (self._class_numbers == self._class_numbers[best]) & (scores > 0)
        ).tolist()
        gaps = {n: wrapped(at - own) for n in siblings if (at := self.viewpoints_[n]) is not None}
        sides = [[n for n in gaps if 0 < sign * gaps[n] <= WIDEST_GAP] for sign in (-1, 1)]
        beside = [min(side, key=lambda n: abs(gaps[n])) for side in sides if side]
        if not beside:
            return own
        other = max(beside, key=lambda n: scores[n])
        sightings = Sighting(own, 1 - scores[best]), Sighting(own + gaps[other], 1 - scores[other])
        return float(between(*sightings)[0])


def _classes(labels: list[Any]) -> np.ndarray:
    """The distinct labels in order, without turning any into another type."""
    distinct = list(dict.fromkeys(labels))
    if {type(label) for label in distinct} in ({bool}, {int}, {float}, {str}):
        classes = np.array(sorted(distinct))
        if classes.tolist() == sorted(distinct):
            return classes
    return np.fromiter(sorted(distinct, key=repr), object, len(distinct))
