"""What the estimators answer."""

from __future__ import annotations  # some name modules that are slow to import

import functools
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastrec.calibrating import WorldPose
from fastrec.geometry.motion import matrix_of, project
from fastrec.geometry.poses import Pose
from fastrec.repertoire import View

if TYPE_CHECKING:
    from skimage.transform import ProjectiveTransform


@dataclass(frozen=True)
class Match:
    """One object in a scene.

    (x, y) is where the centre of the `source` image lands, in pixels; with taught `poses` it is the
    point that they name. `angle` is counter-clockwise on screen, in (-180, 180] degrees. `score`
    runs from 0 to 1, `probability` is the posterior of the label among the taught ones, and `std`
    is the standard error of (x, y, angle), in which other angles that fit about as well count too.
    `symmetry` is the number of turns that look alike: 1 for most objects, and 0 for a round one.
    `tilt` is in degrees, and 0 unless the search had a `max_tilt`; then `scale` is the size along
    the direction that is not foreshortened. `world` is in millimetres, given a calibration.
    """

    label: Hashable
    x: float
    y: float
    angle: float
    scale: float
    viewpoint: float | None
    score: float
    probability: float
    std: tuple[float, float, float]
    view: View = field(repr=False)
    symmetry: int = 1
    tilt: float = 0.0
    _homography: np.ndarray | None = field(default=None, repr=False, compare=False)
    label_number: int = field(default=0, repr=False)  # in the order that labels were taught
    world: WorldPose | None = None

    @property
    def source(self) -> int:
        """The number, in teaching order, of the taught image that the pose refers to."""
        return self.view.source

    @property
    def transform(self) -> ProjectiveTransform:
        """From (x, y) in the `source` image to the scene; without `max_tilt`, a similarity."""
        # It is slow to import, and seldom needed.
        from skimage.transform import ProjectiveTransform, SimilarityTransform

        kind = SimilarityTransform if self._homography is None else ProjectiveTransform
        return kind(self._matrix())

    @property
    def corners(self) -> np.ndarray:
        """(4, 2) positions of the `source` image's corner pixels, clockwise from its top left."""
        bottom, right = (side - 1 for side in self.view.shape)
        x, y = np.array([[0, right, right, 0], [0, 0, bottom, bottom]])
        return np.column_stack(project(self._matrix(), x, y))

    @functools.cached_property
    def centre(self) -> complex:
        """Where the middle of the `source` image lands, as x + iy."""
        return complex(*self.corners.mean(axis=0))

    @property
    def pose(self) -> Pose:
        """x, y, angle and scale."""
        return Pose(self.x, self.y, self.angle, self.scale)

    def _from_object(self) -> np.ndarray:
        pose = self.pose
        return matrix_of(pose.place, pose.turn) if self._homography is None else self._homography

    def _matrix(self) -> np.ndarray:
        taught, pose = self.view.pose, self.pose
        if self._homography is None:
            return matrix_of(pose.to_image(taught.to_object(0)), pose.turn / taught.turn)
        matrix = self._homography @ matrix_of(taught.to_object(0), 1 / taught.turn)
        return matrix / matrix[2, 2]


class NearMiss(NamedTuple):
    """What was almost a match, and why it was not."""

    match: Match
    reason: str


@dataclass(frozen=True)
class Identity:
    """What an image shows.

    `label` is always the best taught label; `known` is false if the image seems to show something
    else. `score` runs from 0 to 1, and `probability` is the posterior among the taught labels.
    """

    label: Hashable
    score: float
    probability: float
    known: bool
    viewpoint: float | None
