"""The final pose of a match, and its errors."""

from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import (
    Motion,
    bend_of,
    matrix_of,
    place_of,
    pose_under,
    sizes_of,
    tilted_pose,
    turn_of,
)
from fastrec.geometry.poses import Pose
from fastrec.geometry.uncertainty import Errors
from fastrec.jit import Record, inline, kernel, simd
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance, Layers
from fastrec.locating.search.errors import errors_of
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import Effort, refine_on
from fastrec.locating.search.verify import agreement_of
from fastrec.parallel import even_slices, thread_map

_AFFINE, _PROJECTIVE = Motion.AFFINE.value, Motion.PROJECTIVE.value


class Placement(NamedTuple):
    """Where a match lies, in the terms of `Found`."""

    pose: Pose
    std: Errors
    tilt: float = 0.0
    homography: np.ndarray | None = None


class _Recipe(NamedTuple):
    """How to polish. Matches that share one go through the kernel together."""

    view: int
    step: int
    channel: int
    n_spare: int


def final_poses(query: Query, winners: np.ndarray) -> list[Placement]:
    """The pose of each hypothesis, polished unless that spoils what was scored."""
    recipes = [_recipe_for(query, winners, n) for n in range(len(winners))]
    polished, placements = _polished(query, winners, recipes), []
    for n, recipe in enumerate(recipes):
        scored, better = winners[n : n + 1], polished[n : n + 1]
        placement = recipe and _if_no_worse(query, better, scored)
        placements.append(placement or _placement(query, scored, scored)[0])
    return placements


def _recipe_for(query: Query, winners: np.ndarray, n: int) -> _Recipe | None:
    view, fit = winners["view_number"].item(n), winners["fit"].item(n)
    agreement = winners["agreement"].item(n)
    appearance, max_tilt = query.library.appearances[view], query.options.max_tilt
    # Another specimen's fine texture is its own, and would only lead the pose astray.
    is_alike = fit >= tuning.POLISHED_FIT or agreement >= tuning.POLISHED_AGREEMENT
    is_alike = is_alike or winners["snapshot_likeness"].item(n) >= tuning.POLISHED_LIKENESS
    if not (is_alike or not appearance.fine or (max_tilt and fit)):
        return None
    # A part that is a little larger or tilted is fitted as such, lest that bias its pose.
    # But a copy that lacks the gist is partly hidden, and its cover would drive a deformation.
    is_hidden = fit >= tuning.COPY_BAR and agreement < tuning.LEAST_AGREEMENT
    n_spare = _PROJECTIVE if max_tilt else _AFFINE
    n_spare = n_spare if appearance.fine and not is_hidden else query.motion.value
    size = 1.0 if query.keeps_size else sizes_of(winners["matrix"][n])
    step = query.scene.pyramid.step_near(_layers_of(appearance).layouts["step"].item() * size)
    return _Recipe(view, step, winners["channel"].item(n), n_spare)


def _layers_of(appearance: Appearance) -> Layers:
    return appearance.fine or appearance.coarse


def _polished(query: Query, winners: np.ndarray, recipes: list[_Recipe | None]) -> np.ndarray:
    polished, jobs = winners.take(np.arange(len(winners))), []
    groups: dict[_Recipe, list[int]] = {}
    for number, recipe in enumerate(recipes):
        if recipe:
            groups.setdefault(recipe, []).append(number)
    for (view, step, channel, n_spare), members in groups.items():
        layers = _layers_of(query.library.appearances[view])
        level = query.scene.level(step, channel)
        effort = Effort(query.motion.value, n_spare, tuning.FINE_TOLERANCE, 0.0)
        parts = even_slices(len(members), len(members) // tuning.MATCHES_A_CALL)
        jobs += [(np.array(members[part], np.intp), layers, level, effort) for part in parts]
    thread_map(lambda job: refine_on(polished, *job), jobs)
    return polished


def _if_no_worse(query: Query, polished: np.ndarray, scored: np.ndarray) -> Placement | None:
    """For arrays of one hypothesis."""
    placement, moved = _placement(query, polished, scored)
    if not query.options.allows_angle(placement.pose.angle):
        return None
    if moved < tuning.SMALL_MOVE or query.library.solid[scored["view_number"].item()]:
        return placement
    loss = scored["agreement"].item() - agreement_of(query, polished)
    return placement if loss < tuning.POLISH_LOSS else None


def _placement(query: Query, final: np.ndarray, scored: np.ndarray) -> tuple[Placement, float]:
    """Also the gist steps by which the rim has moved since it was scored."""
    appearance = query.library.appearances[scored["view_number"].item()]
    origin, corner, is_tilted = appearance.origin, query.scene.corner, query.options.max_tilt > 0
    layout, is_round = _layers_of(appearance).layouts, appearance.symmetry == 0
    place, turn, moved, errors = _summary(
        final, scored, layout, appearance.gist, origin.place, is_round, is_tilted
    )
    if not is_tilted:
        return Placement(pose_under(place + corner, turn, origin), errors), moved
    pose, tilt = tilted_pose(matrix := final["matrix"][0], origin, corner)
    homography = matrix_of(corner, 1) @ matrix @ matrix_of(origin.place, origin.turn)
    return Placement(pose, errors, tilt, homography), moved


@inline
def _nearest_turn(matrix: np.ndarray, layout: Record) -> complex:
    """The turn that is nearest to an affine matrix on the object, so a long one's length counts."""
    x, y = simd.read(layout.patch_x), simd.read(layout.patch_y)
    elongation = complex(simd.total(x * x - y * y), -2 * simd.total(x * y))
    elongation *= 1 / (simd.total(x * x + y * y) + 1e-9)
    return turn_of(matrix) + bend_of(matrix) * elongation


@kernel
def _summary(
    final: np.ndarray,
    scored: np.ndarray,
    layout: np.ndarray,
    gist: np.ndarray,
    origin: complex,
    is_round: bool,
    is_tilted: bool,
) -> tuple[complex, complex, float, Errors]:
    """A similarity's place and turn, the gist steps by which it moves the rim, and its errors.

    Each array has one entry.
    """
    matrix, before = final[0].matrix, scored[0].matrix
    place, turn = place_of(matrix), _nearest_turn(matrix, layout[0])
    moved = abs(place - place_of(before)) + abs(turn - turn_of(before)) * layout[0].radius
    moved += abs(bend_of(matrix) - bend_of(before)) * layout[0].radius if is_tilted else 0.0
    errors = errors_of(final[0], layout[0], gist[0], origin, is_round, is_tilted)
    return place, turn, moved / (gist[0].step * abs(turn)), errors
