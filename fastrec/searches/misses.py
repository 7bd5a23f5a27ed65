"""Why a search found nothing at a place: what it finds there once its limits are lifted."""

from collections.abc import Callable, Collection, Hashable, Iterator
from typing import Any, NamedTuple

from fastrec import arguments
from fastrec.geometry.poses import Pose, wrapped
from fastrec.protocols import ALL_ANGLES, SearchOptions
from fastrec.results import Match, NearMiss
from fastrec.searches.merging import SAME_PLACE, is_on_any
from fastrec.searches.settings import Options, Search

_FAINT = 0.5  # of `min_score`; a lower score is no near miss
_ECHO_REACH = 0.6  # sides; a faint candidate this near to a better one is an echo of it
_OUTSIDE_COST = 0.1  # of score, so that a part with two names is missed under its place's
_WIDER_SCALES, _WIDER_TILT = (0.5, 2.0), 45

Finder = Callable[[Options, Collection[Hashable]], list[Match]]  # the second are `strays`


class Searcher(NamedTuple):
    """How to search one scene."""

    shape: tuple[int, ...]
    find: Finder
    find_in_grey: Finder | None  # if colour counts
    agreement: Callable[[Match], float | None]  # the share of its edges that are there
    is_flexible: bool  # whether scale, tilt and polarity may vary
    usual_score: float


def near_misses(searcher: Searcher, searches: list[Search], found: list[Match]) -> list[NearMiss]:
    """The best candidate at each place where nothing was `found`, best first."""
    ranked = [each for search in searches for each in _candidates(searcher, search)]
    kept: list[NearMiss] = []
    for _, miss in sorted(ranked, key=lambda each: -each[0]):
        reach = SAME_PLACE if miss.match.score >= searcher.usual_score else _ECHO_REACH
        if not is_on_any(miss.match, [*found, *(each.match for each in kept)], reach):
            kept.append(miss)
    return sorted(kept, key=lambda each: -each.match.score)


def _candidates(searcher: Searcher, search: Search) -> Iterator[tuple[float, NearMiss]]:
    """Each with its claim to its place."""
    limits, seen = arguments.checked_search(searcher.shape, **search.options), list[Match]()
    least = searcher.usual_score if limits.min_score is None else limits.min_score
    for matches, cause in _wider_searches(searcher, search, limits, least):
        for match in matches:
            if (search.quotas is None or match.label in search.quotas) and not is_on_any(
                match, seen
            ):
                bar = least if search.quotas is None else search.quotas[match.label].min_score
                reasons = [*_breaches(match, limits), *_shortfall(match, bar, searcher)]
                seen.append(match)
                claim = match.score - _OUTSIDE_COST * (not limits.covers(match.pose))
                yield claim, NearMiss(match, "; ".join(reasons) or cause)


def _wider_searches(
    searcher: Searcher, search: Search, limits: SearchOptions, least: float
) -> Iterator[tuple[list[Match], str]]:
    """Each lifts one limit more than the first, and gives the reason for want of a plainer one."""
    free = search.options | {"angle_range": ALL_ANGLES, "region": None, "max_matches": None}

    def found_with(**wider: Any) -> list[Match]:
        return searcher.find(free | wider, search.strays)

    cause = "it is found if angle_range and region are wider, or max_matches higher"
    yield found_with(), cause
    if searcher.find_in_grey:
        yield searcher.find_in_grey(free, search.strays), "its colours are not the taught ones"
    if searcher.is_flexible:
        if limits.polarity == "same":
            cause = "its ground is not lighter or darker as taught, which polarity 'same' demands"
            yield found_with(polarity=None), cause
        yield found_with(polarity="any"), "it is a negative; set polarity to 'any'"
        scales = min(limits.scales[0], _WIDER_SCALES[0]), max(limits.scales[1], _WIDER_SCALES[1])
        yield found_with(scale_range=scales), "it is found if scale_range is wider"
        tilt = max(limits.max_tilt, _WIDER_TILT)
        yield found_with(max_tilt=tilt), "it is found if max_tilt is higher"
    cause = "its edges agree poorly at a first glance; it is found if min_score is lower"
    yield found_with(min_score=_FAINT * least), cause


def _breaches(match: Match, limits: SearchOptions) -> Iterator[str]:
    upright = Pose(0, 0, limits.angles[0])
    if not limits.covers(match.pose):
        yield "it lies outside the region"
    if not limits.allows_angle(match.angle):
        first, last = map(wrapped, limits.angles)
        yield f"its angle of {match.angle:.0f}° is outside angle_range, {first:g} to {last:g}"
    if not limits.allows(upright._replace(scale=match.scale)):
        yield f"it is {match.scale:.2f} times the taught size, which scale_range does not allow"
    if not limits.allows(upright._replace(scale=limits.scales[0]), match.tilt):
        yield f"it is tilted by {match.tilt:.0f}°, and max_tilt is {limits.max_tilt:g}"


def _shortfall(match: Match, least: float, searcher: Searcher) -> Iterator[str]:
    if match.score < least:
        share = searcher.agreement(match)
        edges = "" if share is None else f", with {100 * share:.0f} % of its edges in place"
        yield f"its score of {match.score:.2f} is under min_score, {least:g}{edges}"
