"""Which object is where, at what angle."""

import functools
import math
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from fastrec import arguments, storage
from fastrec.estimation.posterior import label_posterior
from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import ImageLike, read_with_pixels
from fastrec.imaging.sources import several
from fastrec.locating import AppearanceModel
from fastrec.mixture import LevelModel
from fastrec.parallel.batches import Errors, stream
from fastrec.protocols import Found, LocatingMethod, Photograph, Polarity
from fastrec.results import Match

_METHODS: dict[str, Callable[..., LocatingMethod]] = {
    AppearanceModel.name: AppearanceModel,
    LevelModel.name: LevelModel,
}


class Locator:
    """Finds taught objects in a scene.

    `priors` maps labels to their relative frequencies; a label that it leaves out has 1.
    `channels` is the order of an array's colours: "rgb", or OpenCV's "bgr". Colour counts where
    both a lesson and the scene have it, unless `colour` is false.
    """

    def __init__(
        self,
        priors: Mapping[Hashable, float] | None = None,
        channels: Literal["rgb", "bgr"] = "rgb",
        colour: bool = True,
    ) -> None:
        self.priors, self.channels = dict(priors or {}), channels
        arguments.is_bgr(self.channels)
        self._hold(AppearanceModel(colour=colour))

    @property
    def colour(self) -> bool:
        """Whether colour counts. It is fixed, because teaching depends on it."""
        return bool(self.model_.options.get("colour"))

    @classmethod
    def paper(
        cls,
        n_samples: int = 512,
        n_levels: int = 4,
        n_components: int = 16,
        priors: Mapping[Hashable, float] | None = None,
    ) -> Self:
        """The method of Niemann and Hornegger: one object, a plain backdrop and constant light.

        It looks at `n_samples` grid points of a scene, in `n_levels` grey levels counting the
        backdrop's, and gives each object level up to `n_components` Gaussians.
        """
        return cls(priors)._hold(LevelModel(n_samples, n_levels, n_components))

    def fit(
        self,
        images: Iterable[ImageLike],
        labels: Iterable[Hashable],
        masks: Iterable[ImageLike | None] | None = None,
        poses: Iterable[Sequence[float] | None] | None = None,
        viewpoints: Iterable[float | None] | None = None,
    ) -> Self:
        """Learn these objects, and forget any others.

        A mask, or else the alpha channel, marks the object; without either, a plain backdrop is
        left out. A label may have any images: other specimens, sides or lights. Those that align
        are pooled. `poses` (x, y, angle) say where the object lies in each, and `viewpoints`, in
        degrees round it, make them a turntable series.
        """
        examples = arguments.checked_examples(
            0, images, labels, masks, poses, viewpoints, arguments.is_bgr(self.channels)
        )
        # Loaded now, or the first `Match.transform` would stall.
        from skimage.transform import SimilarityTransform  # noqa: F401

        return self._hold(_METHODS[self.model_.name](**self.model_.options).taught(examples))

    def partial_fit(
        self,
        images: Iterable[ImageLike],
        labels: Iterable[Hashable],
        masks: Iterable[ImageLike | None] | None = None,
        poses: Iterable[Sequence[float] | None] | None = None,
        viewpoints: Iterable[float | None] | None = None,
    ) -> Self:
        """As `fit`, but keep what was learnt before."""
        n_known = len(self.model_.lessons)
        examples = arguments.checked_examples(
            n_known, images, labels, masks, poses, viewpoints, arguments.is_bgr(self.channels)
        )
        return self._hold(self.model_.taught(examples))

    def remove(self, *labels: Hashable) -> Self:
        """Forget these objects. The other images are numbered as if they alone had been taught."""
        lessons = self.model_.lessons
        arguments.check_taught(labels, (lesson.label for lesson in lessons))
        kept = [number for number, lesson in enumerate(lessons) if lesson.label not in labels]
        return self._hold(self.model_.only(kept))

    def locate(
        self,
        scene: ImageLike,
        max_matches: int | None = None,
        min_score: float | None = None,
        angle_range: tuple[float, float] | None = None,
        scale_range: tuple[float, float] | None = None,
        region: Sequence[float] | ImageLike | None = None,
        polarity: Polarity | None = None,
        max_tilt: float = 0,
    ) -> list[Match]:
        """The objects in a scene, best first; an empty list if there are none.

        `angle_range` runs counter-clockwise from its first to its second angle. `region`, a box
        (x, y, width, height) or a mask, says where a match's (x, y) may lie. `polarity="any"` also
        accepts a negative, and "same" demands a ground that is lighter or darker as it was taught.
        `max_tilt` is how many degrees a flat object may be turned away from how it was taught.
        """
        self._check_fitted()
        photograph = self._read(scene)
        search = arguments.checked_search(
            photograph.grey.shape,
            max_matches,
            min_score,
            angle_range,
            scale_range,
            region,
            polarity,
            max_tilt,
        )
        found = self.model_.find(photograph, search, self._log_priors)
        return [self._match(each) for each in found]

    def locate_many(
        self, scenes: Iterable[ImageLike], errors: Errors = "raise", **options: Any
    ) -> Iterator[Any]:
        """`locate` for each scene in turn, on every core, reading a few ahead.

        With `errors="return"`, a bad image yields its exception and the rest are still done.
        """
        self._check_fitted()
        # A bad option is no fault of a scene's.
        arguments.checked_search((1, 1), **options | {"region": None})
        return stream(functools.partial(self.locate, **options), several(scenes, "scenes"), errors)

    def likelihoods(
        self, scene: ImageLike, poses: Iterable[Sequence[float]], view: int = 0
    ) -> np.ndarray:
        """How well `views_[view]` fits a scene at each (x, y, angle) or (x, y, angle, scale).

        The paper's method gives log-likelihoods; the default, the share of edges that agree.
        """
        self._check_fitted()
        form = "(x, y, angle) or (x, y, angle, scale)"
        tried = [
            Pose(*arguments.numbers(each, 3 + (len(each) > 3), "a pose", form)) for each in poses
        ]
        return self.model_.likelihoods(view, self._read(scene), tried)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `fastrec.load` reads."""
        self._check_fitted()
        options = self.model_.options | {"channels": self.channels}
        file = storage.ModelFile.of("locator", self.model_, options)
        storage.save(path, file._replace(priors=list(self._weighed.items())))

    @classmethod
    def _restored(cls, file: storage.ModelFile) -> Self:
        options = dict(file.options)
        locator = cls(dict(file.priors), options.pop("channels", "rgb"))
        return locator._hold(file.model_from(_METHODS[file.method](**options)))

    def _read(self, scene: ImageLike) -> Photograph:
        colour = self.model_.sees_colour
        picture, pixels = read_with_pixels(scene, colour, arguments.is_bgr(self.channels))
        return Photograph(picture.grey, pixels if colour and pixels.ndim == 3 else None)

    def _check_fitted(self) -> None:
        """Also take up `priors` that have been edited."""
        if not self.views_:
            raise ValueError("this Locator knows no objects yet: call fit first")
        if (self.priors or {}) != self._weighed:
            self._weigh_labels()

    def _hold(self, model: LocatingMethod) -> Self:
        self.model_, self.views_ = model, model.views
        self._weigh_labels()
        return self

    def _weigh_labels(self) -> None:
        priors = dict(self.priors or {})
        if not all(isinstance(p, Real) and 0 < float(p) < math.inf for p in priors.values()):
            raise ValueError("priors must be positive numbers")
        self._label_priors = {view.label: priors.get(view.label, 1) for view in self.views_}
        self._total_prior = math.fsum(self._label_priors.values())
        self._log_priors = np.log([self._label_priors[view.label] for view in self.views_])
        self._weighed = priors

    def _match(self, found: Found) -> Match:
        view = self.views_[found.view]
        viewpoint = view.viewpoint if found.viewpoint is None else found.viewpoint
        probability = self._probability(found)
        return Match(
            view.label,
            *found.pose,
            viewpoint,
            found.score,
            probability,
            found.std,
            view,
            found.symmetry,
            found.tilt,
            found.homography,
        )

    def _probability(self, found: Found) -> float:
        """The posterior of the found view's label. Those not tried at its place share one term."""
        if len(self._label_priors) == 1:
            return 1.0
        numbers = {self.views_[found.view].label: 0}
        labels = [numbers.setdefault(self.views_[n].label, len(numbers)) for n in found.evidence]
        log_odds = [self._log_priors.item(view) + value for view, value in found.evidence.items()]
        rest = self._total_prior - sum(self._label_priors[label] for label in numbers)
        if len(numbers) < len(self._label_priors) and rest > 0:
            labels.append(len(numbers))
            log_odds.append(found.untried + math.log(rest))
        return float(label_posterior(np.array(log_odds), np.array(labels), len(numbers) + 1)[0])
