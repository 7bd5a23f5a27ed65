"""Teaching the default method, and asking it."""

import functools
from dataclasses import dataclass, field

import numpy as np

from fastrec.batches import LessonError, study
from fastrec.mixture.gradients import labels
from fastrec.mixture.gradients.features import Features, features_of
from fastrec.mixture.gradients.library import Library
from fastrec.mixture.gradients.scene import Scene
from fastrec.mixture.gradients.search import search
from fastrec.mixture.gradients.snapping import agreements
from fastrec.mixture.gradients.template import Template
from fastrec.mixture.poses import Found, Lesson, Pose, Search


@dataclass(frozen=True)
class GradientModel:
    """The features of each view and, for flat objects, the template that more photographs join."""

    templates: dict[int, Template] = field(default_factory=dict)
    features: list[Features] = field(default_factory=list)

    def blank(self) -> "GradientModel":
        """A model that knows nothing."""
        return GradientModel()

    def taught(self, lessons: list[Lesson]) -> "GradientModel":
        """This model with more views, or with more photographs of its views."""
        templates, features = dict(self.templates), dict(enumerate(self.features))
        firsts = {
            lesson.view: lesson for lesson in reversed(lessons) if lesson.view not in features
        }
        fresh = [lesson if firsts.get(lesson.view) is lesson else None for lesson in lessons]
        pooled = set()
        for number, (lesson, learnt) in enumerate(zip(lessons, study(_learn, fresh), strict=True)):
            view = lesson.view
            if learnt:
                features[view] = learnt[0]
                templates |= {view: learnt[1]} if learnt[1] else {}
                continue
            try:
                pose = lesson.pose or _aligned(features[view], lesson)
                templates[view] = templates[view].pooled(lesson.grey, pose, lesson.mask)
            except ValueError as error:
                raise LessonError(number, error) from None
            pooled.add(view)
        features |= {view: features_of(templates[view], None) for view in pooled}
        return GradientModel(templates, list(features.values()))

    def find(self, grey: np.ndarray, options: Search, log_priors: np.ndarray) -> list[Found]:
        """Every instance in a scene, best first."""
        return search(self.library, grey, options, log_priors)

    def likelihoods(self, view: int, grey: np.ndarray, poses: list[Pose]) -> np.ndarray:
        """The share of a view's edges that the scene confirms, at each pose."""
        features, scene = self.features[view], Scene(grey, self.library, Search())
        gradients = labels.gradients_of(scene.pyramid.plane(step := features.step))
        edges, found = labels.edges_of(gradients, scene.gradient_floor(step)), np.empty(len(poses))
        anchor, corner = features.origin.to_object(0), complex(0.5, 0.5)
        at = (np.array([pose.to_image(anchor) for pose in poses]) + corner) / step
        turns = np.array([pose.turn for pose in poses]) / (features.origin.turn * step)
        table = np.column_stack([at + corner * (2 * labels.BORDER - 1), turns])
        agreements(features.edge_points, edges, table, found)
        return found

    @functools.cached_property
    def library(self) -> Library:
        """The features, stacked."""
        library = Library(self.features)
        self.features[:] = library.features  # the same numbers, held once
        return library


def _learn(lesson: Lesson | None) -> tuple[Features, Template | None] | None:
    if lesson is None:
        return None
    template = Template.of(lesson)
    return features_of(template, lesson.side), None if lesson.side else template


def _aligned(features: Features, lesson: Lesson) -> Pose:
    found = search(Library([features]), lesson.grey, Search(max_matches=1), np.zeros(1))
    if not found:
        raise ValueError(
            "it does not show what the label's first image shows; give poses, or viewpoints if "
            "these are different sides"
        )
    return found[0].pose
