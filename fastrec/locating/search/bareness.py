"""Plain ground where the object should be. A cover would have a grey of its own; this has none."""

import numpy as np

from fastrec.jit import Record, inline, simd, subroutine
from fastrec.jit.simd import zeros
from fastrec.locating import tuning
from fastrec.locating.search.comparison import Comparison, gain_at, position_of, value_of


@subroutine
def _ground_seen(comparison: Comparison, likeness: np.ndarray) -> tuple[float, float]:
    """A robust mean and variance of the grey just outside those parts of the outline that match."""
    size, mean, variance = comparison.layout.patch_blocks, 0.0, 1e30
    for _ in range(tuning.GROUND_ROUNDS):
        mass, total, squares = zeros(), zeros(), zeros()
        for n in range(comparison.layout.n_patches * size):
            sample, rating = comparison.samples[n], likeness[n // size]
            gap = simd.read(sample.outside) - mean
            counts = (value_of(comparison.blocks[n].ground) > 0) & (gap * gap < 4 * variance)
            weight = simd.where(counts, simd.read(sample.weight), 0)
            weight *= max(rating - tuning.LOST_OUTLINE, 0) ** 2
            mass, total, squares = mass + weight, total + weight * gap, squares + weight * gap * gap
        if simd.total(mass) < 1e-3:
            return 0.0, np.inf
        shift = simd.total(total) / simd.total(mass)
        mean, variance = mean + shift, max(simd.total(squares) / simd.total(mass) - shift**2, 1.0)
    return mean, variance


@inline
def _within(squared: float, limit: float) -> float:
    return max(1 - squared / limit, 0.0)


@subroutine
def bareness(comparison: Comparison, light: Record, likeness: np.ndarray) -> float:
    """The weight of the plain patches that show the ground's grey.

    An outline that is lost in the object's own grey counts for less: a like part may overlap it.
    """
    layout, size, noise = comparison.layout, comparison.layout.patch_blocks, comparison.noise**2
    (ground, variance), bare = _ground_seen(comparison, likeness), 0.0
    for number in range(layout.n_patches if variance < np.inf else 0):
        ones = total = squares = cover = own = zeros()
        for n in range(number * size, (number + 1) * size):
            block, sample = comparison.blocks[n], comparison.samples[n]
            u, v = position_of(layout, block)
            weight = simd.read(sample.weight)
            share = value_of(block.ground)
            grey = simd.read(sample.grey) - ground
            ones = ones + weight
            total = total + weight * grey
            squares = squares + weight * grey * grey
            taught = value_of(block.grey) - share * value_of(block.taught_ground)
            cover, own = cover + (1 - share), own + gain_at(light, u, v) * taught
        if simd.total(ones) < 1:
            continue
        mean, contrast = simd.total(total) / simd.total(ones), simd.total(own) / simd.total(cover)
        contrast += light.offset - ground
        spread = simd.total(squares) / simd.total(ones) - mean**2
        limit = tuning.BARE_GREY**2 * contrast**2 + 1e-9
        unrest = max(variance - noise, 0.0) + max(spread - noise, 0.0)
        shown = _within(unrest + mean**2, limit)
        if comparison.patches[number].ground > tuning.OUTLINE_PATCH:
            own_grey = _within((mean - contrast) ** 2, tuning.MERGED_GREY**2 * contrast**2 + 1e-9)
            shown = max(shown, tuning.MERGED_COST * own_grey * _within(unrest, limit))
        bare += layout.patch_weight[number] * shown
    return bare
