"""Proposing poses from local features: each that resembles a landmark suggests an affine map."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.indexing.features import features_of
from fastrec.indexing.links import Gazetteer
from fastrec.jit import kernel
from fastrec.jit.maths import squared
from fastrec.jit.records import stacked
from fastrec.locating import tuning
from fastrec.locating.search.propose.gathering import agreed_maps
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
        facts = query.library.origin_turns, query.library.channels == channel % NEGATIVE
        levels = [query.scene.level(step, channel) for step, its in planes if its == channel]
        bands = [
            (gazetteer, facts, limits, level, rows) for level in levels for rows in _bands(level)
        ]
        links = stacked(thread_map(lambda band: _links(*band), bands))
        proposals.append(snapped(query, agreed_maps(links, query.library.radii), channel))
    return proposals


def _bands(level: Level) -> list[range]:
    height, width = len(level.plane.data), level.plane.data.shape[1] // level.plane.depth
    count = max(min(round(height * width / tuning.BAND_PIXELS), height // tuning.BAND_ROWS), 1)
    return [range(height * n // count, height * (n + 1) // count) for n in range(count)]


def _links(
    gazetteer: Gazetteer, facts: tuple, limits: Limits, level: Level, rows: range
) -> np.ndarray:
    features = features_of(level.plane, level.floor, rows)
    links = gazetteer.links(features, level.step, tuning.LINK_LIKENESS, tuning.LINK_MARGIN)
    return links[: _keep_in_range(links, facts, limits)]


@kernel
def _keep_in_range(links: np.ndarray, facts: tuple, limits: Limits) -> int:
    """Move those links to the front, and mark the seeds among them."""
    (origin_turns, wanted), count = facts, 0
    for number in range(len(links)):
        link = links[number]
        size = math.sqrt(squared(link.turn))
        scale = size + math.sqrt(squared(link.bend))
        along = (link.turn * origin_turns[link.view_number] * limits.middle.conjugate()).real
        in_range = (
            limits.smallest <= scale <= limits.largest and along >= limits.least_cosine * size
        )
        if in_range and wanted[link.view_number]:
            is_best = not count or links[count - 1].feature != link.feature
            link.is_seed = link.likeness >= (
                tuning.SEED_LIKENESS if is_best else tuning.SURE_LIKENESS
            )
            links[count], count = link, count + 1
    return count
