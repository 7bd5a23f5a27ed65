"""The four stages in turn, from a scene to its matches."""

import functools
import math
import warnings

import numpy as np

from fastrec.geometry.motion import Motion, matrix_of
from fastrec.imaging.pyramid import MIN_SIDE
from fastrec.jit.records import stacked
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search import propose
from fastrec.locating.search.albums import by_albums
from fastrec.locating.search.hypotheses import hypotheses_of, shortlist
from fastrec.locating.search.query import Batch, Query
from fastrec.locating.search.refine import refine
from fastrec.locating.search.report import report
from fastrec.locating.search.scene import Scene
from fastrec.locating.search.select import Choice, select
from fastrec.locating.search.select.portraits import log_likelihoods
from fastrec.locating.search.verify import check_colours, rank_by_colour, screen, verify, weigh
from fastrec.protocols import ALL_ANGLES, Found, Photograph, SearchOptions

_FINER_PLANES = 12  # a multiple of the steps that refining uses most
_SWAPPED = (
    "nothing was found, but it would be with red and blue swapped; if your arrays come from "
    "OpenCV, use Locator(channels='bgr')"
)


def search(
    library: Library, photograph: Photograph, options: SearchOptions, log_priors: np.ndarray
) -> list[Found]:
    """Every instance of the library's views, best first."""
    query = query_for(library, photograph, options)
    if min(query.scene.pyramid.shape) < MIN_SIDE:
        return []
    if not library.rehearsed:
        _rehearse(query)
    proposals = _proposals_for(query)
    if query.is_in_a_hurry and (found := _clear_winners(query, proposals.so_far(), log_priors)):
        return found
    hypotheses = _examined(query, proposals.completed())
    seem_swapped = check_colours(query, hypotheses)
    hypotheses = stacked([hypotheses, *by_albums(query)])
    choices = select(query, hypotheses, log_priors)
    first, last = options.angles
    if last - first < 360 and (middling := _middling(hypotheses, choices)):
        wider = _out_of_range(query, hypotheses["matrix"][middling, :2, 2])
        choices = select(query, hypotheses := stacked([hypotheses, wider]), log_priors)
    if seem_swapped and not choices:
        warnings.warn(_SWAPPED, stacklevel=6)
    return report(query, hypotheses, choices[: options.max_matches])


def _clear_winners(query: Query, proposals: np.ndarray, log_priors: np.ndarray) -> list[Found]:
    """All `max_matches` or none: those that are so clear that faint proposals need no look."""
    wanted, agreements = query.options.max_matches or 0, proposals["agreement"]
    if np.count_nonzero(agreements > tuning.CLEAR_AGREEMENT) < wanted:
        return []
    with_rivals = proposals.compress(agreements > tuning.OUTCLASSED * tuning.CLEAR_AGREEMENT)
    check_colours(query, hypotheses := _examined(query, with_rivals))
    choices = select(query, hypotheses, log_priors)[:wanted]
    if len(choices) < wanted or hypotheses["score"][choices[-1].members[0]] < tuning.UNBEATEN_SCORE:
        return []
    return report(query, hypotheses, choices)


def _middling(hypotheses: np.ndarray, choices: list[Choice]) -> list[int]:
    """The winners that may be part of an object which lies at an angle outside the range."""
    winners = [choice.members[0] for choice in choices]
    scores, likenesses = hypotheses["score"], hypotheses["snapshot_likeness"]
    return [n for n in winners if scores.item(n) < tuning.SURE_SCORE and not likenesses.item(n)]


def _out_of_range(query: Query, places: np.ndarray) -> np.ndarray:
    """Hypotheses beyond the ranges, for the objects that may cover these (x, y) of the scene."""
    library, scene, options, *_ = query
    places = places + np.array([scene.corner.real, scene.corner.imag])
    reach = library.radii.max() * options.scales[1]
    box = *(places.min(axis=0) - reach).tolist(), *(places.max(axis=0) + reach).tolist()
    nearby = query_for(library, scene.photograph, options._replace(angles=ALL_ANGLES, box=box))
    check_colours(nearby, found := hypotheses_for(nearby))
    found["matrix"] = matrix_of(nearby.scene.corner - scene.corner, 1) @ found["matrix"]
    found = found.compress(found["score"] >= tuning.RIVAL_SCORE * query.min_score)
    views, matrices = found["view_number"].tolist(), found["matrix"].tolist()
    verdicts = map(query.allows, views, matrices, strict=True)
    return found.compress([not is_in_range for is_in_range, _ in verdicts])


