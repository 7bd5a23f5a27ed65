"""A view's gist beside the scene: the strong, coarse edges that every specimen shares.

On a grid of about twenty pixels across the object, a gradient g becomes

    a = g / sqrt(local mean of |g|^2 + FAINT * the object's strong |g|^2 + noise^2)

so that clear edges count alike, and faint texture hardly at all. With a for the view, b for the
scene, the angle t between them, and weights w that make the sum of w |a|^2 one,

    agreement = 2 sum of w |a| |b| (a mix of cos t and cos 2t) / (1 + sum of w |b|^2)
                - a cost for the view's edges where the scene is plain, and for the reverse
"""

from typing import NamedTuple

import numpy as np

from fastrec.estimation.peaks import parabola_peak
from fastrec.geometry.motion import MATRIX, MAX_FREE, into_plane, lever, move, project
from fastrec.imaging.gradients import scharr
from fastrec.imaging.interpolation import bilinear
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, Vector, zeros
from fastrec.locating import tuning
from fastrec.locating.appearance import BYTE_UNIT, GIST_POINTS, GIST_WIDTH
from fastrec.locating.search.scene import Level

PAD = simd.padded(GIST_WIDTH + 1)  # before and after each field, so that neighbours can be read
_ROOM = GIST_POINTS + 2 * PAD
_TURN, _ZOOM = 2, 3  # among the parameters of motion
FIELDS = np.dtype([(name, "f4", _ROOM) for name in ("grey", "seen", "x", "y", "energy", "length")])


class Verdict(NamedTuple):
    """How a scene compares with a gist."""

    agreement: float
    in_common: float  # the share of its edges that the scene has too, whatever else it has
    seen: float  # the share of its edges that lie within the scene
    outline: float  # the mean of cos t on the outline: negative on a ground of the other kind


@inline
def _stored(field: np.ndarray, at: int) -> Vector:
    return simd.convert(simd.convert(simd.load(field, at, LANES), np.int32), np.float32)


@inline
def _rows_round(field: np.ndarray, at: int, width: int) -> tuple[Vector, Vector, Vector]:
    above, below = simd.load(field, at - width, LANES), simd.load(field, at + width, LANES)
    return above, simd.load(field, at, LANES), below


@inline
def _clear_margins(field: np.ndarray, end: int) -> None:
    for at in range(0, PAD, LANES):
        simd.store(field, at, zeros())
        simd.store(field, end + at, zeros())


@subroutine
def level_edges(gist: Record, noise: float, fields: Record) -> None:
    """From `grey` to the vectors b in `x` and `y`, with |b|^2 in `length`."""
    width, end = gist.width, PAD + gist.n_points
    for field in fields.grey, fields.energy, fields.length:
        _clear_margins(field, end)
    squares, fourths = zeros() + 1e-20, zeros()
    for at in range(PAD, end, LANES):
        gx, gy = scharr(fields.grey, at, width)
        energy = gx * gx + gy * gy
        simd.store(fields.x, at, gx)
        simd.store(fields.y, at, gy)
        simd.store(fields.energy, at, energy)
        energy = simd.where(_stored(gist.weight, at - PAD) > 0, energy, 0)
        squares, fourths = squares + energy, fourths + energy * energy
    floor = tuning.GIST_FAINT * simd.total(fourths) / simd.total(squares) + noise**2 + 1e-20
    for at in range(PAD, end, LANES):
        around = zeros()
        for beside in range(at - 1, at + 2):
            above, here, below = _rows_round(fields.energy, beside, width)
            around += above + here + below
        inverse = 1 / simd.sqrt(around * (1 / 9) + floor)
        x, y = simd.load(fields.x, at, LANES) * inverse, simd.load(fields.y, at, LANES) * inverse
        simd.store(fields.x, at, x)
        simd.store(fields.y, at, y)
        simd.store(fields.length, at, x * x + y * y)


@kernel
def level_own_edges(gists: np.ndarray, fields: np.ndarray) -> None:
    """`level_edges` for teaching, on arrays of one record."""
    level_edges(gists[0], 0.0, fields[0])


@inline
def _lacking(wanted: Vector, nearby: Vector) -> Vector:
    """The part of an edge's energy that has next to none opposite it."""
    return simd.maximum(wanted - nearby * (1 / tuning.PLAIN_SHARE), 0)


@subroutine
def _in_common(gist: Record, fields: Record) -> float:
    """The edges' surplus of agreement, which `compare` left in `energy`, where it is positive.

    Chance agrees here and there, and averages out over a few pixels.
    """
    total, width, end = zeros(), gist.width, PAD + gist.n_points
    for at in range(PAD, end, LANES):
        above, here, below = _rows_round(fields.energy, at, width)
        simd.store(fields.length, at, above + here + below)
    for at in range(PAD, end, LANES):
        left, here, right = _rows_round(fields.length, at, 1)
        total += simd.maximum(left + here + right, 0)
    return simd.total(total) / (9 * (1 - tuning.COMMON_EDGE))


