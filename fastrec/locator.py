"""Which object is where, at what angle."""

import functools
import math
import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from fastrec import arguments, storage
from fastrec.calibrating import Calibration, WorldPose
from fastrec.estimation.posterior import label_posterior
from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import ImageLike, read_with_pixels
from fastrec.imaging.sources import several
from fastrec.locating import AppearanceModel
from fastrec.mixture import LevelModel
from fastrec.parallel.batches import Errors, stream
from fastrec.protocols import Edges, Found, LocatingMethod, Photograph, Polarity, SearchOptions
from fastrec.results import Match, NearMiss
from fastrec.searches import merging, misses, settings
from fastrec.searches.settings import Options

_METHODS: dict[str, Callable[..., LocatingMethod]] = {
    AppearanceModel.name: AppearanceModel,
    LevelModel.name: LevelModel,
}


class Locator:
    """Finds taught objects in a scene.

    `priors` maps labels to their relative frequencies; a label that it leaves out has 1.
    `channels` is the order of an array's colours: "rgb", or OpenCV's "bgr". Colour counts where
    both a lesson and the scene have it, unless `colour` is false. Set `calibration` to have matches
    in millimetres too; it is saved with the model, as `options` and `label_options` are.
    """

    def __init__(
        self,
        priors: Mapping[Hashable, float] | None = None,
        channels: Literal["rgb", "bgr"] = "rgb",
        colour: bool = True,
    ) -> None:
        self.priors, self.channels = dict(priors or {}), channels
        self.calibration: Calibration | None = None
        self.options: Options = {}
        self.label_options: dict[Hashable, Options] = {}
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

    def remove(self, *labels: Hashable, images: Iterable[int] = ()) -> Self:
        """Forget whole objects, or single `images` by their numbers in teaching order.

        The other images are numbered as if they alone had been taught.
        """
        lessons, dropped = self.model_.lessons, set(images)
        arguments.check_taught(labels, (lesson.label for lesson in lessons))
        if not dropped <= set(range(len(lessons))):
            raise ValueError(f"images must be numbers from 0 to {len(lessons) - 1}")
        kept = [n for n, e in enumerate(lessons) if e.label not in labels and n not in dropped]
        return self._hold(self.model_.only(kept))

    def set_options(self, label: Hashable = None, **options: Any) -> Self:
        """Keep options of `locate` in the model, for all labels or for one. `None` unsets one.

        An option that is passed to `locate` beats a label's, which beats the model's.
        """
        if label is not None:
            arguments.check_taught([label], self._label_priors)
        before = self.options if label is None else self.label_options.get(label, {})
        after = settings.to_save(before | options)
        self._check_suits(arguments.checked_search((1, 1), **after | {"region": None}))
        if label is None:
            self.options = after
        else:
            changed = self.label_options | {label: after}
            self.label_options = {each: own for each, own in changed.items() if own}
        return self

    def locate(
        self,
        scene: ImageLike,
        max_matches: int | None = None,
        min_score: float | None = None,
        angle_range: tuple[float, float] | None = None,
        scale_range: tuple[float, float] | None = None,
        region: Sequence[float] | ImageLike | None = None,
        polarity: Polarity | None = None,
        max_tilt: float | None = None,
    ) -> list[Match]:
        """The objects in a scene, best first; an empty list if there are none.

        `angle_range` runs counter-clockwise from its first to its second angle. `region`, a box
        (x, y, width, height) or a mask, says where a match's (x, y) may lie. `polarity="any"` also
        accepts a negative, and "same" demands a ground that is lighter or darker as it was taught.
        `max_tilt` is how many degrees a flat object may be turned away from how it was taught.
        An option that is left out has the value that `set_options` gave it, if any.
        """
        self._check_fitted()
        values = max_matches, min_score, angle_range, scale_range, region, polarity, max_tilt
        called = settings.given(dict(zip(settings.NAMES, values, strict=True)))
        if self.label_options:  # the searches will not see all of them
            settings.to_save(called | {"region": None})
        return self._matches(self._read(scene), called)

    def locate_many(
        self, scenes: Iterable[ImageLike], errors: Errors = "raise", **options: Any
    ) -> Iterator[Any]:
        """`locate` for each scene in turn, on every core, reading ahead.

        With `errors="return"`, a bad image yields its exception and the rest are still done.
        """
        self._check_fitted()
        # A bad option is no fault of a scene's.
        settings.to_save(options | {"region": None})
        return stream(functools.partial(self.locate, **options), several(scenes, "scenes"), errors)

    def near_misses(self, scene: ImageLike, count: int = 5, **options: Any) -> list[NearMiss]:
        """The best candidates that `locate` with these options leaves out, each with the reason.

        It searches again under wider limits, so it takes some tens of times as long.
        """
        self._check_fitted()
        photograph, called = self._read(scene), settings.given(options)

        def agreement(match: Match) -> float | None:
            (edges,) = self._edges(photograph, [match])
            return float(edges.agree.mean()) if len(edges.agree) else None

        in_grey = functools.partial(self._find, Photograph(photograph.grey))
        searcher = misses.Searcher(
            photograph.grey.shape,
            functools.partial(self._find, photograph),
            None if photograph.colours is None else in_grey,
            agreement,
            self.model_.is_flexible,
            self.model_.min_score,
        )
        found = self._matches(photograph, called)
        return misses.near_misses(searcher, self._searches(called), found)[:count]

    def edges(self, scene: ImageLike, matches: Sequence[Match]) -> list[Edges]:
        """Each match's taught edges in the scene, and which of them are there."""
        return self._edges(self._read(scene), matches)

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
        job = storage.Job(
            self.options, list(self.label_options.items()), self._checked_calibration()
        )
        storage.save(path, file._replace(priors=list(self._weighed.items()), job=job))

    @classmethod
    def _restored(cls, file: storage.ModelFile) -> Self:
        options = dict(file.options)
        locator = cls(dict(file.priors), options.pop("channels", "rgb"))
        locator.options, locator.calibration = (
            settings.to_save(file.job.options),
            file.job.calibration,
        )
        locator.label_options = {label: settings.to_save(e) for label, e in file.job.label_options}
        return locator._hold(file.model_from(_METHODS[file.method](**options)))

    def _searches(self, called: Options) -> list[settings.Search]:
        saved = self.options, self.label_options
        return settings.searches_for(self._label_priors, *saved, called, self.model_.min_score)

    def _matches(self, photograph: Photograph, called: Options) -> list[Match]:
        found = []
        for options, quotas, strays in self._searches(called):
            found.append(merging.within_quotas(self._find(photograph, options, strays), quotas))
        return merging.merged(found)[: (self.options | called).get("max_matches")]

    def _find(
        self, photograph: Photograph, options: Options, strays: Collection[Hashable] = ()
    ) -> list[Match]:
        search = arguments.checked_search(photograph.grey.shape, **options)
        self._check_suits(search)
        if calibration := self._checked_calibration():
            calibration.check_shape(photograph.grey.shape)
        log_priors = self._log_priors
        if strays:
            is_stray = np.array([view.label in strays for view in self.views_])
            log_priors = log_priors - settings.STRAY_COST * is_stray
        found = self.model_.find(photograph, search, log_priors)
        if not (calibration and found):
            return [self._match(each, None) for each in found]
        worlds = calibration.world_poses(
            [each.pose for each in found], [each.std for each in found]
        )
        return list(map(self._match, found, worlds, strict=True))

    def _edges(self, photograph: Photograph, matches: Sequence[Match]) -> list[Edges]:
        placed = [(self._view_numbers[each.view.seed], each._from_object()) for each in matches]
        return self.model_.edges(photograph, placed) if placed else []

    def _check_suits(self, search: SearchOptions) -> None:
        limits = search.scales != (1, 1), search.max_tilt, search.polarity == "any"
        for is_set, name in zip(limits, ("scale_range", "max_tilt", "polarity"), strict=True):
            if is_set and not self.model_.is_flexible:
                raise ValueError(
                    f"the paper's method has no scale, tilt or negatives; leave {name} out"
                )

    def _checked_calibration(self) -> Calibration | None:
        if not isinstance(self.calibration, Calibration | None):
            raise TypeError(f"calibration must be a Calibration or None, not {self.calibration!r}")
        return self.calibration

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
        self._view_numbers = {view.seed: number for number, view in enumerate(self.views_)}
        self._weigh_labels()
        kept = self.label_options.items()
        self.label_options = {label: own for label, own in kept if label in self._label_priors}
        return self

    def _weigh_labels(self) -> None:
        priors = dict(self.priors or {})
        if not all(isinstance(p, Real) and 0 < float(p) < math.inf for p in priors.values()):
            raise ValueError("priors must be positive numbers")
        self._label_priors = {view.label: priors.get(view.label, 1) for view in self.views_}
        self._label_numbers = {label: number for number, label in enumerate(self._label_priors)}
        self._total_prior = math.fsum(self._label_priors.values())
        self._log_priors = np.log([self._label_priors[view.label] for view in self.views_])
        self._weighed = priors

    def _match(self, found: Found, world: WorldPose | None) -> Match:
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
            self._label_numbers[view.label],
            world,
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
