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
from fastrec.locating.appearance import Appearance
from fastrec.locating.search.errors import errors_of
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import Effort, refine_on
from fastrec.locating.search.verify import agreement_of

_FIRST = np.zeros(1, np.intp)
_AFFINE, _PROJECTIVE = Motion.AFFINE.value, Motion.PROJECTIVE.value


class Placement(NamedTuple):
    """Where a match lies, in the terms of `Found`."""

    pose: Pose
    std: Errors
    tilt: float = 0.0
    homography: np.ndarray | None = None


def final_pose(query: Query, scored: np.ndarray, view: int) -> Placement:
    """The pose of an array of one hypothesis, polished unless that spoils what was scored."""
    appearance = query.library.appearances[view]
    fit, agreement = scored["fit"].item(), scored["agreement"].item()
    # Another specimen's fine texture is its own, and would only lead the pose astray.
    is_alike = fit >= tuning.POLISHED_FIT or agreement >= tuning.POLISHED_AGREEMENT
    is_alike |= scored["snapshot_likeness"].item() >= tuning.POLISHED_LIKENESS
    if is_alike or not appearance.fine or (query.options.max_tilt and fit):
        # A copy that lacks the gist is partly hidden, and its cover would drive a deformation.
        is_hidden = fit >= tuning.COPY_BAR and agreement < tuning.LEAST_AGREEMENT
        polished = _polished(query, scored, appearance, bool(appearance.fine) and not is_hidden)
        placement, moved = _placement(query, polished, scored, appearance)
        if query.options.allows_angle(placement.pose.angle) and (
            moved < tuning.SMALL_MOVE
            or not appearance.fine
            or agreement_of(query, polished) > agreement - tuning.POLISH_LOSS
        ):
            return placement
    return _placement(query, scored, scored, appearance)[0]


def _polished(
    query: Query, scored: np.ndarray, appearance: Appearance, may_deform: bool
) -> np.ndarray:
    """A part that is a little larger or tilted is fitted as such, lest that bias its pose."""
    layers, n_free = appearance.fine or appearance.coarse, query.motion.value
    size = 1.0 if query.keeps_size else sizes_of(scored["matrix"][0])
    step = query.scene.pyramid.step_near(layers.layouts["step"].item() * size)
    n_spare = (_PROJECTIVE if query.options.max_tilt else _AFFINE) if may_deform else n_free
    effort, polished = Effort(n_free, n_spare, tuning.FINE_TOLERANCE, 0.0), scored.take(_FIRST)
    refine_on(polished, _FIRST, layers, query.scene.level(step, scored["channel"].item()), effort)
    return polished


def _placement(
    query: Query, final: np.ndarray, scored: np.ndarray, appearance: Appearance
) -> tuple[Placement, float]:
    """Also the gist steps by which the rim has moved since it was scored."""
    origin, corner, is_tilted = appearance.origin, query.scene.corner, query.options.max_tilt > 0
    layers, kind = appearance.fine or appearance.coarse, (appearance.symmetry == 0, is_tilted)
    facts = layers.layouts, appearance.gist, origin.place, kind
    place, turn, moved, errors = _summary(final, scored, *facts)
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
    kind: tuple[bool, bool],  # whether it is round, and whether it may be tilted
) -> tuple[complex, complex, float, Errors]:
    """A similarity's place and turn, the gist steps by which it moves the rim, and its errors.

    Each array has one entry.
    """
    matrix, before = final[0].matrix, scored[0].matrix
    place, turn = place_of(matrix), _nearest_turn(matrix, layout[0])
    moved = abs(place - place_of(before)) + abs(turn - turn_of(before)) * layout[0].radius
    moved += abs(bend_of(matrix) - bend_of(before)) * layout[0].radius if kind[1] else 0.0
    errors = errors_of(final[0], layout[0], gist[0], origin, kind[0], kind[1])
    return place, turn, moved / (gist[0].step * abs(turn)), errors
