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
    in_pixels = np.empty(information.shape)
    _in_pixels(information, float(radius), float(doubt), in_pixels)
    amounts, axes, _ = lapack.dsyev(in_pixels)
    arm = (pose.place - anchor.place) / radius
    return _standard_errors(amounts, axes.T, float(radius), anchor.turn, arm)


@kernel
def _in_pixels(information: np.ndarray, radius: float, doubt: float, out: np.ndarray) -> None:
    """The information on how far each parameter moves the rim, less what is doubted."""
    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = information[i, j] / (lever(i, radius) * lever(j, radius))
        out[i, i] -= doubt * (information[0, 0] + information[1, 1])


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
