"""The four stages in turn, from a scene to its matches."""

import math

import numpy as np

from fastrec.geometry.motion import Motion
from fastrec.imaging.pyramid import MIN_SIDE
from fastrec.locating import tuning
from fastrec.locating.library import Library, stacked
from fastrec.locating.search import propose
from fastrec.locating.search.hypotheses import hypotheses_of
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import refine
from fastrec.locating.search.report import report
from fastrec.locating.search.scene import Scene
from fastrec.locating.search.select import select
from fastrec.locating.search.verify import verify
from fastrec.protocols import ALL_ANGLES, Found, SearchOptions

_FINER_PLANES = 12  # a multiple of the steps that refining uses most


def search(
    library: Library, grey: np.ndarray, options: SearchOptions, log_priors: np.ndarray
) -> list[Found]:
    """Every instance of the library's views, best first."""
    query = _query(library, grey, options)
    if min(query.scene.pyramid.shape) < MIN_SIDE:
        return []
    if not library.rehearsed:
        _rehearse(query)
    hypotheses = _hypotheses(query, options.angles, options.scales)
    choices = select(query, hypotheses, options, log_priors)
    first, last = options.angles
    if last - first < 360 and choices and hypotheses["score"][choices[-1][0]] < tuning.SURE_SCORE:
        # A middling match may be part of an object that lies at an angle outside the range.
        hypotheses = stacked([hypotheses, _hypotheses(query, ALL_ANGLES, options.scales)])
        choices = select(query, hypotheses, options, log_priors)
    return report(query, hypotheses, choices[: options.max_matches])


def _hypotheses(
    query: Query, angles: tuple[float, float], scales: tuple[float, float]
) -> np.ndarray:
    """All that is proposed within these ranges, refined and verified."""

    def tested(proposed: np.ndarray) -> np.ndarray:
        refine(query, proposed)
        verify(query, proposed)
        return proposed

    hypotheses = tested(propose.by_voting(query, angles, scales))
    if query.library.neighbours:
        hypotheses = stacked([hypotheses, *propose.followers(query, hypotheses, tested)])
        hypotheses = stacked([hypotheses, tested(propose.neighbours(query, hypotheses))])
    return hypotheses


def _query(library: Library, grey: np.ndarray, options: SearchOptions) -> Query:
    rigid = options.scales[0] == options.scales[1]
    usual = tuning.MIN_SCORE if rigid else tuning.MIN_SCALED_SCORE
    whole = math.isinf(options.box[0])
    return Query(
        library,
        Scene(grey) if whole else Scene(grey, _window(library, options)),
        Motion.RIGID if rigid else Motion.SIMILARITY,
        usual if options.min_score is None else options.min_score,
    )


def _window(library: Library, options: SearchOptions) -> tuple[slice, slice]:
    """The pixels of all objects in the region. Its corner is on the grid of every plane."""
    reach = library.reach * options.scales[1]
    steps = [grid.step for grid in propose.grids_for(library, options.angles, options.scales)]
    cell = 2 * math.lcm(*steps, _FINER_PLANES)
    left, top = (max(int(edge - reach) // cell * cell, 0) for edge in options.box[:2])
    right, bottom = (int(edge + reach) for edge in options.box[2:])
    return np.s_[top:bottom, left:right]


def _rehearse(query: Query) -> None:
    """Load the later stages' kernels on the first scene, so that the first match is not slow."""
    hypotheses = hypotheses_of(np.zeros(1), np.eye(3))
    refine(query, hypotheses)
    report(query, hypotheses, [[0]])
    query.library.rehearsed = True
