"""The quantiser and the mixtures as the arrays of a model file, and back."""

from collections.abc import Sequence

import numpy as np

from fastrec.cache import FAR, Arrays, Cache, require
from fastrec.jit.simd import padded
from fastrec.mixture.quantiser import Quantiser
from fastrec.mixture.teaching import LevelObject


def arrays_of(quantiser: Quantiser, objects: Sequence[LevelObject]) -> Arrays:
    """What a model has learnt."""
    rows = [[each.anchor.real, each.anchor.imag, each.radius, each.fit] for each in objects]
    return {
        "quantiser": np.array([quantiser.backdrop, quantiser.tolerance, *quantiser.thresholds]),
        "mixtures": np.stack([each.mixtures for each in objects]),
        "objects": np.array(rows),
    }


def quantiser_in(cache: Cache, n_levels: int) -> Quantiser:
    """The quantiser of `arrays_of`."""
    backdrop, tolerance, *thresholds = cache.array("quantiser", float, (n_levels,)).tolist()
    return Quantiser(backdrop, tolerance, np.array(thresholds))


def objects_in(cache: Cache, count: int, n_levels: int, n_components: int) -> list[LevelObject]:
    """The objects of `arrays_of`."""
    shape = count, n_levels - 1, 6, padded(n_components)
    mixtures = cache.array("mixtures", np.float32, shape, -1e9, 1e9)
    area, _, _, var_x, cov, var_y = np.moveaxis(mixtures, 2, 0)
    proper = area.min() >= 0 and var_x.min() > 0.5 and (var_x * var_y - cov * cov).min() > 0.5
    require(proper and area.any(), "a component is no Gaussian")
    rows = cache.array("objects", float, (count, 4), -FAR, FAR)
    require(rows[:, 2].min() >= 1, "an object has no size")
    return [
        LevelObject(each, complex(x, y), radius, fit)
        for each, (x, y, radius, fit) in zip(mixtures, rows.tolist(), strict=True)
    ]
