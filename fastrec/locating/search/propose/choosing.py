"""The proposers in turn, and the best of what they find."""

from collections.abc import Iterator

import numpy as np

from fastrec.geometry.motion import sizes_of
from fastrec.jit.records import stacked
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.hypotheses import PROPOSAL, hypotheses_of, shortlist
from fastrec.locating.search.propose.anchoring import by_anchoring
from fastrec.locating.search.propose.matching import by_matching
from fastrec.locating.search.propose.plans import Plan
from fastrec.locating.search.propose.scanning import Poll, by_voting
from fastrec.locating.search.propose.snapping import agreeing
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import NEGATIVE
from fastrec.parallel import thread_map

_NOTHING = np.zeros(0, PROPOSAL)


def proposals_for(query: Query, plan: Plan) -> Iterator[np.ndarray]:
    """Poses of the leading views, each with the share of its edges that agree.

    In a hurry the first round lacks the ordinary peaks of votes, and the second has all.
    """
    grids, planes, fleets = plan
    if query.scene.colours is None:
        grids = [grid for grid in grids if not grid.channel]
        planes = [(step, channel) for step, channel in planes if not channel]
        fleets = [fleet for fleet in fleets if not fleet.channel]
    if query.options.polarity == "any":
        grids = grids + [grid._replace(channel=grid.channel + NEGATIVE) for grid in grids]
        planes = planes + [(step, channel + NEGATIVE) for step, channel in planes]
        fleets = fleets + [each._replace(channel=each.channel + NEGATIVE) for each in fleets]
    polls = by_voting(query, grids)
    others = [_NOTHING, *by_matching(query, planes), *by_anchoring(query, fleets)]
    yield _joined(query, polls, others)
    thread_map(lambda poll: poll.complete(query), polls)
    yield _joined(query, polls, others)


def _joined(query: Query, polls: list[Poll], others: list[np.ndarray]) -> np.ndarray:
    return stacked([*(agreeing(query, poll.peaks) for poll in polls), *others])


def best_of(query: Query, proposals: np.ndarray) -> np.ndarray:
    """Hypotheses from the best few proposals at each place."""
    library, sides = query.library, [proposals]
    if query.options.max_tilt:  # a foreshortened bar fits on any stretch of a whole one
        proposals["score"] *= sizes_of(proposals["matrix"]) ** tuning.SIZE_FAVOUR
    # Votes hardly tell an object from its negative, so neither may crowd the other out.
    if query.options.polarity == "any":
        sides = [proposals[(proposals["channel"] >= NEGATIVE) == side] for side in (False, True)]
    kept = [_shortlisted(library, each, tuning.PER_PLACE, tuning.OUTCLASSED) for each in sides]
    if library.has_patterns:
        is_patterned = library.patterned[proposals["view_number"]]
        tied = proposals.compress(is_patterned & (proposals["score"] > tuning.TIED_AGREEMENT))
        kept.append(_shortlisted(library, tied, tuning.TIED_PER_PLACE, tuning.OUTCLASSED_TIE))
    if proposals["n_links"].any():  # a half-hidden object has few edges
        linked = proposals.compress(proposals["n_links"] >= tuning.MANY_LINKS[0])
        linked["score"] = linked["n_links"]
        kept.append(_shortlisted(library, linked, tuning.LINKED_PER_PLACE, tuning.OUTCLASSED_LINKS))
    best = stacked(kept)
    hypotheses = hypotheses_of(best["view_number"], best["matrix"])
    hypotheses["channel"], hypotheses["n_links"] = best["channel"], best["n_links"]
    hypotheses["edge_doubt"] = 1 - best["agreement"]
    hypotheses["is_steady"] = library.round[best["view_number"]]
    return hypotheses


def _shortlisted(library: Library, some: np.ndarray, per_place: int, share: float) -> np.ndarray:
    return some.take(shortlist(some, library.radii, per_place, share))
