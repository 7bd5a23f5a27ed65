"""Small linear least-squares problems inside kernels.

The normal equations of n unknowns fill the lower triangle of a `system`; row n is their right side.
"""

import math

import numpy as np

from fastrec.jit import Record, inline, simd, subroutine
from fastrec.jit.simd import LANES

_SIDE = 16
MAX_UNKNOWNS = _SIDE - 1  # beside the right side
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
        for j in range(0, min(i + 1, n_unknowns), 4):
            a = b = c = d = simd.zeros()
            others = min(j + 1, i) * stride, min(j + 2, i) * stride, min(j + 3, i) * stride
            for at in range(0, count, LANES):
                values = simd.load(rows, i * stride + at, LANES)
                a += values * simd.load(rows, j * stride + at, LANES)
                b += values * simd.load(rows, others[0] + at, LANES)
                c += values * simd.load(rows, others[1] + at, LANES)
                d += values * simd.load(rows, others[2] + at, LANES)
            at, sums = i * _SIDE + j, simd.convert(simd.totals(a, b, c, d), np.float64)
            simd.store(system.entries, at, simd.load(system.entries, at, 4) + sums)


@inline
def add_prior(system: Record, n_unknowns: int, unknown: int, mean: float, std: float) -> None:
    """A Gaussian belief about one unknown."""
    precision = 1 / (std * std)
    system.entries[unknown, unknown] += precision
    system.entries[n_unknowns, unknown] += mean * precision


@inline
def factor(system: Record, n_unknowns: int) -> None:
    """Replace the entries by their Cholesky factor.

    Then each squared entry of the right side is what its unknown takes off the sum of squares.
    """
    n, entries = n_unknowns, system.entries
    for j in range(n):
        inverse = 1 / math.sqrt(entries[j, j]) if entries[j, j] > 1e-20 else 0.0
        for i in range(j, n + 1):
            entries[np.uintp(i), np.uintp(j)] *= inverse
        for i in range(j + 1, n + 1):
            row = entries[np.uintp(i)]
            for k in range(j + 1, i + 1):
                row[np.uintp(k)] -= row[np.uintp(j)] * entries[np.uintp(k), np.uintp(j)]


@inline
def solve(system: Record, n_unknowns: int, n_used: int) -> None:
    """After `factor`: the first `n_used` unknowns, with the rest held at zero.

    An unknown that the data does not determine comes out as zero too.
    """
    entries, solution = system.entries, system.solution
    for j in range(n_used - 1, -1, -1):
        value = entries[n_unknowns, j]
        for i in range(j + 1, n_used):
            value -= entries[i, j] * solution[i]
        solution[j] = value / entries[j, j] if entries[j, j] > 0 else 0.0


@subroutine
def marginal_information(
    system: Record, first: int, count: int, times: float, matrix: np.ndarray
) -> None:
    """After `factor`: `times` the inverse covariance of some unknowns, whatever the earlier are.

    That is the Schur complement, L L' for their `count` rows and columns L of the factor.
    """
    for i in range(count):
        for j in range(count):
            total = 0.0
            for k in range(first, first + min(i, j) + 1):
                total += system.entries[first + i, k] * system.entries[first + j, k]
            matrix[i, j] = times * total
