"""Each feature of a query shares one vote among the labels whose landmarks it is like.

    weight = exp((likeness - colour misfit - 1) / temperature) (lone + places that agree)
             (the landmark's inner)^0.4
    vote = inner weight^2 / (total (total + chance)), with the total over each label's best weight

So a mark that many labels have, such as a hand or a shelf, says little.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.indexing.consensus import Table, support_in, table_of
from fastrec.indexing.lexicon import MOST_PAIRS
from fastrec.indexing.links import Gazetteer
from fastrec.jit import Record, inline, kernel, simd
from fastrec.jit.records import stacked
from fastrec.parallel import thread_map
from fastrec.recognition import tuning
from fastrec.recognition.prints import N_TINTS, TINT_UNIT, Print

_WORTH_THREADS = 40_000  # pixels


class Votes(NamedTuple):
    """For each view, its votes and those that geometry bears out; and all that could be cast."""

    cast: np.ndarray
    borne_out: np.ndarray
    possible: float
    query: Print
    table: Table
    firm: np.ndarray  # what each of its links adds to `borne_out`

    def standing(self, labels: np.ndarray) -> np.ndarray:
        """Each view's votes over those of its label's best, with one added to both."""
        np.maximum.at(best := np.zeros(labels.max() + 1), labels, self.cast)
        return np.asarray((1 + self.cast) / (1 + best[labels]))


def by_label(votes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Each label's votes beyond those that most labels get, as for a fixed backdrop; and those."""
    totals = np.bincount(labels, votes)
    common = np.sort(totals)[len(totals) // 2 - 1] if len(totals) > 1 else 0.0
    return np.maximum(totals - common, 0), common


class Electorate(NamedTuple):
    """The landmarks of all views, with each one's tints and `inner`, and facts about each view."""

    gazetteer: Gazetteer
    tints: np.ndarray
    inner: np.ndarray
    radii: np.ndarray
    labels: np.ndarray
    has_colour: np.ndarray

    @classmethod
    def of(
        cls,
        landmarks: Sequence[np.ndarray],
        tints: Sequence[np.ndarray],
        labels: np.ndarray,
        has_colour: np.ndarray,
    ) -> Electorate:
        """For views with these numbers of labels."""
        counts, whole = [len(each) for each in landmarks], stacked(landmarks)
        radii = np.array([np.abs(each["place"]).max(initial=1) for each in landmarks], float)
        gazetteer = Gazetteer.of(whole, range(len(counts)), counts)
        return cls(
            gazetteer, np.concatenate(tints), whole["inner"].copy(), radii, labels, has_colour
        )

    def votes(self, query: Print, print_only: bool) -> Votes:
        """Those of all the query's features, or of its clear print alone."""
        coloured = self.has_colour & query.has_colour

        def links_in(step: int) -> tuple[np.ndarray, np.ndarray, float]:
            seen = query.sighted(step, print_only)
            links = self.gazetteer.links(seen.features, step, tuning.LEAST_LIKENESS, tuning.MARGIN)
            links = links[: _keep_alike(links, seen.tints, self.tints, coloured)]
            return links, seen.inner[links["feature"]], float(seen.inner.sum())

        steps = query.steps(print_only)
        is_large = math.prod(query.pyramid.shape) > _WORTH_THREADS
        parts, inner, possible = zip(
            *(thread_map if is_large else map)(links_in, steps), strict=True
        )
        table = table_of(links := stacked(parts), self.radii)
        seen_inner, (cast, firm) = np.concatenate(inner, dtype=float), np.zeros((2, len(links)))
        _count(links, support_in(table), seen_inner, self.inner, self.labels, cast, firm)
        by_view = functools.partial(np.bincount, links["view_number"], minlength=len(self.radii))
        return Votes(by_view(cast), by_view(firm), sum(possible), query, table, firm)


@inline
def _colour_misfit(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The squared difference of two features' tints. Another lamp changes all spots alike."""
    own = simd.convert(simd.load(ours, 0, N_TINTS), np.float32)
    gaps = (own - simd.convert(simd.load(theirs, 0, N_TINTS), np.float32)) * (1 / TINT_UNIT)
    warmth, green = (
        simd.total(simd.take(gaps, 0, 4, 1)) / 4,
        simd.total(simd.take(gaps, 4, 8, 1)) / 4,
    )
    uneven = simd.total(gaps * gaps) / 4 - warmth * warmth - green * green
    return float(tuning.UNEVEN_COST * uneven + tuning.WARMTH_COST * warmth * warmth + green * green)


@kernel
def _keep_alike(
    links: np.ndarray, ours: np.ndarray, theirs: np.ndarray, coloured: np.ndarray
) -> int:
    """Move the links whose colours agree to the front, and take the misfit off their likeness."""
    count = 0
    for number in range(len(links)):
        link, misfit = links[number], tuning.USUAL_MISFIT
        if coloured[link.view_number]:
            misfit = _colour_misfit(ours[link.feature], theirs[link.entry])
        link.likeness -= tuning.MISFIT_COST * misfit
        links[count] = link
        count += misfit < tuning.MOST_MISFIT
    return count


@inline
def _share_a_feature(one: Record, other: Record) -> bool:
    return bool(one.feature == other.feature and one.step == other.step)


@kernel
def _count(
    links: np.ndarray,
    support: np.ndarray,
    inner: np.ndarray,  # of each link's feature
    taught_inner: np.ndarray,
    labels: np.ndarray,
    cast: np.ndarray,  # out, for each link,
    firm: np.ndarray,  # as is this
) -> None:
    weights, first = simd.scratch(MOST_PAIRS, np.float64), 0
    while first < len(links):
        own, count = links[first:], 0
        while count < len(own) and _share_a_feature(own[count], own[0]):
            link, others = own[count], min(max(support[first + count] - 1, 0), tuning.FULL_SUPPORT)
            weights[count] = math.exp((link.likeness - 1) / tuning.TEMPERATURE) * (
                tuning.LONE_LINK + others
            )
            weights[count] *= taught_inner[link.entry] ** tuning.TAUGHT_SAY
            for rival in range(count):  # only a label's best link counts
                if weights[rival] and labels[own[rival].view_number] == labels[link.view_number]:
                    weights[rival if weights[rival] < weights[count] else count] = 0
            count += 1
        total = weights[:count].sum()
        for n in range(count):
            weight = weights[n]
            claim = inner[first] * weight / total
            cast[first + n] = claim * weight / (total + tuning.CHANCE_WEIGHT)
            if support[first + n] >= tuning.FIRM_SUPPORT:
                firm[first + n] = claim * weight / (weight + tuning.FIRM_WEIGHT)
        first += count
