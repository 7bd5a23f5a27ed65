"""Keeping hypotheses to the angles and scales that are allowed."""

import cmath
import math

import numpy as np

from fastrec.geometry.motion import bend_of, place_of, set_affine, turn_of
from fastrec.geometry.poses import wrapped
from fastrec.locating import tuning
from fastrec.locating.search.hypotheses import hypotheses_of
from fastrec.locating.search.query import Query


def nearest_in_range(angle: float, angles: tuple[float, float]) -> float:
    """An angle, or the nearer end of the range if it lies outside."""
    middle, half = (angles[0] + angles[1]) / 2, (angles[1] - angles[0]) / 2
    return middle + min(max(wrapped(angle - middle), -half), half)


def within_range(query: Query, hypotheses: np.ndarray) -> np.ndarray:
    """For each good hypothesis that has drifted out of range, one that is held at the range's end.

    It wins only if it fits about as well, as it does where the object hardly fixes its angle.
    """
    (first, last), held = query.options.angles, []
    for index in (hypotheses["score"] >= query.min_score).nonzero()[0]:
        view, matrix = hypotheses["view_number"].item(index), hypotheses["matrix"][index]
        pose = query.pose_of(view, matrix)
        beyond = wrapped(pose.angle - nearest_in_range(pose.angle, (first, last)))
        if not query.options.allows_angle(pose.angle) and abs(beyond) < tuning.FARTHEST_DRIFT:
            held.append(steady := hypotheses_of(np.array([view]), matrix))
            back = cmath.rect(1, math.radians(beyond))
            turn, bend = turn_of(matrix) * back, bend_of(matrix) * back.conjugate()
            set_affine(steady["matrix"][0], place_of(matrix), turn, bend)
            steady["is_steady"], steady["channel"] = True, hypotheses["channel"][index]
    return np.concatenate(held) if held else hypotheses[:0]
