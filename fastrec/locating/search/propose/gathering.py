"""From the links that agree to one affine map for each group of them."""

import numpy as np

from fastrec.geometry.motion import set_affine
from fastrec.indexing.consensus import (
    MOST_NEAR,
    Table,
    image_of,
    n_places,
    settled,
    support_in,
    table_of,
)
from fastrec.indexing.features import RADII
from fastrec.jit import Record, inline, kernel, simd
from fastrec.jit.maths import squared
from fastrec.locating import tuning
from fastrec.locating.search.hypotheses import PROPOSAL

_RADIUS = RADII[-1]


def agreed_maps(links: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Proposals that have yet to be snapped."""
    support = support_in(table := table_of(links, radii))
    seeds = np.flatnonzero(support)
    seeds = seeds[np.argsort(-support[seeds].astype(np.int16), kind="stable")]
    proposals = np.zeros(len(seeds), PROPOSAL)
    return proposals[: _gather(table, seeds, support, proposals)]


@inline
def _least_support(table: Table, link: Record) -> int:
    """A feature that takes in much of its view can stand alone."""
    reach = tuning.WHOLE_FEATURE * table.radii[link.view_number]
    return 1 if (_RADIUS * link.step) ** 2 > reach**2 * squared(link.turn) else tuning.LEAST_SUPPORT


@kernel
def _gather(table: Table, seeds: np.ndarray, support: np.ndarray, proposals: np.ndarray) -> int:
    links, members, count = table.links, simd.scratch(MOST_NEAR, np.int32), 0
    for seed in seeds:
        if links[seed].is_taken or support[seed] < _least_support(table, links[seed]):
            continue
        by, n_members = settled(table, links[seed], members)
        n_spots = n_places(table, members[:n_members])
        if n_spots >= _least_support(table, links[seed]) and squared(by.bend) < 0.5 * squared(
            by.turn
        ):
            for number in members[:n_members]:
                links[number].is_taken = True
            proposal, count = proposals[count], count + 1
            proposal.view_number, proposal.n_links = links[seed].view_number, n_spots
            set_affine(proposal.matrix, image_of(0j, by), by.turn, by.bend)
    return count
