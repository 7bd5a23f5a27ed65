"""Proposing poses from local features: each that resembles a landmark suggests an affine map."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.features import features_of
from fastrec.imaging.pyramid import from_plane
from fastrec.jit import Record, inline, kernel
from fastrec.jit.maths import squared
from fastrec.locating import tuning
from fastrec.locating.landmarks import Gazetteer
from fastrec.locating.library import stacked
from fastrec.locating.search.propose.consensus import LINK, agreed_maps
from fastrec.locating.search.propose.snapping import snapped
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import NEGATIVE, Level
from fastrec.parallel import thread_map


class Limits(NamedTuple):
    """The maps that are in range, give or take the error of a single feature."""

    smallest: float
    largest: float
    middle: complex  # of the angles, as a unit turn
    least_cosine: float  # with that


def by_matching(query: Query, planes: list[tuple[int, int]]) -> list[np.ndarray]:
    """Proposals from the features of these (step, channel), for each channel."""
    if not planes:
        return []
    gazetteer, (first, last) = query.library.gazetteer(query.options.max_tilt), query.options.angles
    half_span = min((last - first) / 2 + tuning.LINK_DEGREES, 180)
    limits = Limits(
        query.options.scales[0] / tuning.LINK_ZOOM,
        query.options.scales[1] * tuning.LINK_ZOOM,
        complex(np.exp(-1j * math.radians(first + last) / 2)),
        math.cos(math.radians(half_span)) - 1e-6,
    )
    proposals = []
    for channel in sorted({channel for _, channel in planes}):
        wanted = query.library.channels == channel % NEGATIVE
        levels = [query.scene.level(step, channel) for step, its in planes if its == channel]
        bands = [
            (gazetteer, wanted, limits, level, rows) for level in levels for rows in _bands(level)
        ]
        links = stacked(thread_map(lambda band: _links(*band), bands))
        proposals.append(snapped(query, agreed_maps(links, query.library.radii), channel))
    return proposals


def _bands(level: Level) -> list[range]:
    height, width = len(level.plane.data), level.plane.data.shape[1] // level.plane.depth
    count = max(min(round(height * width / tuning.BAND_PIXELS), height // tuning.BAND_ROWS), 1)
    return [range(height * n // count, height * (n + 1) // count) for n in range(count)]


def _links(
    gazetteer: Gazetteer, wanted: np.ndarray, limits: Limits, level: Level, rows: range
) -> np.ndarray:
    features = features_of(level.plane, level.floor, rows)
    pairs = gazetteer.lexicon.pairs(features, tuning.LINK_LIKENESS, tuning.LINK_MARGIN)
    links = np.empty(len(pairs), LINK)
    facts = gazetteer.sites, gazetteer.origin_turns, wanted
    return links[: _link(pairs, features, level.step, facts, limits, links)]


@kernel
def _link(
    pairs: np.ndarray,
    features: np.ndarray,
    step: int,
    facts: tuple,
    limits: Limits,
    links: np.ndarray,
) -> int:
    """The map z -> turn z + bend conj(z) that takes a landmark's axes onto its feature's."""
    (sites, origin_turns, wanted), count, first = facts, 0, 0
    for number in range(len(pairs)):
        feature, site = features[pairs[number].feature], sites[pairs[number].entry]
        first = first if number and pairs[number - 1].feature == pairs[number].feature else count
        ahead, aside = site.ahead, site.aside
        factor = feature.direction * (0.5j * step / (ahead.conjugate() * aside).imag)
        turn = factor * (aside.conjugate() - 1j * ahead.conjugate())
        bend = factor * (1j * ahead - aside)
        size = math.sqrt(squared(turn))
        scale = size + math.sqrt(squared(bend))
        cosine = (turn * origin_turns[site.view_number] * limits.middle.conjugate()).real / size
        in_range = limits.smallest <= scale <= limits.largest and cosine >= limits.least_cosine
        link, likeness = links[count], pairs[number].likeness
        link.view_number, link.step = site.view_number, step
        link.is_seed = likeness >= (
            tuning.SEED_LIKENESS if count == first else tuning.SURE_LIKENESS
        )
        link.taught, link.seen = site.place, from_plane(feature.place, step)
        link.turn, link.bend = turn, bend
        count += in_range and wanted[site.view_number] and _is_new(link, links[first:count])
    return count


@inline
def _is_new(link: Record, better: np.ndarray) -> bool:
    """One spot of a view is a landmark at several distances and tilts."""
    for other in better:
        moved, turned = (other.taught - link.taught) * link.turn, other.turn - link.turn
        if (
            other.view_number == link.view_number
            and squared(moved) < (2 * tuning.LINK_STEPS * link.step) ** 2
            and squared(turned) < tuning.LINK_SHAPE**2 * squared(link.turn)
        ):
            return False
    return True