def hypotheses_for(query: Query) -> np.ndarray:
    """All that is proposed, refined and verified."""
    return _examined(query, _proposals_for(query).completed())


def _proposals_for(query: Query) -> propose.Proposals:
    plan = propose.plan_for(query.library, query.options, query.scene.colours is not None)
    return propose.proposals_for(query, plan)


def _examined(query: Query, proposals: np.ndarray) -> np.ndarray:
    """The best proposals, and the hypotheses that follow from them, refined and verified."""
    tested = functools.partial(_tested, query)
    rank_by_colour(query, proposals)
    hypotheses = tested(propose.best_of(query, proposals))
    if query.library.neighbours:
        hypotheses = stacked([hypotheses, *propose.followers(query, hypotheses, tested)])
        hypotheses = stacked([hypotheses, tested(propose.neighbours(query, hypotheses))])
        _allow_for_shear(query, hypotheses)
    if query.options.angles[1] - query.options.angles[0] < 360:
        hypotheses = stacked([hypotheses, tested(propose.within_range(query, hypotheses))])
    return hypotheses


def _tested(query: Query, proposed: np.ndarray) -> np.ndarray:
    def work(batch: Batch) -> None:
        refine(query, batch := screen(query, batch))
        weigh(query, batch)

    if len(proposed):
        query.in_batches(proposed, np.arange(len(proposed)), work)
        verify(query, proposed)
    return proposed


def _allow_for_shear(query: Query, hypotheses: np.ndarray) -> None:
    """Score doubtful solids again under an affine map, as a face shears between two viewpoints."""
    library, (hopeless, clear) = query.library, tuning.SHEAR_SCORES
    is_hopeful = library.solid[hypotheses["view_number"]] & (hypotheses["score"] > hopeless)
    hopeful = np.flatnonzero(is_hopeful)
    limits = tuning.LEADERS_PER_PLACE, tuning.OUTCLASSED_LEADER
    best = hopeful[shortlist(hypotheses.take(hopeful), library.radii, *limits)]
    doubtful = best[hypotheses["score"][best] < clear]
    sheared = _tested(query._replace(motion=Motion.AFFINE), hypotheses.take(doubtful))
    sheared["score"] -= tuning.SHEAR_SURCHARGE
    gains = sheared["score"] > hypotheses["score"][doubtful]
    for name in "score", "support":  # the pose stays, as the shear is no part of it
        hypotheses[name][doubtful[gains]] = sheared[name][gains]


def query_for(library: Library, photograph: Photograph, options: SearchOptions) -> Query:
    """The terms of a search."""
    whole = math.isinf(options.box[0])
    motion = Motion.RIGID if options.scales[0] == options.scales[1] else Motion.SIMILARITY
    return Query(
        library,
        Scene(photograph) if whole else Scene(photograph, _window(library, options)),
        options,
        Motion.AFFINE if options.max_tilt else motion,
        tuning.MIN_SCORE if options.min_score is None else options.min_score,
    )


def _window(library: Library, options: SearchOptions) -> tuple[slice, slice]:
    """The pixels of all objects in the region. Its corner is on the grid of every plane."""
    reach = library.reach * options.scales[1]
    steps = [step for part in propose.plan_for(library, options, True) for step, *_ in part]
    cell = 2 * math.lcm(*steps, _FINER_PLANES)
    left, top = (max(int(edge - reach) // cell * cell, 0) for edge in options.box[:2])
    right, bottom = (int(edge + reach) for edge in options.box[2:])
    return np.s_[top:bottom, left:right]


def _rehearse(query: Query) -> None:
    """Load the later stages' kernels on the first scene, so that the first match is not slow."""
    library = query.library
    if propose.plan_for(library, query.options, True).planes:  # a view surely matches itself
        own = next(each.portrait for each in library.appearances if each.portrait)
        options = SearchOptions(
            scales=(1 / own.step, 1 / own.step), max_tilt=query.options.max_tilt
        )
        itself = query_for(library, Photograph(own.grey), options)
        plan = propose.Plan([], [(1, 0)], [])
        propose.best_of(itself, propose.proposals_for(itself, plan).completed())
    query = query._replace(min_score=0.0, options=SearchOptions())
    hypotheses = hypotheses_of(np.zeros(2), np.array([np.eye(3), np.diag([-1, -1, 1])]))
    _tested(query, hypotheses)
    select(query, hypotheses, np.zeros(len(query.library.appearances)))
    if query.library.appearances[0].portrait:
        log_likelihoods(query, hypotheses)
    hypotheses["fit"] = 1  # so that it is polished
    report(query, hypotheses, [Choice([0], {0: 0.0})])
    library.rehearsed = True
