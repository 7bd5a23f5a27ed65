"""One list of matches from several searches."""

import collections
import math
from collections.abc import Hashable, Iterable

from fastrec.results import Match
from fastrec.searches.settings import Quota

SAME_PLACE = 0.25  # of the smaller one's shorter side


def within_quotas(matches: list[Match], quotas: dict[Hashable, Quota] | None) -> list[Match]:
    """The matches, best first, that their labels' quotas allow."""
    if quotas is None:
        return matches
    kept, counts = [], collections.Counter[Hashable]()
    for match in matches:
        if (quota := quotas.get(match.label)) and match.score >= quota.min_score:
            counts[match.label] += 1
            kept += [match] if counts[match.label] <= (quota.max_matches or math.inf) else []
    return kept


def merged(searches: list[list[Match]]) -> list[Match]:
    """Best first. Where two searches claim one object, the higher score has it."""
    if len(searches) == 1:
        return searches[0]
    entries = [(match, number) for number, each in enumerate(searches) for match in each]
    kept: list[tuple[Match, int]] = []
    for match, number in sorted(entries, key=lambda entry: -entry[0].score):
        if not is_on_any(match, (other for other, source in kept if source != number)):
            kept.append((match, number))
    return [match for match, _ in kept]


def is_on_any(match: Match, others: Iterable[Match], reach: float = SAME_PLACE) -> bool:
    """Whether one of the others lies at about the same place."""
    centre, side = match.centre, match.scale * min(match.view.shape)
    return any(
        abs(other.centre - centre) < reach * min(side, other.scale * min(other.view.shape))
        for other in others
    )
