"""What goes into a spatial model and what comes out.

Points are complex numbers x + iy. Since y points down, a counter-clockwise turn on screen by
`angle` degrees multiplies them by exp(-i angle).
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

WIDEST_GAP = 60  # degrees between two views that have enough in common to interpolate


class Pose(NamedTuple):
    """Where an object's origin lies in an image, and how the object is turned and scaled."""

    x: float
    y: float
    angle: float
    scale: float = 1.0

    @classmethod
    def centred(cls, shape: tuple[int, ...]) -> "Pose":
        """The pose of an image in itself."""
        return cls((shape[1] - 1) / 2, (shape[0] - 1) / 2, 0.0)

    @property
    def turn(self) -> complex:
        """Rotation and scale as one factor."""
        return cmath.rect(self.scale, -math.radians(self.angle))

    def to_image(self, points: Any) -> Any:
        """Points of the object's frame, in the image."""
        return points * self.turn + complex(self.x, self.y)

    def to_object(self, points: Any) -> Any:
        """Points of the image, in the object's frame."""
        return (points - complex(self.x, self.y)) / self.turn


def wrapped(angle: Any) -> Any:
    """Degrees in (-180, 180]."""
    return 180 - (180 - angle) % 360


class Side(NamedTuple):
    """A view of a 3-D object: the number of the object's first view, and degrees round it."""

    solid: int
    viewpoint: float


def sides_of(labels: list[Any], viewpoints: list[float | None]) -> list[Side | None]:
    """For each view that has a viewpoint, its side."""
    firsts = {label: number for number, label in reversed(list(enumerate(labels)))}
    pairs = zip(labels, viewpoints, strict=True)
    return [None if at is None else Side(firsts[label], at) for label, at in pairs]


class Lesson(NamedTuple):
    """One teaching image. Lessons with the same `view` number are pooled."""

    view: int
    grey: np.ndarray
    mask: np.ndarray | None
    pose: Pose | None
    side: Side | None = None


class Search(NamedTuple):
    """The checked options of `Locator.locate`."""

    max_matches: int | None = None
    min_score: float | None = None
    angles: tuple[float, float] = (-180.0, 180.0)  # the second is never below the first
    scales: tuple[float, float] = (1.0, 1.0)
    box: tuple[float, float, float, float] = (-math.inf, -math.inf, math.inf, math.inf)
    mask: np.ndarray | None = None

    def covers(self, pose: Pose) -> bool:
        """Whether a pose lies in the region."""
        left, top, right, bottom = self.box
        if not (left <= pose.x <= right and top <= pose.y <= bottom):
            return False
        if self.mask is None:
            return True
        row, column = np.clip((round(pose.y), round(pose.x)), 0, np.array(self.mask.shape) - 1)
        return bool(self.mask[row, column])

    def allows(self, angle: float, scale: float) -> bool:
        """Whether both are in range, give or take the error of an estimate."""
        (first, last), (smallest, largest) = self.angles, self.scales
        turned = (angle - first + 0.5) % 360 <= last - first + 1
        return turned and smallest * 0.99 <= scale <= largest * 1.01


class Found(NamedTuple):
    """One instance of a taught view."""

    view: int
    pose: Pose
    std: tuple[float, float, float]
    score: float
    evidence: dict[int, float]  # log-likelihood of each view that was tried here, up to a constant
    viewpoint: float | None = None
