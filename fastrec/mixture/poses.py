"""The paper's grid of poses (section 5), and the limits within which it is searched.

A kernel's pose is (angle in radians, ty, tx), for an object whose mixtures are centred on zero.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from fastrec.geometry.poses import Pose, wrapped
from fastrec.jit import inline, subroutine

N_ANGLES, N_SHIFTS = 40, 70
ANGLE_STEP = 2 * math.pi / N_ANGLES


class Limits(NamedTuple):
    """The range of angles in radians, and the size of the scene."""

    first_angle: float
    last_angle: float
    height: float
    width: float


@inline
def shift_at(number: Any, side: float) -> Any:
    """The translation at a point of the grid, along an axis of this length."""
    return (number + 0.5) * (side / N_SHIFTS)


@subroutine
def beyond(angle: float, limits: Limits) -> float:
    """How far an angle lies outside its range."""
    half = (limits.last_angle - limits.first_angle) / 2
    from_middle = (angle - limits.first_angle - half + math.pi) % (2 * math.pi) - math.pi
    return max(abs(from_middle) - half, 0.0)


def pose_of(found: Sequence[float], anchor: complex) -> Pose:
    """A kernel's pose as that of the object, whose mixtures are centred on `anchor`."""
    angle, ty, tx = found[:3]
    centred = Pose(tx, ty, wrapped(math.degrees(angle)))
    return centred.shifted(-centred.turn * anchor)
