"""The few points of a scene that the paper's method looks at."""

from typing import NamedTuple

import numpy as np

from fastrec.jit.simd import padded
from fastrec.mixture.quantiser import BACKDROP, Quantiser


class Samples(NamedTuple):
    """Grid points that are not backdrop, laid out as `density` describes."""

    points: np.ndarray
    columns: np.ndarray  # points of one x and level as a single sample, for the marginal
    rows: np.ndarray  # the same for y
    n_backdrop: int
    pixels_per_sample: float


def sample_grid(grey: np.ndarray, quantiser: Quantiser, n_samples: int) -> Samples:
    """Quantise about `n_samples` equidistant pixels."""
    height, width = grey.shape
    n_rows = int(np.clip(round(np.sqrt(n_samples * height / width)), 1, height))
    n_columns = int(np.clip(round(n_samples / n_rows), 1, width))
    ys = ((np.arange(n_rows) + 0.5) * height / n_rows).astype(int)
    xs = ((np.arange(n_columns) + 0.5) * width / n_columns).astype(int)
    levels = quantiser(grey[np.ix_(ys, xs)])
    members = levels[..., None] == np.arange(len(quantiser.thresholds) + 1)
    row, column, level = np.nonzero(members)
    by_column, by_row = members.sum(axis=0), members.sum(axis=1)
    (each_column, column_level), (each_row, row_level) = by_column.nonzero(), by_row.nonzero()
    return Samples(
        pack(xs[column], ys[row], level, 1),
        pack(xs[each_column], 0, column_level, by_column[by_column > 0]),
        pack(0, ys[each_row], row_level, by_row[by_row > 0]),
        int(np.count_nonzero(levels == BACKDROP)),
        grey.size / levels.size,
    )


def pack(
    x: np.ndarray | float, y: np.ndarray | float, level: np.ndarray, count: np.ndarray | float
) -> np.ndarray:
    """Samples as the kernels take them."""
    packed = np.zeros((4, padded(len(level))), np.float32)
    for row, values in zip(packed, (x, y, level, count), strict=True):
        row[: len(level)] = values
    return packed
