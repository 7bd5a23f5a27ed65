"""Which candidates go on to the next stage."""

import numpy as np

from fastrec.jit import kernel
from fastrec.mixture.gradients.scanning import AGREEMENT, AT_X, AT_Y, TURN_IM, TURN_RE, VIEW


def shortlist(
    candidates: np.ndarray, radii: np.ndarray, per_place: int, share: float
) -> np.ndarray:
    """Distinct candidates among the best `per_place` nearby, with `share` of the best's agreement."""
    candidates = candidates[np.lexsort(candidates.T[[VIEW, AT_X, AT_Y]])]
    kept = np.ones((2, len(candidates)), bool)
    _shortlist(candidates, radii, per_place, share, kept)
    return candidates[kept[1]]


@kernel
def _shortlist(
    candidates: np.ndarray, radii: np.ndarray, per_place: int, share: float, kept: np.ndarray
) -> None:
    for sweep in range(2):  # repeats go first, so that they take no places
        for index in range(len(candidates)):
            own = candidates[index]
            turn = complex(own[TURN_RE], own[TURN_IM])
            reach = radii[int(own[VIEW])] * abs(turn) * (0.35 if sweep else 0.06)
            first, n_better = index, 0
            while first and candidates[first - 1, AT_Y] > own[AT_Y] - reach:
                first -= 1
            for number in range(first, len(candidates) if kept[0, index] else 0):
                other = candidates[number]
                if other[AT_Y] > own[AT_Y] + reach:
                    break
                if abs(other[AT_X] - own[AT_X]) > reach or (other[AGREEMENT], number) <= (
                    own[AGREEMENT],
                    index,
                ):
                    continue
                if sweep:
                    n_better += (
                        per_place
                        if own[AGREEMENT] < share * other[AGREEMENT]
                        else int(kept[0, number])
                    )
                elif (
                    other[VIEW] == own[VIEW]
                    and abs(complex(other[TURN_RE], other[TURN_IM]) / turn - 1) < 0.06
                ):
                    n_better = per_place
            kept[sweep, index] = kept[0, index] and n_better < per_place
