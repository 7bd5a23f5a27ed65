"""Standard errors of a pose, from the curvature of its likelihood."""

import math

import numpy as np
from scipy.linalg import lapack

from fastrec.geometry.motion import lever
from fastrec.geometry.poses import Pose
from fastrec.jit import kernel


def standard_errors(
    information: np.ndarray, doubt: float, radius: float, pose: Pose, anchor: Pose
) -> tuple[float, float, float]:
    """The errors of a pose's (x, y, degrees).

    `information` is about the parameters of `motion`, for an object of `radius` whose frame has
    the pose `anchor`. What is below the share `doubt` of the information on the position counts as
    none, and leaves the error of a guess: a move by the radius.
    """
    levers = np.array([lever(parameter, radius) for parameter in range(len(information))])
    in_pixels = information / levers / levers[:, None]
    amounts, axes, _ = lapack.dsyev(in_pixels)
    amounts -= doubt * (in_pixels[0, 0] + in_pixels[1, 1])
    arm = (pose.place - anchor.place) / radius
    return _standard_errors(amounts, axes.T, float(radius), anchor.turn, arm)


@kernel
def _standard_errors(
    amounts: np.ndarray, axes: np.ndarray, radius: float, turn: complex, arm: complex
) -> tuple[float, float, float]:
    """Sum the variances along the information's axes, each through its effect on the pose."""
    x = y = angle = 0.0
    for k in range(len(amounts)):
        variance, axis = 1 / max(radius**-2, amounts[k]), axes[k]
        zoom = axis[3] if len(axis) > 3 else 0.0
        moved = turn * complex(axis[0], axis[1]) + arm * complex(zoom, -axis[2])
        x, y = x + moved.real**2 * variance, y + moved.imag**2 * variance
        angle += axis[2] ** 2 * variance
    return math.sqrt(x), math.sqrt(y), math.degrees(math.sqrt(angle) / radius)
