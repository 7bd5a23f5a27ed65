"""What the estimators ask of a method, and the records that pass between them.

A method is immutable: teaching returns a new one, so a refused lesson loses nothing.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from fastrec.cache import Arrays, Cache
from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import Picture
from fastrec.lessons import Lesson, Material
from fastrec.repertoire import Repertoire, View

Polarity = Literal["any", "same"]
ALL_ANGLES = -180.0, 180.0
_ANGLE_SLACK, _SCALE_SLACK = 0.5, 0.06  # degrees of error, and the share by which specimens differ


class SearchOptions(NamedTuple):
    """The checked options of `Locator.locate`."""

    max_matches: int | None = None
    min_score: float | None = None
    angles: tuple[float, float] = ALL_ANGLES  # the second is never below the first
    scales: tuple[float, float] = (1.0, 1.0)
    box: tuple[float, float, float, float] = (-math.inf, -math.inf, math.inf, math.inf)
    mask: np.ndarray | None = None
    polarity: Polarity | None = None
    max_tilt: float = 0.0

    @property
    def limits_poses(self) -> bool:
        """Whether a pose that a search arrives at can lie outside its limits."""
        (first, last), (smallest, largest) = self.angles, self.scales
        return (
            last - first < 360
            or smallest < largest
            or self.max_tilt > 0
            or math.isfinite(self.box[0])
        )

    def covers(self, pose: Pose) -> bool:
        """Whether a pose lies in the region."""
        left, top, right, bottom = self.box
        if not (left <= pose.x <= right and top <= pose.y <= bottom):
            return False
        if self.mask is None:
            return True
        row, column = np.clip((round(pose.y), round(pose.x)), 0, np.array(self.mask.shape) - 1)
        return bool(self.mask[row, column])

    def allows_angle(self, angle: float) -> bool:
        """Whether an angle is in range, give or take the error of an estimate."""
        first, last = self.angles
        return (angle - first + _ANGLE_SLACK) % 360 <= last - first + 2 * _ANGLE_SLACK

    def allows(self, pose: Pose, tilt: float = 0.0) -> bool:
        """The same for a pose's angle, scale and tilt."""
        if math.cos(math.radians(tilt)) < math.cos(math.radians(self.max_tilt)) - _SCALE_SLACK:
            return False
        slack = _SCALE_SLACK * (2 if self.max_tilt else 1)  # the taught image may be tilted too
        low, high = self.scales[0] * (1 - slack), self.scales[1] * (1 + slack)
        return self.allows_angle(pose.angle) and low <= pose.scale <= high


class Photograph(NamedTuple):
    """A scene: its `Picture.grey` and, if colour is to count, its pixels with RGB first."""

    grey: np.ndarray
    colours: np.ndarray | None = None


class Found(NamedTuple):
    """One instance of a taught view."""

    view: int
    pose: Pose
    std: tuple[float, float, float]
    score: float
    evidence: dict[int, float]  # log-likelihood of each view that was tried here, up to a constant
    viewpoint: float | None = None
    symmetry: int = 1
    fit: float = 1.0  # how near it comes to a copy of the taught pixels
    untried: float = -math.inf  # as `evidence`, for each label that was not tried here
    tilt: float = 0.0
    homography: np.ndarray | None = None  # from the object's frame, if the search allowed for tilt


class Edges(NamedTuple):
    """A match's taught edges in the scene, as (n, 2, 2) ends, and which of them it shows."""

    segments: np.ndarray
    agree: np.ndarray


class Comparison(NamedTuple):
    """An image against each view of a recognizer."""

    evidence: np.ndarray  # log-likelihoods, up to a constant
    scores: Callable[[], np.ndarray]  # from 0 to 1; they may take work that a label does not


class Method(Protocol):
    """Something that learns from lessons, and can be saved."""

    name: ClassVar[str]
    features_version: ClassVar[int]  # raise it whenever the same lessons give other features

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make a blank model of this kind."""

    @property
    def lessons(self) -> Sequence[Lesson]:
        """All that it was taught, in order."""

    @property
    def sees_colour(self) -> bool:
        """Whether an image's colours could change its answers."""

    def taught(self, materials: Iterable[Material]) -> Self:
        """This model with more lessons."""

    def only(self, kept: Sequence[int]) -> Self:
        """This model with the lessons of these numbers alone."""

    def features(self) -> Arrays:
        """What it derived from its lessons."""

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        """A model with these options, and with lessons whose `features` are at hand."""


class LocatingMethod(Method, Protocol):
    """What stands behind a `Locator`."""

    min_score: ClassVar[float]
    is_flexible: ClassVar[bool]  # whether scale, tilt and polarity may vary

    @property
    def views(self) -> list[View]:
        """What `Found.view` counts."""

    @property
    def repertoire(self) -> Repertoire[Any]:
        """How its lessons form those."""

    def find(
        self, scene: Photograph, options: SearchOptions, log_priors: np.ndarray
    ) -> list[Found]:
        """The instances in a scene, best first. There is a prior for each view."""

    def likelihoods(self, view: int, scene: Photograph, poses: list[Pose]) -> np.ndarray:
        """How well a view fits a scene at each pose."""

    def edges(self, scene: Photograph, placed: list[tuple[int, np.ndarray]]) -> list[Edges]:
        """For views, each with the matrix from its object's frame to the scene."""


class RecognisingMethod(Method, Protocol):
    """What stands behind a `Recognizer`. Each lesson is one view."""

    known_score: ClassVar[float]

    def compare(self, picture: Picture, pixels: np.ndarray) -> Comparison:
        """For an image in grey, and its pixels with RGB first."""
