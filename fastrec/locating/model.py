"""Teaching the default locator, and asking it."""

import functools
import itertools
import operator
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
from fastrec.locating.teaching import extended, morphing, regrouped, turntables
from fastrec.protocols import Edges, Found, Photograph, SearchOptions
from fastrec.repertoire import Repertoire, View


class AppearanceModel:
    """A `LocatingMethod` that knows each view by its edges and its grey values."""

    name: ClassVar[str] = "gradients"
    features_version: ClassVar[int] = 7
    min_score: ClassVar[float] = tuning.MIN_SCORE
    is_flexible: ClassVar[bool] = True

    def __init__(
        self,
        repertoire: Repertoire[Appearance] | None = None,
        morphs: morphing.Morphs | None = None,
        colour: bool = True,
    ) -> None:
        self.repertoire = repertoire or Repertoire()
        self.lessons: list[Lesson] = list(self.repertoire.lessons.values())
        self.views: list[View] = self.repertoire.views()
        self.options = {"colour": bool(colour)}
        coloured = (len(lesson.pixels.shape) == 3 for lesson in self.lessons)
        self.sees_colour = bool(colour) and any(coloured)
        gaps = morphing.gaps_in(self.views)
        self.morphs = morphing.morphs_for(gaps, morphs or {}, self.repertoire, colour)
        # The library holds the taught views and then the morphs, each reported as a taught one.
        self._sought = self.views + [gaps[gap] for gap, morph in self.morphs.items() if morph]
        numbers = {view.seed: number for number, view in enumerate(self.views)}
        self._reported = np.array([numbers[view.seed] for view in self._sought])

    def taught(self, materials: Iterable[Material]) -> Self:
        repertoire = extended(self.repertoire, materials, **self.options)
        return type(self)(repertoire, self.morphs, **self.options)

    def only(self, kept: Sequence[int]) -> Self:
        repertoire = regrouped(self.repertoire.only(kept), **self.options)
        return type(self)(repertoire, morphing.renumbered(self.morphs, kept), **self.options)

    def find(
        self, scene: Photograph, options: SearchOptions, log_priors: np.ndarray
    ) -> list[Found]:
        found = search(self.library, scene, options, log_priors[self._reported])
        return [self._as_taught(each) for each in found] if self.morphs else found

    def likelihoods(self, view: int, scene: Photograph, poses: list[Pose]) -> np.ndarray:
        """The share of a view's edges that the scene confirms, at each pose."""
        return edge_agreements(self.repertoire.features[self.views[view].seed], scene, poses)

    def edges(self, scene: Photograph, placed: list[tuple[int, np.ndarray]]) -> list[Edges]:
        return traced(scene, [(self.library.appearances[view], to) for view, to in placed])

    def features(self) -> Arrays:
        is_made = np.array([bool(each) for each in self.morphs.values()], np.uint8)
        return self.repertoire.arrays() | caching.arrays_of(self.library) | {"morphs": is_made}

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        bare = Repertoire.restored(lessons, cache)
        gaps = morphing.gaps_in(bare.views())
        made = list(itertools.compress(gaps, cache.array("morphs", np.uint8, (len(gaps),), 0, 1)))
        solid = [lessons[seed].viewpoint is not None for seed in bare.features]
        appearances, stack = caching.appearances_in(cache, solid + [True] * len(made))
        morphs = dict.fromkeys(gaps) | dict(zip(made, appearances[len(solid) :], strict=True))
        model = type(self)(bare.with_features(appearances[: len(solid)]), morphs, **self.options)
        views, rings = model._sought, turntables.rings_of(model._sought)
        leaders = caching.leaders_in(cache, rings, len(appearances))
        model.library = Library(appearances, turntables.linked(views, rings, leaders), stack, views)
        return model

    @functools.cached_property
    def library(self) -> Library:
        """The appearances, stacked."""
        features, rings = self.repertoire.features, turntables.rings_of(self._sought)
        made = {gap: morph for gap, morph in self.morphs.items() if morph}
        appearances = [*features.values(), *made.values()]
        linked = turntables.linked(self._sought, rings, turntables.leaders_of(appearances, rings))
        library = Library(appearances, linked, views=self._sought)
        stacked = iter(library.appearances)  # the same, held once
        features.update(zip(features, stacked, strict=False))
        self.morphs.update(zip(made, stacked, strict=True))
        return library

    def _as_taught(self, found: Found) -> Found:
        ranked = sorted(found.evidence.items(), key=operator.itemgetter(1))  # so the best stays
        evidence = {self._reported.item(view): value for view, value in ranked}
        return found._replace(view=self._reported.item(found.view), evidence=evidence)
