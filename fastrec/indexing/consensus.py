"""Which links agree on a map.

Links are hashed by the place and angle at which they put their view, so that each is compared only
with those that might agree with it.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.indexing.links import PLACE_ERROR, SHAPE_ERROR
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.maths import squared
from fastrec.parallel import even_slices, thread_map

_NONE, MOST_NEAR = -1, 512
_SLACKS = 0.25, 0.12, 0.06  # of its distance, by which a link may miss a map, as that improves
_ARM = 5  # steps; the distance from which a link's place says as much as its own map
_CELL = 0.6  # radii
_ENOUGH = 12  # places; more are not checked for repeats
_WORTH_THREADS = 1000  # links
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


def table_of(links: np.ndarray, radii: np.ndarray) -> Table:
    """For links to views whose landmarks lie within these radii of their origins."""
    latest = np.full(1 << (4 * len(links)).bit_length(), _NONE, np.int32)
    _fill(table := Table(links, radii, latest, np.empty(len(links), np.int32)))
    return table


def support_in(table: Table) -> np.ndarray:
    """For each link that `is_seed`, the number of places that agree with it, its own included."""
    support = np.empty(len(table.links), np.intp)
    parts = even_slices(len(support)) if len(support) > _WORTH_THREADS else [slice(0, None)]
    thread_map(lambda part: _rate(table, part.start, support[part]), parts)
    return support


@inline
def map_of(link: Record) -> Map:
    """What one link suggests."""
    return Map(complex(link.taught), complex(link.seen), complex(link.turn), complex(link.bend))


@inline
def image_of(point: complex, by: Map) -> complex:
    """Where a map takes a point."""
    return by.seen + by.turn * (point - by.taught) + by.bend * (point - by.taught).conjugate()


@inline
def _bucket(table: Table, view: int, x: float, y: float, angle: float) -> int:
    code = view * 2_654_435_761 + math.floor(x) * 73_856_093 + math.floor(y) * 19_349_663
    return (code + math.floor(angle) % _SECTORS * 83_492_791) & (len(table.latest) - 1)


@inline
def _place_and_angle(by: Map, radius: float) -> tuple[float, float, float]:
    place = image_of(0j, by) * (1 / (_CELL * radius))
    return (
        place.real,
        place.imag,
        math.atan2(by.turn.imag, by.turn.real) * (_SECTORS / (2 * math.pi)),
    )


@subroutine
def agreeing(table: Table, view: int, by: Map, slack: float, found: np.ndarray) -> int:
    """The free links that fit a map, to within `slack` of their distance from its anchor."""
    (x, y, angle), count = _place_and_angle(by, table.radii[view]), 0
    size = squared(by.turn)
    for corner in range(8):
        dx, dy, turn = (corner & 1) - 0.5, (corner >> 1 & 1) - 0.5, (corner >> 2) - 0.5
        number, last = table.latest[_bucket(table, view, x + dx, y + dy, angle + turn)], 1e9 + 0j
        while number != _NONE and count < len(found):
            link = table.links[number]
            allowed = (PLACE_ERROR * link.step) ** 2 + slack**2 * size * squared(
                link.taught - by.taught
            )
            if (
                link.view_number == view
                and squared(image_of(link.taught, by) - link.seen) < allowed
                and squared(link.turn - by.turn) + squared(link.bend - by.bend)
                < SHAPE_ERROR**2 * size
                and link.seen != last
                and not link.is_taken
            ):
                found[count], count, last = number, count + 1, link.seen
            number = table.earlier[number]
    return count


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
        ring = (_ARM * link.step) ** 2 / squared(link.turn)
        spread, skew = spread + squared(p) + ring, skew + p * p
        along += q * p.conjugate() + ring * link.turn
        against += q * p + ring * link.bend
    inverse = 1 / (spread * spread - squared(skew))
    turn = (along * spread - against * skew.conjugate()) * inverse
    return Map(taught, seen, turn, (against * spread - along * skew) * inverse)


@subroutine
def settled(table: Table, seed: Record, members: np.ndarray) -> tuple[Map, int]:
    """A seed's map, fitted to the links that agree with it, and the number of those."""
    by, count = map_of(seed), 0
    for slack in _SLACKS:
        count = agreeing(table, seed.view_number, by, slack, members)
        if count < 2:
            break
        by = _fitted(table.links, members[:count])
    return by, count


@subroutine
def n_places(table: Table, members: np.ndarray) -> int:
    """A spot that is found in several planes, or that is like several landmarks, counts once."""
    count = 0
    for n in range(min(len(members), _ENOUGH)):
        own, is_new = table.links[members[n]], True
        for other in members[:n]:
            is_new &= squared(table.links[other].seen - own.seen) > (2 * own.step) ** 2
        count += is_new
    return count + max(len(members) - _ENOUGH, 0)


@kernel
def _fill(table: Table) -> None:
    for number in range(len(table.links)):
        link = table.links[number]
        x, y, angle = _place_and_angle(map_of(link), table.radii[link.view_number])
        bucket, link.is_taken = _bucket(table, link.view_number, x, y, angle), False
        table.earlier[number], table.latest[bucket] = table.latest[bucket], number


@kernel
def _rate(table: Table, first: int, support: np.ndarray) -> None:
    """Count the places that agree with each seed, among the links from the `first` on."""
    members = simd.scratch(MOST_NEAR, np.int32)
    for number in range(len(support)):
        link, support[number] = table.links[first + number], 0
        if link.is_seed:
            count = agreeing(table, link.view_number, map_of(link), _SLACKS[0], members)
            support[number] = n_places(table, members[:count])
