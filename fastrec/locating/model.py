"""Teaching the default locator, and asking it."""

import functools
from collections.abc import Iterable, Sequence
from typing import ClassVar, Self

import numpy as np

from fastrec.cache import Arrays, Cache
from fastrec.geometry.poses import Pose
from fastrec.lessons import Lesson, Material
from fastrec.locating import caching, tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.library import Library
from fastrec.locating.search import edge_agreements, search, traced
from fastrec.locating.teaching import extended, regrouped, turntables
from fastrec.protocols import Edges, Found, Photograph, SearchOptions
from fastrec.repertoire import Repertoire, View


class AppearanceModel:
    """A `LocatingMethod` that knows each view by its edges and its grey values."""

    name: ClassVar[str] = "gradients"
    features_version: ClassVar[int] = 6
    min_score: ClassVar[float] = tuning.MIN_SCORE
    is_flexible: ClassVar[bool] = True

    def __init__(
        self, repertoire: Repertoire[Appearance] | None = None, colour: bool = True
    ) -> None:
        self.repertoire = repertoire or Repertoire()
        self.lessons: list[Lesson] = list(self.repertoire.lessons.values())
        self.views: list[View] = self.repertoire.views()
        self.options = {"colour": bool(colour)}
        coloured = (len(lesson.pixels.shape) == 3 for lesson in self.lessons)
        self.sees_colour = bool(colour) and any(coloured)

    def taught(self, materials: Iterable[Material]) -> Self:
        return type(self)(extended(self.repertoire, materials, **self.options), **self.options)

    def only(self, kept: Sequence[int]) -> Self:
        return type(self)(regrouped(self.repertoire.only(kept), **self.options), **self.options)

    def find(
        self, scene: Photograph, options: SearchOptions, log_priors: np.ndarray
    ) -> list[Found]:
        return search(self.library, scene, options, log_priors)

    def likelihoods(self, view: int, scene: Photograph, poses: list[Pose]) -> np.ndarray:
        """The share of a view's edges that the scene confirms, at each pose."""
        return edge_agreements(self.library.appearances[view], scene, poses)

    def edges(self, scene: Photograph, placed: list[tuple[int, np.ndarray]]) -> list[Edges]:
        return traced(scene, [(self.library.appearances[view], to) for view, to in placed])

    def features(self) -> Arrays:
        return self.repertoire.arrays() | caching.arrays_of(self.library)

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        bare = Repertoire.restored(lessons, cache)
        solid = [lessons[seed].viewpoint is not None for seed in bare.features]
        appearances, stack = caching.appearances_in(cache, solid)
        model = type(self)(bare.with_features(appearances), **self.options)
        rings = turntables.rings_of(model.views)
        leaders = caching.leaders_in(cache, rings, len(appearances))
        model.library = Library(
            appearances, turntables.linked(model.views, rings, leaders), stack, model.views
        )
        return model

    @functools.cached_property
    def library(self) -> Library:
        """The appearances, stacked."""
        features, rings = self.repertoire.features, turntables.rings_of(self.views)
        appearances = list(features.values())
        leaders = turntables.leaders_of(appearances, rings)
        library = Library(
            appearances, turntables.linked(self.views, rings, leaders), views=self.views
        )
        features.update(zip(features, library.appearances, strict=True))  # the same, held once
        return library
