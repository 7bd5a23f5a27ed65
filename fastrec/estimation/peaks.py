"""Where a maximum lies between samples."""

from fastrec.jit import shared


@shared
def parabola_peak(before: float, peak: float, after: float) -> float:
    """The vertex of the parabola through three samples, in samples from the middle one."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)