@subroutine
def compare(gist: Record, level: Level, matrix: np.ndarray, fields: Record) -> Verdict:
    """The gist under a matrix, beside the scene."""
    if gist.is_blank:  # only a copy can be told, and nothing speaks against one
        return Verdict(0.0, 1.0, 1.0, 0.0)
    width, mapping = gist.width, into_plane(matrix, level.step)
    for at in range(0, gist.n_points, LANES):
        number = simd.lane_numbers() + at
        row = simd.floor((number + 0.5) * (1 / width))
        u, v = (number - row * width) * gist.step + gist.zero_x, row * gist.step + gist.zero_y
        x, y = project(mapping, u, v)
        grey, inside = bilinear(level.plane, x, y)
        simd.store(fields.grey, PAD + at, grey)
        simd.store(fields.seen, PAD + at, inside)
    level_edges(gist, level.noise, fields)
    ours = theirs = unsigned = inner = outer = on_outline = missing = extra = zeros()
    for at in range(0, gist.n_points, LANES):
        seen, is_inner = simd.load(fields.seen, PAD + at, LANES), _stored(gist.inner, at)
        weight = _stored(gist.weight, at) * seen
        ax, ay = _stored(gist.x, at) * (1 / BYTE_UNIT), _stored(gist.y, at) * (1 / BYTE_UNIT)
        own, other = ax * ax + ay * ay, simd.load(fields.length, PAD + at, LANES)
        nearby = zeros()
        for beside in range(PAD + at - 1, PAD + at + 2):
            above, here, below = _rows_round(fields.length, beside, width)
            nearby = simd.maximum(simd.maximum(nearby, above), simd.maximum(here, below))
        dot = ax * simd.load(fields.x, PAD + at, LANES) + ay * simd.load(fields.y, PAD + at, LANES)
        lengths = simd.sqrt(own * other) + 1e-9
        doubled = (dot * dot * 2 / lengths - lengths) * weight
        ours, theirs = ours + weight * own, theirs + weight * other
        unsigned += doubled
        simd.store(fields.energy, PAD + at, doubled - weight * own * tuning.COMMON_EDGE)
        outline = simd.where(is_inner > 0, 0, weight)
        inner, outer = inner + dot * (weight - outline), outer + dot * outline
        on_outline += outline * own
        missing += weight * _lacking(own, nearby)
        extra += is_inner * seen * _lacking(other, _stored(gist.nearby, at) * (1 / BYTE_UNIT))
    mass, outwards = simd.total(ours) + 1e-9, simd.total(outer)
    signed = simd.total(inner) + max(outwards, -tuning.OTHER_GROUND * outwards)
    # A highlight reverses some inner edges, but only a negative reverses most of them.
    reversed_ = -simd.total(inner) - tuning.REVERSED_SHARE * (mass - simd.total(on_outline))
    signed -= tuning.NEGATIVE_COST * max(reversed_, 0)
    share = 0.0 if gist.is_line else tuning.GIST_SIGNED
    agreement = (
        2 * ((1 - share) * simd.total(unsigned) + share * signed) / (mass + simd.total(theirs))
    )
    agreement -= tuning.MISSING_COST * simd.total(missing) / mass
    agreement -= tuning.EXTRA_COST * simd.total(extra) / gist.edge_energy
    outline = outwards / (simd.total(on_outline) + 1e-9)
    return Verdict(agreement, _in_common(gist, fields) / mass, mass / gist.mass, outline)


@subroutine
def _after(
    gist: Record, level: Level, matrix: np.ndarray, fields: Record, parameter: int, steps: float
) -> float:
    """The agreement after moving one parameter by this many of the gist's steps."""
    tried = simd.scratch(1, MATRIX)[0].entries
    for entry in np.ndindex(3, 3):
        tried[entry] = matrix[entry]
    _nudge(gist, tried, parameter, steps)
    return compare(gist, level, tried, fields).agreement


@subroutine
def _nudge(gist: Record, matrix: np.ndarray, parameter: int, steps: float) -> None:
    change = simd.scratch(MAX_FREE, np.float64)
    change[:] = 0
    change[parameter] = steps * gist.step / lever(parameter, gist.arm)
    move(matrix, change, gist.arm)


@subroutine
def climb(
    gist: Record, level: Level, matrix: np.ndarray, is_steady: bool, enough: float, fields: Record
) -> None:
    """Move a matrix to the nearest peak of agreement, by parabolas along one parameter at a time.

    Fine texture, such as a thread, can hold `refine` where the object as a whole is not. The size
    may change a little too, unless the agreement is `enough` without that.
    """
    here = compare(gist, level, matrix, fields).agreement
    for round_ in range(tuning.CLIMB_ROUNDS):
        farthest = 0.0
        for parameter in range(_ZOOM + 1):
            if (parameter == _TURN and is_steady) or (
                parameter == _ZOOM and (round_ or here > enough)
            ):
                continue
            span = (
                tuning.CLIMB_ZOOM * gist.arm / gist.step
                if parameter == _ZOOM
                else tuning.CLIMB_SPAN
            )
            before = _after(gist, level, matrix, fields, parameter, -span)
            after = _after(gist, level, matrix, fields, parameter, span)
            steps, peak = span if after > before else -span, max(before, after)
            if here >= peak:
                steps = span * parabola_peak(before, here, after)
                peak = here + (after - before) * steps / (4 * span)
            _nudge(gist, matrix, parameter, steps)
            here, farthest = peak, max(farthest, abs(steps))
        if farthest < tuning.CLIMB_SPAN / 2:
            break
