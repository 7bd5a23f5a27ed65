"""Teaching, localisation and Bayes classification with grey-level mixtures."""

import functools
import itertools
import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fastrec.batches import stream
from fastrec.jit import even_slices, thread_map
from fastrec.jit.simd import padded
from fastrec.mixture.levels import density, search
from fastrec.mixture.levels.fitting import AREA, VAR_X, VAR_Y, fit_mixture
from fastrec.mixture.levels.quantiser import BACKDROP, Quantiser
from fastrec.mixture.levels.samples import Samples, pack, sample_grid
from fastrec.mixture.poses import Found, Lesson, Pose, Search, wrapped
from fastrec.mixture.uncertainty import standard_errors

MIN_SCORE = 0.6
_ALIGNMENT_SAMPLES = 4096


class LevelObject(NamedTuple):
    """The mixtures of one object, centred on `anchor` in the object's frame."""

    mixtures: np.ndarray  # (levels, 6, components), as `density` describes
    anchor: complex
    radius: float
    fit: float  # the mean log density of the object's own pixels


@dataclass(frozen=True)
class LevelModel:
    """One object on a plain backdrop in constant light. `n_levels` includes the backdrop's."""

    n_samples: int = 512
    n_levels: int = 4
    n_components: int = 16
    quantiser: Quantiser | None = None
    objects: list[LevelObject] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, low, high in (
            ("n_samples", 4, 10**6),
            ("n_levels", 2, 16),
            ("n_components", 1, 128),
        ):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not low <= value <= high:
                raise ValueError(f"{name} must be an integer from {low} to {high}, not {value!r}")

    def blank(self) -> "LevelModel":
        """A model with these options that knows nothing."""
        return replace(self, quantiser=None, objects=[])

    def taught(self, lessons: list[Lesson]) -> "LevelModel":
        """This model with more objects. The first lessons ever fix the grey levels."""
        if min(lesson.view for lesson in lessons) < len(self.objects):
            raise ValueError("the paper's method takes all images of an object in one call")
        quantiser = self.quantiser or Quantiser.fit([each.grey for each in lessons], self.n_levels)
        ordered = sorted(lessons, key=lambda lesson: lesson.view)
        groups = [list(group) for _, group in itertools.groupby(ordered, lambda each: each.view)]
        learn = functools.partial(self.blank()._learn, quantiser=quantiser)
        added = list(stream(learn, groups))
        return replace(self, quantiser=quantiser, objects=self.objects + added)

    def find(self, grey: np.ndarray, options: Search, log_priors: np.ndarray) -> list[Found]:
        """The most probable object (2.3) at its most likely pose (2.2), if it scores enough."""
        if options.scales != (1, 1):
            raise ValueError("the paper's method has no scale; leave scale_range out")
        samples = self.sample(grey)
        n_points = float(samples.points[density.COUNT].sum())
        if n_points < 3:
            return []
        if samples.n_backdrop < 0.1 * n_points:
            raise ValueError(
                "the scene does not show the taught backdrop; the paper's method needs the same "
                "backdrop, light and grey scale as in teaching"
            )
        best: dict[int, tuple[list[float], Pose]] = {}
        for index, maxima in enumerate(self._local_maxima(samples, grey.shape, options)):
            for row in sorted(maxima.tolist(), key=lambda row: -row[3]):
                pose = self._pose(index, row)
                if options.covers(pose) and options.allows(pose.angle, 1):
                    best[index] = row, pose
                    break
        if not best:
            return []
        expected = [
            each.mixtures[:, AREA].sum() / samples.pixels_per_sample for each in self.objects
        ]
        # The backdrop's density is flat, so its samples say only how large the object is.
        evidence = {index: float(row[3] - expected[index]) for index, (row, _) in best.items()}
        index = max(evidence, key=lambda index: evidence[index] + log_priors[index])
        (row, pose), nothing = best[index], math.log(density.OUTLIER)
        ideal = max(n_points, expected[index]) * (self.objects[index].fit - nothing)
        score = float(np.clip((row[3] - n_points * nothing) / ideal, 0, 1))
        if score < (MIN_SCORE if options.min_score is None else options.min_score):
            return []
        return [Found(index, pose, self._std(index, samples, row, pose), score, evidence)]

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

    def likelihoods(self, view: int, grey: np.ndarray, poses: list[Pose]) -> np.ndarray:
        """`log_likelihood` of a scene at each pose."""
        samples = self.sample(grey)
        return np.array([self.log_likelihood(view, samples, pose) for pose in poses])

    def _learn(self, lessons: list[Lesson], quantiser: Quantiser) -> LevelObject:
        first = lessons[0]
        posed = [first._replace(pose=first.pose or Pose.centred(first.grey.shape))]
        posed += [each for each in lessons[1:] if each.pose]
        known = self._fit(posed, quantiser)
        if len(posed) == len(lessons):
            return known
        aligner = replace(self, n_samples=_ALIGNMENT_SAMPLES, quantiser=quantiser, objects=[known])
        for lesson in (each for each in lessons[1:] if not each.pose):
            found = aligner.find(lesson.grey, Search(), np.zeros(1))
            if not found:
                raise ValueError("two images of one label do not align; give their poses")
            posed.append(lesson._replace(pose=found[0].pose))
        return self._fit(posed, quantiser)

    def _fit(self, lessons: list[Lesson], quantiser: Quantiser) -> LevelObject:
        points, levels = map(
            np.concatenate, zip(*(_points(e, quantiser) for e in lessons), strict=True)
        )
        if len(points) > 0.95 * sum(each.grey.size for each in lessons):
            raise ValueError("the paper's method needs the same backdrop in every teaching image")
        if len(points) < 16 * len(lessons):
            raise ValueError("a teaching image has too little contrast with the backdrop")
        anchor = complex(points.mean())
        points -= anchor
        mixtures = np.zeros((self.n_levels - 1, 6, padded(self.n_components)), np.float32)
        mixtures[:, [VAR_X, VAR_Y]] = 1
        for level in np.unique(levels):
            mixture = fit_mixture(points[levels == level], self.n_components)
            mixture[AREA] *= np.count_nonzero(levels == level) / len(lessons)
            mixtures[level, :, : mixture.shape[1]] = mixture
        own = pack(points.real, points.imag, levels, 1 / len(points))
        fit = density.log_likelihood(mixtures, own, 0.0, 0.0, 0.0)
        return LevelObject(mixtures, anchor, 1.2 * float(np.quantile(abs(points), 0.995)) + 2, fit)

    @functools.cached_property
    def _stacked(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tables = np.empty(
            (len(self.objects), search.N_ANGLES, self.n_levels - 1, search.TABLE_SIZE), np.float32
        )
        for known, table in zip(self.objects, tables, strict=True):
            search.tabulate(known.mixtures, known.radius, pack(0, 0, np.zeros(1), 1), table)
        radii = np.array([each.radius for each in self.objects])
        return np.stack([each.mixtures for each in self.objects]), tables, radii

    def _local_maxima(
        self, samples: Samples, shape: tuple[int, ...], options: Search
    ) -> np.ndarray:
        limits = np.array([np.radians(options.angles), (0, shape[0]), (0, shape[1])], float)
        maxima = np.empty((len(self.objects), search.N_STARTS, 4))
        stacked = self._stacked

        def search_some(part: slice) -> None:
            objects = (array[part] for array in stacked)
            search.three_stage_search(
                *objects, *samples[:3], limits, np.empty((7, 4)), maxima[part]
            )

        thread_map(search_some, even_slices(len(maxima), len(maxima) * self.n_samples // 10**5))
        return maxima

    def _pose(self, index: int, row: list[float]) -> Pose:
        centred = Pose(row[2], row[1], wrapped(math.degrees(row[0])))
        origin = centred.to_image(-self.objects[index].anchor)
        return Pose(origin.real, origin.imag, centred.angle)

    def _std(
        self, index: int, samples: Samples, row: list[float], pose: Pose
    ) -> tuple[float, float, float]:
        """From the curvature of the log-likelihood, by central differences."""
        known, peak = self.objects[index], np.array(row[2::-1])
        steps = np.diag([known.radius / 100, known.radius / 100, 0.015])

        def at(offset: np.ndarray) -> float:
            x, y, angle = (peak + offset).tolist()
            return density.log_likelihood(known.mixtures, samples.points, angle, x, y)

        curvature = [[at(a - b) + at(b - a) - at(a + b) - at(-a - b) for a in steps] for b in steps]
        information = np.array(curvature) / (4 * np.outer(steps.diagonal(), steps.diagonal()))
        return standard_errors(information, 0, known.radius, pose, pose.to_image(known.anchor))


def _points(lesson: Lesson, quantiser: Quantiser) -> tuple[np.ndarray, np.ndarray]:
    """The object's pixels in its own frame, and their levels."""
    assert lesson.pose is not None
    levels = quantiser(lesson.grey)
    rows, columns = np.nonzero(
        (levels != BACKDROP) & (True if lesson.mask is None else lesson.mask)
    )
    return lesson.pose.to_object(columns + 1j * rows), levels[rows, columns]
