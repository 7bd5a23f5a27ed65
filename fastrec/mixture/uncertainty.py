"""Standard errors of a pose, from the curvature of its likelihood."""

import math

import numpy as np

from fastrec.jit import kernel, simd
from fastrec.mixture.poses import Pose


def standard_errors(
    information: np.ndarray, doubt: float, radius: float, pose: Pose, anchor: complex
) -> tuple[float, float, float]:
    """The errors of a pose's (x, y, degrees).

    `information` is about moves of an object of `radius`: x and y along the scene's axes, then a
    counter-clockwise turn in radians and perhaps a change of scale, both about `anchor`. What is
    below the share `doubt` of the information on the position counts as none, and leaves the error
    of a guess.
    """
    arm = (complex(pose.x, pose.y) - anchor) / radius
    return _standard_errors(np.array(information, float), float(doubt), float(radius), arm)


@kernel
def _standard_errors(
    matrix: np.ndarray, doubt: float, radius: float, arm: complex
) -> tuple[float, float, float]:
    n, axes = len(matrix), simd.scratch(16, np.float64).reshape(4, 4)
    for i in range(4):
        for j in range(4):
            axes[i, j] = i == j
            if i < n and j < n:
                matrix[i, j] /= radius ** ((i > 1) + (j > 1))
    doubt *= matrix[0, 0] + matrix[1, 1]
    # Jacobi's rotations, since a call to LAPACK would add a tenth to the time of a small search.
    for _ in range(5):
        for p in range(n):
            for q in range(p):
                angle = math.atan2(2 * matrix[p, q], matrix[p, p] - matrix[q, q]) / 2
                angle -= math.pi / 2 * round(angle / (math.pi / 2))
                cos, sin = math.cos(angle), math.sin(angle)
                for k in range(n):
                    a, b, u, v = matrix[k, p], matrix[k, q], axes[k, p], axes[k, q]
                    matrix[k, p], matrix[k, q] = cos * a + sin * b, cos * b - sin * a
                    axes[k, p], axes[k, q] = cos * u + sin * v, cos * v - sin * u
                for k in range(n):
                    a, b = matrix[p, k], matrix[q, k]
                    matrix[p, k], matrix[q, k] = cos * a + sin * b, cos * b - sin * a
    x = y = turn = 0.0
    for k in range(n):
        variance = 1 / max(radius**-2, matrix[k, k] - doubt)
        x += (axes[0, k] + arm.imag * axes[2, k]) ** 2 * variance
        y += (axes[1, k] - arm.real * axes[2, k]) ** 2 * variance
        turn += axes[2, k] ** 2 * variance
    return math.sqrt(x), math.sqrt(y), math.degrees(math.sqrt(turn) / radius)
