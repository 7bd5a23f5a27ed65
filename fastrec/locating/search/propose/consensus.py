"""From single links between landmarks and features to the maps on which several agree.

Links are hashed by the place and angle at which they put their view, so that each is compared only
with those that might agree with it.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import set_affine
from fastrec.imaging.features import RADII
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.maths import squared
from fastrec.locating import tuning
from fastrec.locating.search.hypotheses import PROPOSAL
from fastrec.parallel import even_slices, thread_map

# A landmark and a feature, and the map z -> turn z + bend conj(z) between their surroundings.
LINK = np.dtype(
    [("view_number", "i4"), ("step", "i4"), ("is_seed", "i4"), ("is_taken", "i4")]
    + [(name, "c8") for name in ("taught", "seen", "turn", "bend")]
)
_NONE, _MOST_NEAR = -1, 512
_RADIUS = RADII[-1]
_SECTORS = 8  # of a turn; a cell is about twice a link's error, here and in place


class Table(NamedTuple):
    """Links, with the last in each bucket and for each link the one before it."""

    links: np.ndarray
    radii: np.ndarray
    latest: np.ndarray
    earlier: np.ndarray


class Map(NamedTuple):
    """seen + turn (z - taught) + bend conj(z - taught)"""

    taught: complex
    seen: complex
    turn: complex
    bend: complex


def agreed_maps(links: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Proposals that have yet to be snapped."""
    latest = np.full(1 << (4 * len(links)).bit_length(), _NONE, np.int32)
    table = Table(links, radii, latest, np.empty(len(links), np.int32))
    support = np.empty(len(links))
    _fill(table)
    thread_map(lambda part: _rate(table, part.start, support[part]), even_slices(len(links)))
    seeds = np.flatnonzero(support)
    seeds = seeds[np.argsort(-support[seeds], kind="stable")]
    proposals = np.zeros(len(seeds), PROPOSAL)
    return proposals[: _gather(table, seeds, proposals)]


@inline
def _map_of(link: Record) -> Map:
    return Map(complex(link.taught), complex(link.seen), complex(link.turn), complex(link.bend))


@inline
def _image_of(point: complex, by: Map) -> complex:
    return by.seen + by.turn * (point - by.taught) + by.bend * (point - by.taught).conjugate()


@inline
def _bucket(table: Table, view: int, x: float, y: float, angle: float) -> int:
    code = view * 2_654_435_761 + math.floor(x) * 73_856_093 + math.floor(y) * 19_349_663
    return (code + math.floor(angle) % _SECTORS * 83_492_791) & (len(table.latest) - 1)


@inline
def _place_and_angle(by: Map, radius: float) -> tuple[float, float, float]:
    place = _image_of(0j, by) * (1 / (tuning.CONSENSUS_CELL * radius))
    return (
        place.real,
        place.imag,
        math.atan2(by.turn.imag, by.turn.real) * (_SECTORS / (2 * math.pi)),
    )


@subroutine
def _agreeing(table: Table, view: int, by: Map, slack: float, found: np.ndarray) -> int:
    """The free links that fit a map, to within `slack` of their distance from its anchor."""
    (x, y, angle), count = _place_and_angle(by, table.radii[view]), 0
    size = squared(by.turn)
    for corner in range(8):
        dx, dy, turn = (corner & 1) - 0.5, (corner >> 1 & 1) - 0.5, (corner >> 2) - 0.5
        number, last = table.latest[_bucket(table, view, x + dx, y + dy, angle + turn)], 1e9 + 0j
        while number != _NONE and count < len(found):
            link = table.links[number]
            allowed = (tuning.LINK_STEPS * link.step) ** 2 + slack**2 * size * squared(
                link.taught - by.taught
            )
            if (
                link.view_number == view
                and squared(_image_of(link.taught, by) - link.seen) < allowed
                and squared(link.turn - by.turn) + squared(link.bend - by.bend)
                < tuning.LINK_SHAPE**2 * size
                and link.seen != last
                and not link.is_taken
            ):
                found[count], count, last = number, count + 1, link.seen
            number = table.earlier[number]
    return count


@subroutine
def _n_places(table: Table, members: np.ndarray) -> int:
    """A spot that is found in several planes, or that is like several landmarks, counts once."""
    count = 0
    for n in range(min(len(members), tuning.ENOUGH_LINKS)):
        own, is_new = table.links[members[n]], True
        for other in members[:n]:
            is_new &= squared(table.links[other].seen - own.seen) > (2 * own.step) ** 2
        count += is_new
    return count + max(len(members) - tuning.ENOUGH_LINKS, 0)


@inline
def _least_support(table: Table, link: Record) -> int:
    """A feature that takes in much of its view can stand alone."""
    reach = tuning.WHOLE_FEATURE * table.radii[link.view_number]
    return 1 if (_RADIUS * link.step) ** 2 > reach**2 * squared(link.turn) else tuning.LEAST_SUPPORT


@kernel
def _fill(table: Table) -> None:
    for number in range(len(table.links)):
        link = table.links[number]
        x, y, angle = _place_and_angle(_map_of(link), table.radii[link.view_number])
        bucket, link.is_taken = _bucket(table, link.view_number, x, y, angle), False
        table.earlier[number], table.latest[bucket] = table.latest[bucket], number


@kernel
def _rate(table: Table, first: int, support: np.ndarray) -> None:
    """Count the places that agree with each seed, among the links from the `first` on."""
    members = simd.scratch(_MOST_NEAR, np.int32)
    for number in range(len(support)):
        link, support[number] = table.links[first + number], 0
        if link.is_seed:
            count = _agreeing(
                table, link.view_number, _map_of(link), tuning.LINK_SLACKS[0], members
            )
            n_places = _n_places(table, members[:count])
            support[number] = n_places if n_places >= _least_support(table, link) else 0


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
def _gather(table: Table, seeds: np.ndarray, proposals: np.ndarray) -> int:
    links, members, count = table.links, simd.scratch(_MOST_NEAR, np.int32), 0
    for seed in seeds:
        if links[seed].is_taken:
            continue
        view, by, n_members = links[seed].view_number, _map_of(links[seed]), 0
        for slack in tuning.LINK_SLACKS:
            n_members = _agreeing(table, view, by, slack, members)
            if n_members < 2:
                break
            by = _fitted(links, members[:n_members])
        n_places = _n_places(table, members[:n_members])
        if n_places >= _least_support(table, links[seed]) and squared(by.bend) < 0.5 * squared(
            by.turn
        ):
            for number in members[:n_members]:
                links[number].is_taken = True
            proposal, count = proposals[count], count + 1
            proposal.view_number, proposal.n_links = view, n_places
            set_affine(proposal.matrix, _image_of(0j, by), by.turn, by.bend)
    return count
