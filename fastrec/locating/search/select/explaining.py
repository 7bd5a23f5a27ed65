"""Grouping the hypotheses that are about one and the same object."""

import math

import numpy as np

from fastrec.geometry.motion import place_of, project, turn_of
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import Vector
from fastrec.locating import tuning
from fastrec.locating.appearance import N_PATCHES
from fastrec.locating.search.query import Query

_NONE = -1


def groups_of(query: Query, hypotheses: np.ndarray, log_priors: np.ndarray) -> list[list[int]]:
    """For each object, the index of a good hypothesis and then of the others that it explains."""
    rivals = (hypotheses["score"] >= tuning.RIVAL_SCORE * query.min_score).nonzero()[0].tolist()
    if not rivals:
        return []
    views, scores = hypotheses["view_number"].tolist(), hypotheses["score"].tolist()
    in_range, in_region = _within_limits(query, hypotheses, rivals)

    def standing(n: int) -> tuple[bool, float]:
        """Of two that fit alike, the one that explains more of the scene's edges goes first."""
        score = scores[n] - (0 if n in in_range else tuning.OUT_OF_RANGE)
        size = tuning.SIZE_BONUS * math.log2(query.library.edge_lengths[views[n]])
        return scores[n] >= query.min_score, score + size + log_priors.item(
            views[n]
        ) / tuning.EVIDENCE

    order = sorted(rivals, key=standing, reverse=True)
    owners, layouts = np.empty(len(order), np.intp), query.library.stack.coarse.layouts
    links = np.empty((2, len(order) + 1), np.intp)
    _explain_away(hypotheses, np.array(order, np.intp), layouts, links[0], links[1], owners)
    groups: dict[int, list[int]] = {}
    # The limits come last, lest a poor copy within them stand in for an object beyond them.
    for n, owner in zip(order, owners.tolist(), strict=True):
        if n == owner and n in in_region and scores[n] >= query.min_score:
            groups[n] = []
        if n in in_region and owner in groups:
            groups[owner].append(n)
    return list(groups.values())


def _within_limits(
    query: Query, hypotheses: np.ndarray, indices: list[int]
) -> tuple[set[int], set[int]]:
    """The hypotheses whose angle and scale are allowed, and of those the ones in the region."""
    if not query.options.limits_poses:
        return set(indices), set(indices)
    views, matrices = hypotheses["view_number"][indices], hypotheses["matrix"][indices]
    allowed = map(query.allows, views, matrices.tolist(), strict=True)
    verdicts = dict(zip(indices, allowed, strict=True))
    return {n for n in indices if verdicts[n][0]}, {n for n in indices if verdicts[n][1]}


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
    visible = tuning.VISIBLE_PATCH * simd.largest(simd.read(winner.support))
    for patch in range(layout.n_patches):
        if winner.support[patch] > (0 if winner.score > tuning.UNHIDDEN_SCORE else visible):
            dx, dy = x - winner_x[patch], y - winner_y[patch]
            near = layout.patch_reach[patch] ** 2 * (turn.real**2 + turn.imag**2)
            left = simd.where(dx * dx + dy * dy < near, 0, left)
    return left


@inline
def _bucket(column: int, row: int, n_buckets: int) -> int:
    return (column * 73_856_093 + row * 19_349_663) % n_buckets


@kernel
def _explain_away(
    hypotheses: np.ndarray,
    order: np.ndarray,  # the indices of those that may win, best first
    layouts: np.ndarray,
    latest: np.ndarray,  # working space: a hash table of the winners' ranks by place,
    earlier: np.ndarray,  # and for each the one before it in its bucket
    owners: np.ndarray,  # out, for each of `order`: the winner that explains most of it, or itself
) -> None:
    """Parts that cross or interlock share few patches, however much their boxes overlap."""
    side, latest[:] = 1.0, _NONE
    for index in order:
        side = max(side, 2 * _reach(hypotheses[index], layouts))
    for rank in range(len(order)):
        own = hypotheses[order[rank]]
        free = support = simd.read(own.support)
        most, owner, place = 0.0, order[rank], place_of(own.matrix)
        column, row = math.floor(place.real / side), math.floor(place.imag / side)
        for cell in range(9):
            other = latest[_bucket(column + cell % 3 - 1, row + cell // 3 - 1, len(latest))]
            while other != _NONE:
                winner = hypotheses[order[other]]
                gap = place_of(winner.matrix) - place
                if max(abs(gap.real), abs(gap.imag)) <= _reach(winner, layouts) + _reach(
                    own, layouts
                ):
                    left = _left_by(winner, own, layouts)
                    free, taken = simd.minimum(free, left), simd.total(support - left)
                    if taken > most:
                        most, owner = taken, order[other]
                other = earlier[other]
        is_echo = own.score < tuning.SURE_SCORE and hypotheses[owner].score > tuning.ECHOING_SCORE
        allowed = tuning.EXPLAINED_REPEAT if own.n_links or is_echo else tuning.EXPLAINED
        if simd.total(free) >= (1 - allowed) * simd.total(support):
            bucket, owner = _bucket(column, row, len(latest)), order[rank]
            earlier[rank], latest[bucket] = latest[bucket], rank
        owners[rank] = owner
