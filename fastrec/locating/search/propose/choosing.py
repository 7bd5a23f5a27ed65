"""The proposers in turn, and the best of what they find."""

from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import sizes_of
from fastrec.jit.records import stacked
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.hypotheses import PROPOSAL, hypotheses_of, shortlist
from fastrec.locating.search.propose.anchoring import by_anchoring
from fastrec.locating.search.propose.matching import by_matching
from fastrec.locating.search.propose.phases import other_phases
from fastrec.locating.search.propose.plans import Plan
from fastrec.locating.search.propose.scanning import Poll, by_voting
from fastrec.locating.search.propose.snapping import agreeing, snap_some
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import NEGATIVE
from fastrec.parallel import thread_map

_NOTHING = np.zeros(0, PROPOSAL)


class Proposals(NamedTuple):
    """Poses of the leading views, each with the share of its edges that agree."""

    query: Query
    polls: list[Poll]
    others: list[np.ndarray]  # from matching and anchoring

    def so_far(self) -> np.ndarray:
        """In a hurry, these lack the ordinary peaks of votes."""
        voted = (agreeing(self.query, poll.peaks) for poll in self.polls)
        return stacked([_NOTHING, *voted, *self.others])

    def completed(self) -> np.ndarray:
        """All of them. Call it once."""

        def snap_the_rest(poll: Poll) -> None:
            assert poll.edges
            snap_some(self.query, poll.peaks, poll.peaks["promise"] == 0, poll.edges)

        thread_map(snap_the_rest, [poll for poll in self.polls if poll.edges])
        return self.so_far()


def proposals_for(query: Query, plan: Plan) -> Proposals:
    """Run each proposer on its share of a plan."""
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
    return Proposals(query, polls, [*by_matching(query, planes), *by_anchoring(query, fleets)])


def best_of(query: Query, proposals: np.ndarray) -> np.ndarray:
    """Hypotheses from the best few proposals at each place."""
    library, sides = query.library, [proposals]
    if query.options.max_tilt:  # a foreshortened bar fits on any stretch of a whole one
        proposals["score"] *= sizes_of(proposals["matrix"]) ** tuning.SIZE_FAVOUR
    # Votes hardly tell an object from its negative, so neither may crowd the other out.
    if query.options.polarity == "any":
        sides = [proposals[(proposals["channel"] >= NEGATIVE) == side] for side in (False, True)]
    kept = [each.take(_shortlisted(library, each)) for each in sides]
    if library.has_patterns:
        kept += [nudged for each in sides for nudged in other_phases(library, each)]
    if np.count_nonzero(proposals["n_links"]):  # a half-hidden object has few edges
        linked = proposals.compress(proposals["n_links"] >= tuning.MANY_LINKS[0])
        linked["score"] = linked["n_links"]
        limits = tuning.LINKED_PER_PLACE, tuning.OUTCLASSED_LINKS
        kept.append(linked.take(shortlist(linked, library.radii, *limits)))
    best = stacked(kept)
    hypotheses = hypotheses_of(best["view_number"], best["matrix"])
    hypotheses["channel"], hypotheses["n_links"] = best["channel"], best["n_links"]
    hypotheses["edge_doubt"] = 1 - best["agreement"]
    hypotheses["is_steady"] = library.round[best["view_number"]]
    return hypotheses


def _shortlisted(library: Library, proposals: np.ndarray) -> np.ndarray:
    """The indices of the best at each place, and of those that a pattern ties with them."""
    best = shortlist(proposals, library.radii, tuning.PER_PLACE, tuning.OUTCLASSED)
    if not library.has_patterns:
        return best
    is_patterned = library.patterned[proposals["view_number"]]
    tied = np.flatnonzero(is_patterned & (proposals["score"] > tuning.TIED_AGREEMENT))
    limits = tuning.TIED_PER_PLACE, tuning.OUTCLASSED_TIE
    return np.union1d(best, tied[shortlist(proposals.take(tied), library.radii, *limits)])
