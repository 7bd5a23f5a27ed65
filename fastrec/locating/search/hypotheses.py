"""The record that the four stages pass on, and the thinning of a crowd of them."""

import math

import numpy as np

from fastrec.geometry.motion import MAX_FREE, turn_of
from fastrec.jit import Record, inline, kernel, subroutine
from fastrec.jit.maths import squared
from fastrec.locating import tuning
from fastrec.locating.appearance import N_PATCHES

# A scene's grey is offset + (gain + slope_x u + slope_y v) grey + blur curve, at a point (u, v).
LIGHT = np.dtype([(name, "f8") for name in ("gain", "offset", "slope_x", "slope_y", "blur")])
HYPOTHESIS = np.dtype(
    [
        ("view_number", "i8"),
        ("channel", "i8"),  # of the scene, as `Scene.level` numbers them
        ("matrix", "f8", (3, 3)),  # from the view's points to the scene
        ("is_steady", "?"),  # its angle is not to change
        ("n_links", "i8"),  # features that bear it out, if matching proposed it
        ("edge_doubt", "f8"),  # one less the agreement of its edges, if they were snapped
        # From refining:
        ("is_lit", "?"),  # whether `light` has been estimated
        ("light", LIGHT),
        ("n_fitted", "i8"),  # parameters of motion
        ("information", "f8", (MAX_FREE, MAX_FREE)),  # their inverse covariance
        ("misfit", "f8"),  # one less the mean squared likeness of its patches
        ("wobble", "f8"),  # pixels by which its patches are out of place
        ("bareness", "f8"),  # the share of it where plain ground is seen instead
        ("likeness", "f4", N_PATCHES),  # of each patch alone, from 0 to 1
        # From verifying:
        ("support", "f4", N_PATCHES),  # how surely each patch shows the object
        ("fit", "f8"),  # as a copy
        *((name, "f8") for name in ("agreement", "in_common", "seen", "outline")),  # as `Verdict`
        ("may_climb", "?"),
        ("snapshot_likeness", "f8"),  # if an album gave it; then nothing else was measured
        ("colour_misfit", "f8"),  # the share of it that has another colour
        ("score", "f8"),  # from 0 to 1
    ],
    align=True,
)
# The start of a hypothesis: most are dropped, and the rest of the record would cost time.
PROPOSAL = np.dtype(
    [
        *((name, "i4") for name in ("view_number", "channel", "n_links")),
        ("promise", "f4"),  # its share of the most votes, if that stands out from the clutter
        ("agreement", "f4"),
        ("score", "f8"),
        ("matrix", "f8", (3, 3)),
    ],
    align=True,
)

_MOST_ZOOM = 100.0  # bounds the rows that a runaway pose reaches
_ROW_HEIGHT, _ROW_LENGTH = 32, 2.0**24  # pixels
_MEMBER = np.dtype(
    [(name, "f8") for name in ("key", "x", "y", "radius", "score")]
    + [("turn", "c16"), ("view_number", "i4"), ("distinct", "?"), ("kept", "?")],
    align=True,
)


def hypotheses_of(views: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Fresh hypotheses that these views lie at these poses."""
    hypotheses = np.zeros(len(views), HYPOTHESIS)
    hypotheses["view_number"], hypotheses["matrix"] = views, matrices
    return hypotheses


def shortlist(records: np.ndarray, radii: np.ndarray, per_place: int, share: float) -> np.ndarray:
    """The indices of the best `per_place` distinct records nearby, down to `share` of the best.

    They need only a `view_number`, a `score` and a `matrix`.
    """
    _enrol(records, radii, crowd := np.empty(len(records), _MEMBER))
    order = crowd["key"].argsort(kind="stable")
    crowd = crowd.take(order)
    _shortlist(crowd, per_place, share)
    return order[crowd["kept"]]


@inline
def _key(row: int, x: float) -> float:
    """Members are sorted by row, and within a row by x."""
    return row * _ROW_LENGTH + min(max(x, -_ROW_LENGTH / 4), _ROW_LENGTH / 4)


@kernel
def _enrol(records: np.ndarray, radii: np.ndarray, crowd: np.ndarray) -> None:
    for n in range(len(crowd)):
        member, record = crowd[n], records[n]
        member.view_number, member.score = record.view_number, record.score
        member.x, member.y = record.matrix[0, 2], record.matrix[1, 2]
        member.turn = turn_of(record.matrix)
        member.radius = radii[record.view_number] * min(_MOST_ZOOM, math.sqrt(squared(member.turn)))
        member.key = _key(math.floor(member.y / _ROW_HEIGHT), member.x)


@inline
def _rows_near(member: Record, reach: float) -> range:
    first = math.floor((member.y - reach) / _ROW_HEIGHT)
    return range(first, math.floor((member.y + reach) / _ROW_HEIGHT) + 1)


@subroutine
def _first_from(crowd: np.ndarray, key: float) -> int:
    """By bisection, the first member with this key or a later one."""
    low, high = 0, len(crowd)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if crowd[middle].key < key else (low, middle)
    return low


@inline
def _members_near(crowd: np.ndarray, row: int, x: float, reach: float) -> range:
    return range(_first_from(crowd, _key(row, x - reach)), _first_from(crowd, _key(row, x + reach)))


@subroutine
def _is_beaten(crowd: np.ndarray, index: int, in_radii: float, places: int, share: float) -> bool:
    """Whether better members nearby fill the `places`; with none, whether one has the same pose."""
    own = crowd[index]
    reach, n_better = in_radii * own.radius, 0
    for row in _rows_near(own, reach):
        for number in _members_near(crowd, row, own.x, reach):
            other = crowd[number]
            if abs(other.y - own.y) > reach or (other.score, index) <= (own.score, number):
                continue
            if places:
                n_better += places if own.score < share * other.score else other.distinct
            elif other.view_number == own.view_number:
                n_better += squared(other.turn - own.turn) < in_radii**2 * squared(own.turn)
            if n_better >= max(places, 1):
                return True
    return False


@subroutine
def _drop_echoes(crowd: np.ndarray, own: Record) -> None:
    """A view that fits nearly perfectly also fits, far worse, on parts of itself."""
    reach = tuning.ECHO_REACH * own.radius
    for row in _rows_near(own, reach):
        for number in _members_near(crowd, row, own.x, reach):
            other = crowd[number]
            is_near = (other.x - own.x) ** 2 + (other.y - own.y) ** 2 < reach**2
            if is_near and other.view_number == own.view_number:
                other.kept &= other.score > tuning.ECHO_SHARE * own.score


@kernel
def _shortlist(crowd: np.ndarray, per_place: int, share: float) -> None:
    for n in range(len(crowd)):  # repeats go first, so that they take no places
        crowd[n].distinct = not _is_beaten(crowd, n, tuning.SAME_POSE, np.intp(0), share)
    for n in range(len(crowd)):
        crowd[n].kept = crowd[n].distinct and not _is_beaten(
            crowd, n, tuning.SAME_PLACE, per_place, share
        )
    for n in range(len(crowd)):
        if crowd[n].kept and tuning.ECHOING_SCORE < crowd[n].score <= 1:
            _drop_echoes(crowd, crowd[n])
