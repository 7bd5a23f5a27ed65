"""The table of pose hypotheses that the stages pass on, and its thinning."""

import numpy as np

from fastrec.jit import inline, kernel

# A row maps a point (u, v) of its view to (AT_X + XX u + XY v, AT_Y + YX u + YY v) in the scene.
# MERIT is the last stage's verdict, from 0 to 1. The rest is the light, which `alignment` fills.
VIEW, MERIT, AT_X, AT_Y, XX, XY, YX, YY, GAIN, OFFSET, SLOPE_X, SLOPE_Y, BLUR = range(13)
N_COLUMNS = 13

_SAME_POSE, _SAME_PLACE = 0.06, 0.35  # in radii of the object


def row_of(view: int, merit: float, at: complex, turn: complex) -> tuple[float, ...]:
    """The start of the row for the map p -> at + turn * p."""
    return float(view), merit, at.real, at.imag, turn.real, -turn.imag, turn.imag, turn.real


def at_of(row: np.ndarray) -> complex:
    """Where a row puts the view's anchor."""
    return complex(row[AT_X], row[AT_Y])


def turn_of(row: np.ndarray) -> complex:
    """A row's rotation and scale."""
    return complex(row[XX], row[YX])


_turn_of = inline(turn_of)


def shortlist(table: np.ndarray, radii: np.ndarray, per_place: int, share: float) -> np.ndarray:
    """Distinct rows among the best `per_place` nearby that have `share` of the best's merit."""
    table = table[np.lexsort(table.T[VIEW : AT_Y + 1])]
    kept = np.ones((2, len(table)), bool)
    _shortlist(table, radii, per_place, share, kept)
    return table[kept[1]]


@kernel
def _shortlist(
    table: np.ndarray, radii: np.ndarray, per_place: int, share: float, kept: np.ndarray
) -> None:
    for sweep in range(2):  # repeats go first, so that they take no places
        for index in range(len(table)):
            own, first, n_better = table[index], index, 0
            reach = radii[int(own[VIEW])] * abs(_turn_of(own))
            reach *= _SAME_PLACE if sweep else _SAME_POSE
            while first and table[first - 1, AT_Y] > own[AT_Y] - reach:
                first -= 1
            for number in range(first, len(table) if kept[0, index] else 0):
                other = table[number]
                if other[AT_Y] > own[AT_Y] + reach or n_better >= per_place:
                    break
                tied = other[MERIT] == own[MERIT] and number < index
                if abs(other[AT_X] - own[AT_X]) > reach or not (other[MERIT] > own[MERIT] or tied):
                    continue
                if sweep:
                    outclassed = own[MERIT] < share * other[MERIT]
                    n_better += per_place if outclassed else int(kept[0, number])
                elif other[VIEW] == own[VIEW]:
                    twist = abs(_turn_of(other) - _turn_of(own)) / abs(_turn_of(own))
                    n_better += per_place * (twist < _SAME_POSE)
            kept[sweep, index] = kept[0, index] and n_better < per_place
