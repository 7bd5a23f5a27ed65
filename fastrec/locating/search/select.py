"""Stage four: the hypotheses that together explain the scene, each with its rivals."""

import numpy as np

from fastrec.geometry.motion import place_of, project, turn_of
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import Vector
from fastrec.locating import tuning
from fastrec.locating.appearance import N_PATCHES
from fastrec.locating.search.query import Query
from fastrec.protocols import SearchOptions

Choice = list[int]  # the index of a winning hypothesis, then those of the rivals that it explains


def evidence_of(score: float) -> float:
    """A log-likelihood, up to a constant."""
    return tuning.EVIDENCE * score**2


def select(
    query: Query, hypotheses: np.ndarray, options: SearchOptions, log_priors: np.ndarray
) -> list[Choice]:
    """One choice for each object in the scene, best first."""
    views, scores = hypotheses["view_number"].tolist(), hypotheses["score"].tolist()
    rivals = [n for n, score in enumerate(scores) if score >= tuning.RIVAL_SCORE * query.min_score]
    if not rivals:
        return []
    in_range, in_region = _within_limits(query, hypotheses, rivals, options)

    def doubt(n: int) -> float:
        handicap = 0 if n in in_range else tuning.OUT_OF_RANGE
        return -evidence_of(scores[n] - handicap) - log_priors.item(views[n])

    order = sorted(rivals, key=doubt)
    owners, winners = np.empty(len(order), np.intp), np.empty(len(order), np.intp)
    layouts = query.library.stack.coarse.layouts
    _explain_away(hypotheses, np.array(order, np.intp), layouts, winners, owners)
    choices: dict[int, Choice] = {}
    # The limits come last, lest a poor copy within them stand in for an object beyond them.
    for n, owner in zip(order, owners.tolist(), strict=True):
        if n == owner and n in in_region and scores[n] >= query.min_score:
            choices[n] = []
        if n in in_range and owner in choices:
            choices[owner].append(n)
    return sorted(choices.values(), key=lambda choice: -scores[choice[0]])


def _within_limits(
    query: Query, hypotheses: np.ndarray, indices: list[int], options: SearchOptions
) -> tuple[set[int], set[int]]:
    """The hypotheses whose angle and scale are allowed, and of those the ones in the region."""
    if not options.limits_poses:
        return set(indices), set(indices)
    views, matrices = hypotheses["view_number"][indices], hypotheses["matrix"][indices]
    poses = dict(zip(indices, map(query.pose_of, views, matrices.tolist()), strict=True))
    allowed = {n for n, pose in poses.items() if options.allows(pose)}
    return allowed, {n for n in allowed if options.covers(poses[n])}


@inline
def _patches_in_scene(hypothesis: Record, layouts: np.ndarray) -> tuple[Vector, Vector]:
    layout = layouts[hypothesis.view_number]
    return project(hypothesis.matrix, simd.read(layout.patch_x), simd.read(layout.patch_y))


@inline
def _reach(hypothesis: Record, layouts: np.ndarray) -> float:
    turn, radius = turn_of(hypothesis.matrix), layouts[hypothesis.view_number].radius
    return tuning.OVERLAP_REACH * radius * (abs(turn.real) + abs(turn.imag))


@subroutine
def _left_by(winner: Record, loser: Record, layouts: np.ndarray) -> Vector:
    """The support of one hypothesis, less that of the patches that a better one explains."""
    left, layout = simd.read(loser.support), layouts[winner.view_number]
    (x, y), turn = _patches_in_scene(loser, layouts), turn_of(winner.matrix)
    winner_x, winner_y = simd.scratch(N_PATCHES, np.float32), simd.scratch(N_PATCHES, np.float32)
    centres = _patches_in_scene(winner, layouts)
    simd.store(winner_x, 0, centres[0])
    simd.store(winner_y, 0, centres[1])
    near = layout.spacing**2 * (turn.real**2 + turn.imag**2)
    visible = tuning.VISIBLE_PATCH * simd.largest(simd.read(winner.support))
    for patch in range(layout.n_patches):
        if winner.support[patch] > (0 if winner.score > tuning.UNHIDDEN_SCORE else visible):
            dx, dy = x - winner_x[patch], y - winner_y[patch]
            left = simd.where(dx * dx + dy * dy < near, 0, left)
    return left


@kernel
def _explain_away(
    hypotheses: np.ndarray,
    order: np.ndarray,  # the indices of those that may win, best first
    layouts: np.ndarray,
    winners: np.ndarray,  # working space
    owners: np.ndarray,  # out, for each of `order`: the winner that explains most of it, or itself
) -> None:
    """Parts that cross or interlock share few patches, however much their boxes overlap."""
    n_winners = 0
    for rank in range(len(order)):
        own = hypotheses[order[rank]]
        free = support = simd.read(own.support)
        most, owner = 0.0, order[rank]
        for index in winners[:n_winners]:
            winner = hypotheses[index]
            gap = place_of(winner.matrix) - place_of(own.matrix)
            if max(abs(gap.real), abs(gap.imag)) > _reach(winner, layouts) + _reach(own, layouts):
                continue
            left = _left_by(winner, own, layouts)
            free, taken = simd.minimum(free, left), simd.total(support - left)
            if taken > most:
                most, owner = taken, index
        if simd.total(free) >= (1 - tuning.EXPLAINED) * simd.total(support):
            owner = winners[n_winners] = order[rank]
            n_winners += 1
        owners[rank] = owner
