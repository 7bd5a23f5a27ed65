"""Arrays of the records that kernels read."""

from collections.abc import Sequence

import numpy as np


def stacked(records: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` for arrays of one record type, without its slow comparison of the types."""
    if len(filled := [each for each in records if len(each)]) < 2:
        return (filled or records)[0]
    return np.concatenate([each.view(np.uint8) for each in filled]).view(filled[0].dtype)
