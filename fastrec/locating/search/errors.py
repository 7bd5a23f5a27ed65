"""The standard errors of a match: from noise, and from what the taught pixels do not foresee."""

import math

from fastrec.geometry.motion import bend_of, turn_of
from fastrec.geometry.uncertainty import Errors, standard_errors
from fastrec.jit import Record, inline, subroutine
from fastrec.locating import tuning


@subroutine
def errors_of(
    hypothesis: Record,
    layout: Record,
    gist: Record,
    origin: complex,
    is_round: bool,
    is_tilted: bool,
) -> Errors:
    """The errors at the view's point `origin`. Without `information`, the gist gave the pose."""
    turn, count = turn_of(hypothesis.matrix), hypothesis.n_fitted
    x, y, angle, slack = 0.0, 0.0, 0.0, tuning.GIST_ERROR * gist.step
    if hypothesis.information[0, 0] > 0:
        doubt = tuning.PIXELATION + tuning.GRAIN_DOUBT * layout.grain
        information = hypothesis.information[:count, :count]
        x, y, angle = standard_errors(information, doubt, layout.radius, turn, turn * origin)
        unforeseen = 0.0 if is_tilted else abs(bend_of(hypothesis.matrix))
        angle = math.hypot(angle, math.degrees(tuning.DEFORMED_TURN * unforeseen))
        slack = min(slack, _slack(hypothesis, unforeseen * layout.radius, gist.step))
    if hypothesis.snapshot_likeness:
        slack = max(slack, tuning.SNAPSHOT_ERROR * (1 - hypothesis.snapshot_likeness) * gist.arm)
    swing = 1.0 if is_round else slack / gist.arm  # radians
    shift = abs(turn) * math.hypot(slack, swing * abs(origin) / math.sqrt(2))
    return math.hypot(x, shift), math.hypot(y, shift), math.hypot(angle, math.degrees(swing))


@inline
def _slack(polished: Record, deformation: float, gist_step: int) -> float:
    """Where patches are out of place, it is open which of them the pose should follow.

    Those that fit too badly to have a say may lie farther off. And a deformation that still leaves
    a misfit is that of a solid, whose near and far parts move differently.
    """
    wobble, misfit = polished.wobble, polished.misfit
    astray = misfit * wobble**2 / (wobble**2 + tuning.CLEAR_WOBBLE**2)
    parallax = deformation * misfit**2
    return math.sqrt(
        (tuning.WOBBLE_ERROR * wobble) ** 2
        + (tuning.ASTRAY_ERROR * astray * gist_step) ** 2
        + (tuning.PARALLAX_ERROR * parallax) ** 2
    )
