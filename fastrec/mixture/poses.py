"""What goes into a spatial model and what comes out.

Points are complex numbers x + iy. Since y points down, a counter-clockwise turn on screen by
`angle` degrees multiplies them by exp(-i angle).
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np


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


class Lesson(NamedTuple):
    """One teaching image. Lessons with the same `view` number are pooled."""

    view: int
    grey: np.ndarray
    mask: np.ndarray | None
    pose: Pose | None


class Search(NamedTuple):
    """The checked options of `Locator.locate`."""

    max_matches: int | None = None
    min_score: float | None = None
    angles: tuple[float, float] = (-180.0, 180.0)  # the second is never below the first
    scales: tuple[float, float] = (1.0, 1.0)
    box: tuple[float, float, float, float] = (-math.inf, -math.inf, math.inf, math.inf)
    mask: np.ndarray | None = None

    def admits(self, pose: Pose, slack: float = 0.5) -> bool:
        """Whether a pose is in the region and, give or take `slack` degrees, the angle range."""
        (left, top, right, bottom), (first, last) = self.box, self.angles
        if not (left <= pose.x <= right and top <= pose.y <= bottom):
            return False
        if self.mask is not None:
            row, column = np.clip((round(pose.y), round(pose.x)), 0, np.array(self.mask.shape) - 1)
            if not self.mask[row, column]:
                return False
        return (pose.angle - first + slack) % 360 <= last - first + 2 * slack


class Found(NamedTuple):
    """One instance of a taught view."""

    view: int
    pose: Pose
    std: tuple[float, float, float]
    score: float
    evidence: dict[int, float]  # log-likelihood of each view that was tried here, up to a constant


def standard_errors(
    information: np.ndarray, arm: complex, reach: float
) -> tuple[float, float, float]:
    """Errors of (x, y, degrees) from the information about a point's (x, y, radians, ...).

    `arm` leads from that point to the object's origin. A direction that the data cannot fix gets
    the error of a guess: `reach` pixels, or a uniform angle.
    """
    prior = np.zeros(len(information))
    prior[:3] = reach**-2, reach**-2, 3 / math.pi**2
    covariance = np.linalg.pinv(information + np.diag(prior), hermitian=True)[:3, :3]
    lever = np.array([[1, 0, arm.imag], [0, 1, -arm.real], [0, 0, 180 / math.pi]])
    x, y, angle = np.sqrt(np.abs(np.diag(lever @ covariance @ lever.T))).tolist()
    return x, y, angle
