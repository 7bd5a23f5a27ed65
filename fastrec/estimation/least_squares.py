"""Small linear least-squares problems inside kernels.

The normal equations of n unknowns fill the lower triangle of a `system`; row n is their right side.
"""

import math

import numpy as np

from fastrec.jit import Record, inline, simd, subroutine
from fastrec.jit.simd import LANES

_SIDE = 16
MAX_UNKNOWNS = _SIDE - 2  # beside the right side, and a column that `add_products` may spill into
SYSTEM = np.dtype([("entries", "f8", (_SIDE, _SIDE)), ("solution", "f8", _SIDE)])


@inline
def clear(system: Record, n_unknowns: int) -> None:
    """Start a problem afresh."""
    for row in range(n_unknowns + 1):
        simd.store(system.entries, row * _SIDE, simd.full(0, np.float64, _SIDE))
    simd.write(system.solution, simd.full(0, np.float64, _SIDE))


@subroutine
def add_products(
    rows: np.ndarray, stride: int, n_unknowns: int, count: int, system: Record
) -> None:
    """Add `count` weighted equations: a row of slopes for each unknown, then a row of errors."""
    for i in range(n_unknowns + 1):
        for j in range(0, i + 1, 2):
            first = second = simd.full(0, np.float32, LANES)
            following = min(j + 1, i) * stride
            for at in range(0, count, LANES):
                values = simd.load(rows, i * stride + at, LANES)
                first += values * simd.load(rows, j * stride + at, LANES)
                second += values * simd.load(rows, following + at, LANES)
            system.entries[np.uintp(i), np.uintp(j)] += simd.total(first)
            system.entries[np.uintp(i), np.uintp(j + 1)] += simd.total(second)


@inline
def add_prior(system: Record, n_unknowns: int, unknown: int, mean: float, std: float) -> None:
    """A Gaussian belief about one unknown."""
    system.entries[unknown, unknown] += 1 / (std * std)
    system.entries[n_unknowns, unknown] += mean / (std * std)


@subroutine
def solve(system: Record, n_unknowns: int) -> None:
    """Fill the solution, and leave the Cholesky factor in place of the entries.

    An unknown that the data does not determine comes out as zero.
    """
    n, entries, solution = n_unknowns, system.entries, system.solution
    for j in range(n):
        inverse = 1 / math.sqrt(entries[j, j]) if entries[j, j] > 1e-20 else 0.0
        for i in range(j, n + 1):
            entries[i, j] *= inverse
        for i in range(j + 1, n + 1):
            for k in range(j + 1, i + 1):
                entries[i, k] -= entries[i, j] * entries[k, j]
    for j in range(n - 1, -1, -1):
        value = entries[n, j]
        for i in range(j + 1, n):
            value -= entries[i, j] * solution[i]
        solution[j] = value / entries[j, j] if entries[j, j] > 0 else 0.0


@subroutine
def marginal_information(
    system: Record, first: int, count: int, factor: float, matrix: np.ndarray
) -> None:
    """After `solve`: `factor` times the inverse covariance of the last unknowns, whatever the rest.

    That is the Schur complement, L L' for the last `count` rows and columns L of the factor.
    """
    for i in range(count):
        for j in range(count):
            total = 0.0
            for k in range(first, first + min(i, j) + 1):
                total += system.entries[first + i, k] * system.entries[first + j, k]
            matrix[i, j] = factor * total
