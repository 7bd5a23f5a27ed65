"""Eigenvectors of small symmetric matrices inside kernels, which cannot call LAPACK."""

import math

import numpy as np

from fastrec.jit import inline, kernel

_MOST_SWEEPS = 12
_NEGLIGIBLE = 1e-18  # an entry's square, over the product of its two diagonal ones


@inline
def _rotate(first: np.ndarray, second: np.ndarray, cos: float, sin: float) -> None:
    for n in range(len(first)):
        first[n], second[n] = cos * first[n] - sin * second[n], sin * first[n] + cos * second[n]


@kernel
def diagonalise(matrix: np.ndarray, axes: np.ndarray) -> None:
    """Jacobi's method: leaves eigenvalues on the diagonal, and their vectors as rows of `axes`."""
    for i, j in np.ndindex(axes.shape):
        axes[i, j] = i == j
    for _ in range(_MOST_SWEEPS):
        is_diagonal = True
        for i in range(len(matrix)):
            for j in range(i):
                if matrix[i, j] ** 2 <= _NEGLIGIBLE * abs(matrix[i, i] * matrix[j, j]):
                    continue
                cot = (matrix[j, j] - matrix[i, i]) / (2 * matrix[i, j])
                tan = math.copysign(1 / (abs(cot) + math.sqrt(cot * cot + 1)), cot)
                cos, is_diagonal = 1 / math.sqrt(tan * tan + 1), False
                _rotate(matrix[i], matrix[j], cos, cos * tan)
                _rotate(matrix[:, i], matrix[:, j], cos, cos * tan)
                _rotate(axes[i], axes[j], cos, cos * tan)
        if is_diagonal:
            break
