"""Which of the hypotheses about one object is right, and how surely."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import turn_of
from fastrec.geometry.poses import wrapped
from fastrec.locating import tuning
from fastrec.locating.search.query import Query
from fastrec.locating.search.select.explaining import groups_of
from fastrec.locating.search.select.portraits import is_comparable, log_likelihoods


class Choice(NamedTuple):
    """The indices of the hypotheses about one object, the winner's first."""

    members: list[int]
    evidence: dict[int, float]  # log-likelihoods, up to a constant, of the distinct ones


def select(query: Query, hypotheses: np.ndarray, log_priors: np.ndarray) -> list[Choice]:
    """One choice for each object in the scene, best first."""
    groups = groups_of(query, hypotheses, log_priors)
    choices = [_choice(query, hypotheses, group, log_priors) for group in groups]
    scores = hypotheses["score"]
    return sorted(choices, key=lambda choice: -scores.item(choice.members[0]))


def _choice(
    query: Query, hypotheses: np.ndarray, group: list[int], log_priors: np.ndarray
) -> Choice:
    if len(group) == 1:
        return Choice(group, {group[0]: 0.0})
    own = hypotheses.take(group)
    views, scores, channels = (own[name].tolist() for name in ("view_number", "score", "channel"))
    distinct = _distinct(query, views, own["matrix"].tolist())
    evidence = {n: tuning.EVIDENCE * (scores[n] ** 2 - scores[0] ** 2) for n in distinct}
    close = [
        n
        for n in distinct
        if scores[n] >= max(scores[0] - tuning.CLOSE_RIVAL, query.min_score)
        and channels[n] == channels[0]
        and is_comparable(query.library.appearances[views[n]])
        and not own["snapshot_likeness"].item(n)
    ][: tuning.MOST_RIVALS]
    if len(close) > 1 and close[0] == 0:
        compared = log_likelihoods(query, own.take(close))
        compared -= tuning.COLOUR_EVIDENCE * own["colour_misfit"][close]
        # Shadows and glints do not turn with a part, so portraits favour the taught angle.
        is_turned = [
            query.library.labels[views[n]] == query.library.labels[views[0]] for n in close
        ]
        tempered = tuning.TURNED_PORTRAIT * (compared - compared[0]) + [evidence[n] for n in close]
        compared = np.where(is_turned, compared[0] + tempered, compared)
        evidence |= zip(close, (compared - compared.max()).tolist(), strict=True)
    best = max(close or [0], key=lambda n: evidence[n] + log_priors.item(views[n]))
    best = best if 0 in close else 0
    members = [group[best], *(index for index in group if index != group[best])]
    return Choice(members, {group[n]: value for n, value in evidence.items()})


def _distinct(query: Query, views: list[int], matrices: list) -> list[int]:
    """The first hypothesis for each label, and for each other angle that a label has."""
    library, kept = query.library, []
    seen: dict[int, list[tuple[int, float]]] = {}
    for n, (view, matrix) in enumerate(zip(views, matrices, strict=True)):
        appearance, source = library.appearances[view], library.sources[view]
        angle = appearance.origin.angle - math.degrees(cmath.phase(turn_of(matrix)))
        earlier, symmetry = seen.setdefault(library.labels[view], []), appearance.symmetry
        # Angles compare only within one frame, and a symmetric part's are all as good.
        for other, before in earlier:
            gap = abs(wrapped((angle - before) * symmetry))
            if other != source or gap <= tuning.OTHER_ANGLE * symmetry:
                break
        else:
            earlier.append((source, angle))
            kept.append(n)
    return kept
