"""How well a hypothesis fits as a copy of the taught pixels, of which a part may be hidden.

What hides an object is one connected thing, whereas a look-alike matches here and there. So a patch
counts in full only if its neighbours match too:

    alone = likeness^power
    support = sqrt(alone * the Gaussian mean of the other patches' alone)
    fit = sqrt(sum of weight * support)
"""

import math

import numpy as np

from fastrec.jit import Record, simd, subroutine
from fastrec.jit.maths import exp2
from fastrec.locating import tuning
from fastrec.locating.appearance import N_PATCHES

_FAR, _ITSELF = -40, -30  # exponents that are as good as nothing, and leave a lone patch its own


@subroutine
def rate_copy(hypothesis: Record, layout: Record, is_solid: bool) -> None:
    """Fill in the `support` and `fit` of a refined hypothesis."""
    likeness = simd.read(hypothesis.likeness)
    x, y, alone = simd.read(layout.patch_x), simd.read(layout.patch_y), likeness
    for _ in range((tuning.SOLID_LIKENESS_POWER if is_solid else tuning.LIKENESS_POWER) - 1):
        alone *= likeness
    simd.write(hypothesis.support, alone)
    falloff = -tuning.NEIGHBOUR_FALLOFF * layout.n_patches / (simd.total(x * x + y * y) + 1e-6)
    around = mass = simd.full(1e-20, np.float32, N_PATCHES)
    for patch in range(layout.n_patches):
        dx, dy = x - layout.patch_x[patch], y - layout.patch_y[patch]
        squared = dx * dx + dy * dy
        near = exp2(simd.where(squared > 0, simd.maximum(squared * falloff, _FAR), _ITSELF))
        around, mass = around + near * hypothesis.support[patch], mass + near
    support = simd.sqrt(alone * around / mass)
    simd.write(hypothesis.support, support)
    hypothesis.fit = min(math.sqrt(simd.total(support * simd.read(layout.patch_weight))), 1)
