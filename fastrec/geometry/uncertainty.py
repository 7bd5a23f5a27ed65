"""Standard errors of a pose, from the curvature of its likelihood."""

import math

import numpy as np

from fastrec.estimation.eigen import diagonalise
from fastrec.geometry.motion import MAX_FREE, lever
from fastrec.jit import kernel, simd

Errors = tuple[float, float, float]  # of x, y and the angle in degrees
_ROOM = 2 * MAX_FREE**2


@kernel
def standard_errors(
    information: np.ndarray, doubt: float, radius: float, turn: complex, arm: complex
) -> Errors:
    """The errors of a point that lies `arm` from the origin of an object's frame, in the image.

    `information` is about the parameters of `motion`, for an object of `radius` whose frame has
    this `turn`. What is below the share `doubt` of the information on the position counts as none,
    and leaves the error of a guess: a move by the radius.
    """
    count = len(information)
    room = simd.scratch(_ROOM, np.float64)[: 2 * count * count].reshape(2, count, count)
    in_pixels, axes = room[0], room[1]  # the first is about how far each parameter moves the rim
    for i in range(count):
        for j in range(count):
            in_pixels[i, j] = information[i, j] / (lever(i, radius) * lever(j, radius))
        in_pixels[i, i] -= doubt * (information[0, 0] + information[1, 1])
    diagonalise(in_pixels, axes)
    x = y = angle = 0.0
    for k in range(count):
        variance, axis = 1 / max(radius**-2, in_pixels[k, k]), axes[k]
        zoom = axis[3] if count > 3 else 0.0
        moved = turn * complex(axis[0], axis[1]) + arm * complex(zoom, -axis[2]) * (1 / radius)
        x, y = x + moved.real**2 * variance, y + moved.imag**2 * variance
        angle += axis[2] ** 2 * variance
    return math.sqrt(x), math.sqrt(y), math.degrees(math.sqrt(angle) / radius)
