"""The standard errors of a match: from noise, and from what the taught pixels do not foresee."""

import math

import numpy as np

from fastrec.geometry.motion import deformation_of
from fastrec.geometry.poses import Pose
from fastrec.geometry.uncertainty import standard_errors
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance

Errors = tuple[float, float, float]


def errors_of(appearance: Appearance, polished: np.void | None, pose: Pose) -> Errors:
    """Of x, y and the angle, for a hypothesis that was `polished`, or else posed by its gist."""
    layout = (appearance.fine or appearance.coarse).layouts
    gist = appearance.gist
    origin = appearance.origin
    centroid = pose.to_image(origin.to_object(0))
    radius, step, x, y, angle = layout["radius"].item(), gist["step"].item(), 0.0, 0.0, 0.0
    slack = tuning.GIST_ERROR * step
    if polished is not None:
        count, is_shrunken = polished["n_fitted"], layout["step"].item() > 1
        correlation = tuning.SHRUNKEN_CORRELATION if is_shrunken else tuning.CORRELATION
        x, y, angle = standard_errors(
            information=polished["information"][:count, :count] / correlation,
            doubt=tuning.PIXELATION + tuning.GRAIN_DOUBT * layout["grain"].item(),
            radius=radius,
            pose=pose,
            anchor=Pose(centroid.real, centroid.imag, pose.angle - origin.angle, pose.scale),
        )
        skew = tuning.DEFORMED_TURN * abs(deformation_of(polished["matrix"].tolist()))
        angle = math.hypot(angle, math.degrees(skew))
        slack = min(slack, _slack(polished, radius, step))
    turn = slack / gist["arm"].item() if appearance.symmetry else 1.0
    shift = math.hypot(slack * pose.scale, turn * abs(pose.place - centroid) / math.sqrt(2))
    return math.hypot(x, shift), math.hypot(y, shift), math.hypot(angle, math.degrees(turn))


def _slack(polished: np.void, radius: float, gist_step: int) -> float:
    """Where patches are out of place, it is open which of them the pose should follow.

    Those that fit too badly to have a say may lie farther off. And a deformation that still leaves
    a misfit is that of a solid, whose near and far parts move differently.
    """
    wobble, misfit = float(polished["wobble"]), float(polished["misfit"])
    astray = misfit * wobble**2 / (wobble**2 + tuning.CLEAR_WOBBLE**2)
    deformation = radius * abs(deformation_of(polished["matrix"].tolist()))
    return math.hypot(
        tuning.WOBBLE_ERROR * wobble,
        tuning.ASTRAY_ERROR * astray * gist_step,
        tuning.PARALLAX_ERROR * deformation * misfit**2,
    )
