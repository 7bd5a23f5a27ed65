"""Where an object lies in an image.

Points are complex numbers x + iy. Since y points down, a counter-clockwise turn on screen by
`angle` degrees multiplies them by exp(-i angle).
"""

import cmath
import math
from typing import Any, NamedTuple


class Pose(NamedTuple):
    """Where an object's origin lies in an image, and how the object is turned and scaled."""

    x: float
    y: float
    angle: float
    scale: float = 1.0

    @classmethod
    def centred(cls, shape: tuple[int, ...]) -> Pose:
        """The pose of an image in itself."""
        return cls((shape[1] - 1) / 2, (shape[0] - 1) / 2, 0.0)

    @property
    def place(self) -> complex:
        """x + iy."""
        return complex(self.x, self.y)

    @property
    def turn(self) -> complex:
        """Rotation and scale as one factor."""
        return cmath.rect(self.scale, -math.radians(self.angle))

    def to_image(self, points: Any) -> Any:
        """Points of the object's frame, in the image."""
        return points * self.turn + self.place

    def to_object(self, points: Any) -> Any:
        """Points of the image, in the object's frame."""
        return (points - self.place) / self.turn

    def shifted(self, by: complex) -> Pose:
        """The same angle and scale at another place."""
        return Pose(self.x + by.real, self.y + by.imag, self.angle, self.scale)


def wrapped(angle: Any) -> Any:
    """Degrees in (-180, 180]."""
    return 180 - (180 - angle) % 360
