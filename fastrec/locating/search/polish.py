"""The final pose of a match, and its errors."""

import numpy as np

from fastrec.geometry.motion import Motion, deformation_of, place_of, pose_under, turn_of
from fastrec.geometry.poses import Pose
from fastrec.geometry.uncertainty import Errors
from fastrec.jit import Record, inline, kernel, simd
from fastrec.locating import tuning
from fastrec.locating.appearance import Layers
from fastrec.locating.search.errors import errors_of
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import Effort, refine_on
from fastrec.locating.search.verify import agreement_of

_FIRST, _AFFINE = np.zeros(1, np.intp), Motion.AFFINE.value


def final_pose(query: Query, scored: np.ndarray, view: int) -> tuple[Pose, Errors]:
    """The pose of an array of one hypothesis, polished unless that spoils what was scored."""
    appearance = query.library.appearances[view]
    layers, origin = appearance.fine or appearance.coarse, appearance.origin
    facts = layers.layouts, appearance.gist, origin.place, appearance.symmetry == 0
    fit, agreement = scored["fit"].item(), scored["agreement"].item()
    # Another specimen's fine texture is its own, and would only lead the pose astray.
    is_alike = fit >= tuning.POLISHED_FIT or agreement >= tuning.POLISHED_AGREEMENT
    if is_alike or not appearance.fine:
        # A copy that lacks the gist is partly hidden, and its cover would drive a deformation.
        is_hidden = fit >= tuning.COPY_BAR and agreement < tuning.LEAST_AGREEMENT
        polished = _polished(query, scored, layers, bool(appearance.fine) and not is_hidden)
        place, turn, moved, errors = _summary(polished, scored, *facts)
        pose = pose_under(place + query.scene.corner, turn, origin)
        if query.options.allows_angle(pose.angle) and (
            moved < tuning.SMALL_MOVE
            or not appearance.fine
            or agreement_of(query, polished) > agreement - tuning.POLISH_LOSS
        ):
            return pose, errors
    place, turn, _, errors = _summary(scored, scored, *facts)
    return pose_under(place + query.scene.corner, turn, origin), errors


def _polished(query: Query, scored: np.ndarray, layers: Layers, may_deform: bool) -> np.ndarray:
    """A part that is a little larger or tilted is fitted as such, lest that bias its pose."""
    scale, n_free = abs(turn_of(scored["matrix"][0].tolist())), query.motion.value
    step = query.scene.pyramid.step_near(layers.layouts["step"].item() * scale)
    n_spare = max(n_free, _AFFINE) if may_deform else n_free
    effort, polished = Effort(n_free, n_spare, tuning.FINE_TOLERANCE, 0.0), scored.take(_FIRST)
    refine_on(polished, _FIRST, layers, query.scene.level(step, scored["channel"].item()), effort)
    return polished


@inline
def _nearest_turn(matrix: np.ndarray, layout: Record) -> complex:
    """The turn that is nearest to an affine matrix on the object, so a long one's length counts."""
    x, y = simd.read(layout.patch_x), simd.read(layout.patch_y)
    elongation = complex(simd.total(x * x - y * y), -2 * simd.total(x * y))
    elongation *= 1 / (simd.total(x * x + y * y) + 1e-9)
    return turn_of(matrix) + deformation_of(matrix) * elongation


@kernel
def _summary(
    final: np.ndarray,
    scored: np.ndarray,
    layout: np.ndarray,
    gist: np.ndarray,
    origin: complex,
    is_round: bool,
) -> tuple[complex, complex, float, Errors]:
    """A similarity's place and turn, the gist steps by which it moves the rim, and its errors.

    Each array has one entry.
    """
    matrix, before = final[0].matrix, scored[0].matrix
    place, turn = place_of(matrix), _nearest_turn(matrix, layout[0])
    moved = abs(place - place_of(before)) + abs(turn - turn_of(before)) * layout[0].radius
    errors = errors_of(final[0], layout[0], gist[0], origin, is_round)
    return place, turn, moved / (gist[0].step * abs(turn)), errors
