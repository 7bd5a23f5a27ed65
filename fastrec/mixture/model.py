"""Teaching, localisation and Bayes classification with grey-level mixtures."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from fastrec.cache import Arrays, Cache
from fastrec.errors import BadImage, blamed_on
from fastrec.geometry.poses import Pose
from fastrec.geometry.uncertainty import standard_errors
from fastrec.imaging.backdrop import content_of
from fastrec.lessons import Lesson, Material
from fastrec.mixture import caching, density, search
from fastrec.mixture.fitting import AREA, MAX_COMPONENTS
from fastrec.mixture.poses import N_ANGLES, Limits, pose_of
from fastrec.mixture.quantiser import Quantiser
from fastrec.mixture.samples import Samples, sample_grid
from fastrec.mixture.teaching import LevelObject, fitted, points_of
from fastrec.parallel import even_slices, thread_map
from fastrec.parallel.batches import stream
from fastrec.parallel.studying import study
from fastrec.protocols import Edges, Found, Photograph, SearchOptions
from fastrec.repertoire import Repertoire, Role, View

_ALIGNMENT_SAMPLES = 4096
_VALUE = 3  # the place of the log-likelihood in a maximum's row, after its pose
_LEAST_BACKDROP = 0.1  # samples, for each on an object
_SHIFT, _TURN = 0.01, 0.015  # radii and radians, of a central difference
_POOL_SCORE = 0.9  # other objects of a like size reach 0.8
_Views = Repertoire[LevelObject]


@dataclass(frozen=True)
class LevelModel:
    """A `LocatingMethod` for one object on a plain backdrop in constant light.

    `n_levels` includes the backdrop's.
    """

    name: ClassVar[str] = "paper"
    features_version: ClassVar[int] = 1
    sees_colour: ClassVar[bool] = False
    min_score: ClassVar[float] = 0.6
    is_flexible: ClassVar[bool] = False

    n_samples: int = 512
    n_levels: int = 4
    n_components: int = 16
    quantiser: Quantiser | None = None
    repertoire: _Views = field(default_factory=Repertoire)

    def __post_init__(self) -> None:
        for name, low, high in (
            ("n_samples", 4, 10**6),
            ("n_levels", 2, 16),
            ("n_components", 1, MAX_COMPONENTS),
        ):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not low <= value <= high:
                raise ValueError(f"{name} must be an integer from {low} to {high}, not {value!r}")

    @property
    def options(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("n_samples", "n_levels", "n_components")}

    @property
    def lessons(self) -> list[Lesson]:
        return list(self.repertoire.lessons.values())

    @property
    def views(self) -> list[View]:
        return self.repertoire.views()

    @functools.cached_property
    def objects(self) -> list[LevelObject]:
        """The mixtures of each view."""
        return list(self.repertoire.features.values())

    def taught(self, materials: Iterable[Material]) -> Self:
        """This model with more lessons. The first ones ever fix the grey levels."""
        added = dict(enumerate(study(_cropped, materials), len(self.repertoire.lessons)))
        greys = (lesson.picture().grey for lesson in added.values())
        quantiser = self.quantiser or Quantiser.fit(list(greys), self.n_levels)
        for number, lesson in enumerate(added.values()):
            with blamed_on(number):
                points_of(lesson, lesson.own_pose, quantiser)
        return self._with(self.repertoire.joined([Repertoire(added)]), quantiser)

    def only(self, kept: Sequence[int]) -> Self:
        return self._with(self.repertoire.only(kept), self.quantiser if kept else None)

    def _with(self, views: _Views, quantiser: Quantiser | None) -> Self:
        aligner = LevelModel(_ALIGNMENT_SAMPLES, self.n_levels, self.n_components, quantiser)
        views = views.joined(stream(aligner._grouped, views.ungrouped()))
        return replace(self, quantiser=quantiser, repertoire=views)

    def features(self) -> Arrays:
        assert self.quantiser is not None
        return self.repertoire.arrays() | caching.arrays_of(self.quantiser, self.objects)

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        bare = Repertoire.restored(lessons, cache)
        quantiser = caching.quantiser_in(cache, self.n_levels)
        objects = caching.objects_in(cache, len(bare.features), self.n_levels, self.n_components)
        return replace(self, quantiser=quantiser, repertoire=bare.with_features(objects))

    def find(
        self, scene: Photograph, options: SearchOptions, log_priors: np.ndarray
    ) -> list[Found]:
        """The most probable object (2.3) at its most likely pose (2.2), if it scores enough."""
        samples = self.sample(grey := scene.grey)
        n_points = float(samples.points[density.COUNT].sum())
        if n_points < 3:
            return []
        if samples.n_backdrop < _LEAST_BACKDROP * n_points:
            raise BadImage(
                "the scene does not show the taught backdrop; the paper's method needs the same "
                "backdrop, light and grey scale as in teaching"
            )
        best: dict[int, tuple[list[float], Pose]] = {}
        for index, maxima in enumerate(self._local_maxima(samples, grey.shape, options)):
            for row in sorted(maxima.tolist(), key=lambda row: -row[_VALUE]):
                pose = pose_of(row, self.objects[index].anchor)
                if options.covers(pose) and options.allows(pose):
                    best[index] = row, pose
                    break
        if not best:
            return []
        expected = [
            each.mixtures[:, AREA].sum() / samples.pixels_per_sample for each in self.objects
        ]
        # The backdrop's density is flat, so its samples say only how large the object is.
        evidence = {index: float(row[_VALUE] - expected[index]) for index, (row, _) in best.items()}
        index = max(evidence, key=lambda index: evidence[index] + log_priors[index])
        (row, pose), nothing = best[index], math.log(density.OUTLIER)
        ideal = max(n_points, expected[index]) * (self.objects[index].fit - nothing)
        score = float(np.clip((row[_VALUE] - n_points * nothing) / ideal, 0, 1))
        if score < (self.min_score if options.min_score is None else options.min_score):
            return []
        return [Found(index, pose, self._std(index, samples, pose), score, evidence)]

    def sample(self, grey: np.ndarray) -> Samples:
        """The scene's grid points, quantised."""
        assert self.quantiser is not None
        return sample_grid(grey, self.quantiser, self.n_samples)

    def log_likelihood(self, index: int, samples: Samples, pose: Pose) -> float:
        """The log density (3.7) of the samples of object levels under one object at one pose."""
        known = self.objects[index]
        centre, angle = pose.to_image(known.anchor), math.radians(pose.angle)
        return density.log_likelihood(
            known.mixtures, samples.points, angle, centre.real, centre.imag
        )

    def edges(self, scene: Photograph, placed: list[tuple[int, np.ndarray]]) -> list[Edges]:
        """None, as this method knows no edges."""
        return [Edges(np.zeros((0, 2, 2)), np.zeros(0, bool)) for _ in placed]

    def likelihoods(self, view: int, scene: Photograph, poses: list[Pose]) -> np.ndarray:
        """`log_likelihood` of a scene at each pose."""
        samples = self.sample(scene.grey)
        return np.array([self.log_likelihood(view, samples, pose) for pose in poses])

    def _grouped(self, family: _Views) -> _Views:
        """Pool each new lesson of a label by its pose or by alignment, or else start a view."""
        assert self.quantiser is not None
        lessons, roles, objects = family.lessons, dict(family.roles), dict(family.features)
        changed = set()
        for number in (each for each in lessons if each not in family.roles):
            role = self._role_among(objects, lesson := lessons[number])
            roles[number] = role = role or Role(number, number, lesson.own_pose)
            if role.seed == number:
                objects[number] = fitted([(lesson, role.pose)], self.quantiser, self.n_components)
            else:
                changed.add(role.seed)
        for seed in changed:
            posed = [(lessons[n], role.pose) for n, role in roles.items() if role.seed == seed]
            objects[seed] = fitted(posed, self.quantiser, self.n_components)
        return Repertoire(lessons, roles, objects)

    def _role_among(self, objects: dict[int, LevelObject], lesson: Lesson) -> Role | None:
        seeds = list(objects)
        if not seeds or lesson.pose:
            return Role(seeds[0], seeds[0], lesson.own_pose) if seeds else None
        assert self.quantiser is not None
        grey, mask = lesson.picture()
        grey = grey if mask is None else np.where(mask, grey, self.quantiser.backdrop)
        aligner = replace(self, repertoire=Repertoire(features=objects))
        options = SearchOptions(min_score=_POOL_SCORE)
        if not (found := aligner.find(Photograph(grey), options, np.zeros(len(seeds)))):
            return None
        seed = seeds[found[0].view]
        return Role(seed, seed, found[0].pose.shifted(lesson.corner))

    @functools.cached_property
    def _stacked(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tables = np.empty(
            (len(self.objects), N_ANGLES, self.n_levels - 1, search.TABLE_SIZE), np.float32
        )
        mixtures = np.stack([each.mixtures for each in self.objects])
        search.tabulate(mixtures, radii := np.array([e.radius for e in self.objects]), tables)
        return mixtures, tables, radii

    def _local_maxima(
        self, samples: Samples, shape: tuple[int, ...], options: SearchOptions
    ) -> np.ndarray:
        first, last = map(math.radians, options.angles)
        limits = Limits(first, last, float(shape[0]), float(shape[1]))
        maxima = np.empty((len(self.objects), search.N_STARTS, 4))
        stacked = self._stacked

        def search_some(part: slice) -> None:
            objects = (array[part] for array in stacked)
            search.three_stage_search(
                *objects,
                samples.points,
                samples.columns,
                samples.rows,
                limits,
                np.empty((7, 4)),
                maxima[part],
            )

        thread_map(search_some, even_slices(len(maxima), len(maxima) * self.n_samples // 10**5))
        return maxima

    def _std(self, index: int, samples: Samples, pose: Pose) -> tuple[float, float, float]:
        """From the curvature of the log-likelihood, by central differences."""
        known = self.objects[index]
        anchor = pose.shifted(pose.turn * known.anchor)
        steps = np.diag([_SHIFT * known.radius, _SHIFT * known.radius, _TURN])

        def at(offset: np.ndarray) -> float:
            u, v, turn = offset.tolist()
            moved = anchor.shifted(anchor.turn * complex(u, v))
            moved = moved._replace(angle=moved.angle + math.degrees(turn))
            return self.log_likelihood(index, samples, moved.shifted(-moved.turn * known.anchor))

        curvature = [[at(a - b) + at(b - a) - at(a + b) - at(-a - b) for a in steps] for b in steps]
        information = np.array(curvature) / (4 * np.outer(steps.diagonal(), steps.diagonal()))
        return standard_errors(
            information, 0.0, float(known.radius), anchor.turn, pose.place - anchor.place
        )


def _cropped(material: Material) -> Lesson:
    lesson = material.read()
    return lesson.around(content_of(np.asarray(lesson.pixels))) if lesson.is_whole else lesson
