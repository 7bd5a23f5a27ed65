"""Which object is where, at what angle."""

import functools
import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from fastrec import checks
from fastrec.batches import Errors, stream
from fastrec.images import ImageLike, listed, read_image, read_mask, several
from fastrec.mixture.gradients import GradientModel
from fastrec.mixture.levels import LevelModel
from fastrec.mixture.poses import Found, Lesson, Pose, sides_of
from fastrec.results import Match, View


class Locator:
    """Finds taught objects in a scene.

    `priors` maps labels to their relative frequencies; a label that it leaves out has 1.
    """

    def __init__(self, priors: Mapping[Hashable, float] | None = None) -> None:
        self.priors = dict(priors or {})
        if not all(isinstance(p, Real) and 0 < float(p) < math.inf for p in self.priors.values()):
            raise ValueError("priors must be positive numbers")
        self._hold(GradientModel(), [])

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
        return cls(priors)._hold(LevelModel(n_samples, n_levels, n_components), [])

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
        left out. Images of one label are pooled, by their `poses` (x, y, angle) where given and
        otherwise aligned to the first. With `viewpoints`, in degrees round the object, they are
        different sides of it.
        """
        return self._teach(self.model_.blank(), [], images, labels, masks, poses, viewpoints)

    def partial_fit(
        self,
        images: Iterable[ImageLike],
        labels: Iterable[Hashable],
        masks: Iterable[ImageLike | None] | None = None,
        poses: Iterable[Sequence[float] | None] | None = None,
        viewpoints: Iterable[float | None] | None = None,
    ) -> Self:
        """As `fit`, but keep what was learnt before."""
        return self._teach(self.model_, self.views_, images, labels, masks, poses, viewpoints)

    def locate(
        self,
        scene: ImageLike,
        max_matches: int | None = None,
        min_score: float | None = None,
        angle_range: tuple[float, float] | None = None,
        scale_range: tuple[float, float] | None = None,
        region: Sequence[float] | ImageLike | None = None,
    ) -> list[Match]:
        """The objects in a scene, best first; an empty list if there are none.

        `angle_range` runs counter-clockwise from its first to its second angle. `region`, a box
        (x, y, width, height) or a mask, says where a match's (x, y) may lie.
        """
        self._check_fitted()
        grey = read_image(scene).grey
        search = checks.checked_search(
            grey.shape, max_matches, min_score, angle_range, scale_range, region
        )
        return [self._match(each) for each in self.model_.find(grey, search, self._log_priors)]

    def locate_many(
        self, scenes: Iterable[ImageLike], errors: Errors = "raise", **options: Any
    ) -> Iterator[Any]:
        """`locate` for each scene in turn, on every core, reading only a little ahead.

        With `errors="return"`, a bad image yields its exception and the rest are still done.
        """
        self._check_fitted()
        # A bad option is no fault of a scene's.
        checks.checked_search((1, 1), **options | {"region": None})
        return stream(functools.partial(self.locate, **options), several(scenes, "scenes"), errors)

    def likelihoods(
        self, scene: ImageLike, poses: Iterable[Sequence[float]], view: int = 0
    ) -> np.ndarray:
        """How well `views_[view]` fits a scene at each (x, y, angle) or (x, y, angle, scale).

        The paper's method gives log-likelihoods; the default, the share of edges that agree.
        """
        self._check_fitted()
        form = "(x, y, angle) or (x, y, angle, scale)"
        tried = [Pose(*checks.numbers(each, 3 + (len(each) > 3), "a pose", form)) for each in poses]
        return self.model_.likelihoods(view, read_image(scene).grey, tried)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `fastrec.load` reads."""
        from fastrec.storage import locators

        self._check_fitted()
        locators.save(self, path)

    def _check_fitted(self) -> None:
        if not self.views_:
            raise ValueError("this Locator knows no objects yet: call fit first")

    def _teach(self, model: Any, views: list[View], images: Any, labels: Any, *extras: Any) -> Self:
        images, (masks, poses, viewpoints) = listed(images), extras
        count = len(images)
        checks.check_view_count(len(views) + count)
        views, lessons = list(views), []
        numbers = {view.label: n for n, view in enumerate(views) if view.viewpoint is None}
        for image, label, mask, pose, viewpoint in zip(
            images,
            checks.checked_labels(labels, count),
            checks.one_each(masks if masks is None else listed(masks, "masks"), count, "masks"),
            checks.one_each(poses, count, "poses"),
            checks.checked_viewpoints(viewpoints, count),
            strict=True,
        ):
            grey, opaque = read_image(image)
            if pose is not None:
                pose = Pose(*checks.numbers(pose, 3, "a pose", "(x, y, angle)"))
            number = numbers.setdefault(label, len(views)) if viewpoint is None else len(views)
            if number == len(views):
                views.append(View(label, viewpoint, grey.shape, pose or Pose.centred(grey.shape)))
            mask = opaque if mask is None else read_mask(mask, grey.shape)
            lessons.append(Lesson(number, grey, mask, pose))
        sides = sides_of([view.label for view in views], [view.viewpoint for view in views])
        lessons = [lesson._replace(side=sides[lesson.view]) for lesson in lessons]
        return self._hold(model.taught(lessons), views)

    def _hold(self, model: GradientModel | LevelModel, views: list[View]) -> Self:
        self.model_, self.views_ = model, views
        self._log_priors = np.log([self.priors.get(view.label, 1) for view in views])
        return self

    def _match(self, found: Found) -> Match:
        view, best = self.views_[found.view], dict[Hashable, float]()
        for number, evidence in found.evidence.items():
            label = self.views_[number].label
            best[label] = max(best.get(label, -math.inf), evidence + self._log_priors[number])
        odds = sum(math.exp(min(value - best[view.label], 50)) for value in best.values())
        viewpoint = view.viewpoint if found.viewpoint is None else found.viewpoint
        return Match(view.label, *found.pose, viewpoint, found.score, 1 / odds, found.std, view)
