"""Where a maximum lies: among samples, and between them."""

import numpy as np

from fastrec.jit import shared, subroutine


@subroutine
def place_of_greatest(values: np.ndarray) -> int:
    """`argmax` for kernels; Numba's own is slow to compile."""
    best, greatest = 0, values[0]
    for number in range(len(values)):
        if values[number] > greatest:
            best, greatest = number, values[number]
    return best


@shared
def parabola_peak(before: float, peak: float, after: float) -> float:
    """The vertex of the parabola through three samples, in samples from the middle one."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)
