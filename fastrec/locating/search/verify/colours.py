"""Whether a hypothesis has the taught colours, under any likely lamp."""

import math

import numpy as np

from fastrec.geometry.motion import project
from fastrec.imaging.colour import Colours, chromaticity
from fastrec.jit import Record, kernel, simd, subroutine
from fastrec.locating import tuning
from fastrec.locating.appearance import N_SWATCHES
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import NEGATIVE

_SEEN = np.dtype(
    [("colours", "f8", (N_SWATCHES, 3)), ("weight", "f8", N_SWATCHES), ("gap", "c16", N_SWATCHES)]
)


def check_colours(query: Query, hypotheses: np.ndarray) -> bool:
    """Fill in `colour_misfit` and lower the scores by it.

    Returns whether a hypothesis fell short only because red and blue seem to be swapped.
    """
    scene, swatches = query.scene, query.library.stack.swatches
    if scene.colours is None:
        return False
    return _check(hypotheses, swatches, scene.colours, scene.corner, query.min_score)


def rank_by_colour(query: Query, proposals: np.ndarray) -> None:
    """Lower the scores of proposals in the wrong colour, so that one shape may have many."""
    scene, swatches = query.scene, query.library.stack.swatches
    if scene.colours is not None and len(swatches) > tuning.PER_PLACE:
        _rank(proposals, swatches, scene.colours, scene.corner)


@subroutine
def _look(
    matrix: np.ndarray, swatches: Record, pixels: np.ndarray, corner: complex, seen: Record
) -> float:
    """Read each swatch as the mean of four pixels, and return the mean of them all."""
    height, width, level = pixels.shape[0], pixels.shape[1], 1e-30
    for n in range(N_SWATCHES):
        x, y = project(matrix, swatches.x[n], swatches.y[n])
        x, y = x + corner.real, y + corner.imag
        inside = 0 <= x < width - 1 and 0 <= y < height - 1
        row, column = (int(y), int(x)) if inside else (0, 0)
        for c in range(3):
            above = float(pixels[row, column, c]) + float(pixels[row, column + 1, c])
            below = float(pixels[row + 1, column, c]) + float(pixels[row + 1, column + 1, c])
            seen.colours[n, c] = max(above + below, 0.0) / 4
            level += seen.colours[n, c] / (3 * N_SWATCHES)
        seen.weight[n] = swatches.weight[n] * inside
    return level


@subroutine
def _misfit(swatches: Record, seen: Record, level: float, colours: Colours, swapped: bool) -> float:
    """The share of swatches that still differ after the lamp has explained what it can."""
    red, warmth = (2 - colours.red, -colours.warmth) if swapped else (colours.red, colours.warmth)
    # The same grey is added to both, as much as the darker of the two calls for.
    dark = tuning.DARK_SHARE * max(swatches.white, colours.white / level, 1.0)
    mass, lamp = 1e-30, 0j
    for n in range(N_SWATCHES):
        own, other = swatches.colours[n], seen.colours[n]
        seen.gap[n] = chromaticity(
            (other[red] / level + dark) / (abs(own[0]) + dark),
            (other[1] / level + dark) / (abs(own[1]) + dark),
            (other[2 - red] / level + dark) / (abs(own[2]) + dark),
        )
        mass, lamp = mass + seen.weight[n], lamp + seen.weight[n] * seen.gap[n]
    lamp *= 1 / mass
    # A scene that looks warm is not under a much cooler lamp, nor the other way round.
    against = min(max(-warmth if lamp.real > 0 else warmth, 0.0), tuning.SCENE_WARMTH)
    lamp *= 1 / max(
        math.hypot(lamp.real / (tuning.LAMP_WARMTH - against), lamp.imag / tuning.LAMP_TINT), 1.0
    )
    differing, span = 0.0, tuning.OTHER_COLOUR - tuning.SAME_COLOUR
    for n in range(N_SWATCHES):
        gap = seen.gap[n] - lamp
        beyond = math.sqrt(gap.real**2 + gap.imag**2) - tuning.SAME_COLOUR
        differing += seen.weight[n] * min(max(beyond / span, 0.0), 1.0)
    return differing / mass


@kernel
def _rank(
    proposals: np.ndarray, all_swatches: np.ndarray, colours: Colours, corner: complex
) -> None:
    seen = simd.scratch(1, _SEEN)[0]
    for index in range(len(proposals)):
        proposal = proposals[index]
        swatches = all_swatches[proposal.view_number]
        if (
            proposal.score > tuning.RANKED_AGREEMENT
            and proposal.channel < NEGATIVE
            and swatches.white > 0
        ):
            level = _look(proposal.matrix, swatches, colours.pixels, corner, seen)
            proposal.score *= 1 - tuning.OFF_COLOUR * _misfit(swatches, seen, level, colours, False)


@kernel
def _check(
    hypotheses: np.ndarray,
    all_swatches: np.ndarray,
    colours: Colours,
    corner: complex,
    min_score: float,
) -> bool:
    seen, seem_swapped = simd.scratch(1, _SEEN)[0], False
    for index in range(len(hypotheses)):
        hypothesis = hypotheses[index]
        swatches, before = all_swatches[hypothesis.view_number], hypothesis.score
        if (
            before < tuning.RIVAL_SCORE * min_score
            or hypothesis.channel >= NEGATIVE
            or swatches.white <= 0
        ):
            continue
        level = _look(hypothesis.matrix, swatches, colours.pixels, corner, seen)
        for n in range(N_SWATCHES):  # a hidden patch has its cover's colour
            seen.weight[n] *= hypothesis.support[swatches.patch[n]]
        hypothesis.colour_misfit = _misfit(swatches, seen, level, colours, False)
        kept = tuning.COLOUR_FATAL - hypothesis.colour_misfit
        hypothesis.score *= min(
            max(0.0, kept / (tuning.COLOUR_FATAL - tuning.COLOUR_FORGIVEN)), 1.0
        )
        if hypothesis.score < min_score <= before:
            seem_swapped |= _misfit(swatches, seen, level, colours, True) < tuning.COLOUR_FORGIVEN
    return seem_swapped
