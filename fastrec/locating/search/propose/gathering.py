"""From the links that agree to one affine map for each group of them."""

import numpy as np

from fastrec.geometry.motion import set_affine
from fastrec.indexing.consensus import (
    MOST_NEAR,
    Map,
    Table,
    agreeing,
    image_of,
    map_of,
    n_places,
    support_in,
    table_of,
)
from fastrec.indexing.features import RADII
from fastrec.jit import Record, inline, kernel, simd, subroutine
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


@subroutine
def _fitted(links: np.ndarray, members: np.ndarray) -> Map:
    """Least squares over the places. Each link's own map counts as a small ring of them."""
    taught = seen = along = against = skew = 0j
    for number in members:
        taught, seen = taught + links[number].taught, seen + links[number].seen
    taught, seen, spread = taught * (1 / len(members)), seen * (1 / len(members)), 0.0
    for number in members:
        link = links[number]
        p, q = link.taught - taught, link.seen - seen
        ring = (tuning.LINK_ARM * link.step) ** 2 / squared(link.turn)
        spread, skew = spread + squared(p) + ring, skew + p * p
        along += q * p.conjugate() + ring * link.turn
        against += q * p + ring * link.bend
    inverse = 1 / (spread * spread - squared(skew))
    turn = (along * spread - against * skew.conjugate()) * inverse
    return Map(taught, seen, turn, (against * spread - along * skew) * inverse)


@kernel
def _gather(table: Table, seeds: np.ndarray, support: np.ndarray, proposals: np.ndarray) -> int:
    links, members, count = table.links, simd.scratch(MOST_NEAR, np.int32), 0
    for seed in seeds:
        if links[seed].is_taken or support[seed] < _least_support(table, links[seed]):
            continue
        view, by, n_members = links[seed].view_number, map_of(links[seed]), 0
        for slack in tuning.LINK_SLACKS:
            n_members = agreeing(table, view, by, slack, members)
            if n_members < 2:
                break
            by = _fitted(links, members[:n_members])
        n_spots = n_places(table, members[:n_members])
        if n_spots >= _least_support(table, links[seed]) and squared(by.bend) < 0.5 * squared(
            by.turn
        ):
            for number in members[:n_members]:
                links[number].is_taken = True
            proposal, count = proposals[count], count + 1
            proposal.view_number, proposal.n_links = view, n_spots
            set_affine(proposal.matrix, image_of(0j, by), by.turn, by.bend)
    return count
