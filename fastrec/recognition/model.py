"""The default method: what it has learnt, and what it derives from that when first asked."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from fastrec.cache import Arrays, Cache
from fastrec.imaging.reading import Picture
from fastrec.indexing.landmarks import landmark_arrays, restored_landmarks
from fastrec.jit.records import stacked
from fastrec.lessons import Lesson, Material, label_numbers
from fastrec.parallel.studying import study
from fastrec.protocols import Comparison
from fastrec.recognition import tuning
from fastrec.recognition.familiarity import scores_of
from fastrec.recognition.gallery import Gallery
from fastrec.recognition.inquiry import inquire
from fastrec.recognition.prints import N_TINTS
from fastrec.recognition.views import VIEW, framed_image, studied


@dataclass(frozen=True)
class ElasticViews:
    """A `RecognisingMethod` with a `VIEW`, landmarks and their tints for each lesson."""

    name: ClassVar[str] = "elastic"
    features_version: ClassVar[int] = 3
    known_score: ClassVar[float] = 0.86

    colour: bool = True
    lessons: Sequence[Lesson] = ()
    views: np.ndarray = field(default_factory=lambda: np.zeros(0, VIEW))
    landmarks: Sequence[np.ndarray] = ()
    tints: Sequence[np.ndarray] = ()

    @property
    def options(self) -> dict[str, Any]:
        return {"colour": self.colour}

    @functools.cached_property
    def sees_colour(self) -> bool:
        return bool(self.views["has_colour"].any())

    def taught(self, materials: Iterable[Material]) -> Self:
        work = functools.partial(studied, colour=self.colour)
        lessons, views, landmarks, tints = zip(*study(work, materials), strict=True)
        return replace(
            self,
            lessons=(*self.lessons, *lessons),
            views=stacked([self.views, *views]),
            landmarks=(*self.landmarks, *landmarks),
            tints=(*self.tints, *tints),
        )

    def only(self, kept: Sequence[int]) -> Self:
        return replace(
            self,
            lessons=[self.lessons[n] for n in kept],
            views=self.views.take(kept),
            landmarks=[self.landmarks[n] for n in kept],
            tints=[self.tints[n] for n in kept],
        )

    def features(self) -> Arrays:
        tints = np.concatenate(self.tints)
        return {"views": self.views, "tints": tints, **landmark_arrays(list(self.landmarks))}

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        views = cache.array("views", VIEW, (len(lessons),))
        landmarks = restored_landmarks(cache, len(lessons))
        ends = np.cumsum([len(each) for each in landmarks])
        tints = np.split(cache.array("tints", np.int8, (ends[-1], N_TINTS)), ends[:-1])
        return replace(self, lessons=lessons, views=views, landmarks=landmarks, tints=tints)

    def compare(self, picture: Picture, pixels: np.ndarray) -> Comparison:
        clues = inquire(self.gallery, framed_image(picture, pixels if self.sees_colour else None))
        trust = 1 if clues.is_outlined(self.gallery) else tuning.IN_CLUTTER
        return Comparison(trust * clues.evidence, lambda: scores_of(clues, self.gallery))

    @functools.cached_property
    def gallery(self) -> Gallery:
        """The views, laid out for queries."""
        labels = label_numbers(each.label for each in self.lessons)
        return Gallery(self.views, np.array(labels), self.landmarks, self.tints)
