"""Small linear least-squares problems inside kernels."""

import math

import numpy as np

from fastrec.jit import simd, subroutine
from fastrec.jit.simd import LANES

SIZE = 11  # the most unknowns, plus one; a system is (SIZE, SIZE) in a flat array
SYSTEM = SIZE * SIZE


@subroutine
def add_products(
    rows: np.ndarray, stride: int, n_rows: int, count: int, system: np.ndarray
) -> None:
    """Add the dot products of `n_rows` rows of `count` values to the system's lower triangle."""
    for i in range(n_rows):
        for j in range(0, i + 1, 2):
            first = second = simd.full(0, np.float32, LANES)
            following = min(j + 1, i) * stride
            for at in range(0, count, LANES):
                values = simd.load(rows, i * stride + at, LANES)
                first += values * simd.load(rows, j * stride + at, LANES)
                second += values * simd.load(rows, following + at, LANES)
            system[np.uintp(i * SIZE + j)] += simd.total(first)
            system[np.uintp(i * SIZE + j + 1)] += simd.total(second)


@subroutine
def solve(system: np.ndarray, n: int, solution: np.ndarray) -> None:
    """Solve normal equations whose right side is row `n`, leaving their Cholesky factor behind.

    An unknown that the data does not determine comes out as zero.
    """
    for j in range(n):
        pivot = system[j * SIZE + j]
        inverse = 1 / math.sqrt(pivot) if pivot > 1e-20 else 0.0
        for i in range(j, n + 1):
            system[i * SIZE + j] *= inverse
        for i in range(j + 1, n + 1):
            for k in range(j + 1, i + 1):
                system[i * SIZE + k] -= system[i * SIZE + j] * system[k * SIZE + j]
    for j in range(n - 1, -1, -1):
        value = system[n * SIZE + j]
        for i in range(j + 1, n):
            value -= system[i * SIZE + j] * solution[i]
        solution[j] = value / system[j * SIZE + j] if system[j * SIZE + j] > 0 else 0.0
