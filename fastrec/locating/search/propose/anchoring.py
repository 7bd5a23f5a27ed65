"""Proposing many plain parts at once, by laying their anchors on the scene's edges.

An anchor on an edge fixes place and angle, so few poses remain. The slots round each edge pixel are
read once for all views, and one instruction then tests a bearing at 64 such pixels.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.estimation.peaks import parabola_peak
from fastrec.geometry.motion import set_similarity
from fastrec.imaging.gradients import BORDER, Gradients
from fastrec.imaging.pyramid import from_plane, nearest_step
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.maths import clip
from fastrec.jit.records import stacked
from fastrec.jit.simd import LANES, Vector
from fastrec.locating import tuning
from fastrec.locating.bearings import N_BEARINGS, N_ORIENTATIONS, SLOTS, anchors_of
from fastrec.locating.library import Library
from fastrec.locating.search.hypotheses import PROPOSAL
from fastrec.locating.search.propose.snapping import snapped
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import Level
from fastrec.parallel import thread_map

_BLOCK = 64  # edge pixels that are tested together
_SITES_A_CALL = 4 * _BLOCK
_GLANCE = 24  # bearings after which a hopeless anchor is given up
_TABLE, _FRAMES = len(SLOTS) * _BLOCK, 5 * LANES
_SITE = np.dtype([("place", "c8"), ("normal", "c8")])
_HIT = np.dtype([("site", "i4"), ("anchor", "i4"), ("count", "i4")])
_FINE = 16  # parts of an orientation, in `_WORDS`


class Fleet(NamedTuple):
    """Anchors that are sought in one plane, at the scale that makes their own step `size`."""

    step: int
    channel: int
    size: float
    anchors: np.ndarray


class Chart(NamedTuple):
    """A plane's edges: the `_WORDS` of those at each pixel, and the `_SITE`s on them."""

    words: np.ndarray
    sites: np.ndarray


def _words() -> np.ndarray:
    """For each angle, the orientations near it: a byte, twice so that a shift turns it, and the
    same again for a frame that is turned by half an orientation."""
    angles = (np.arange(_FINE * N_ORIENTATIONS) + 0.5) / _FINE
    bits = np.arange(32)
    apart = (angles[:, None] - bits - bits // 16 / 2 + 4) % N_ORIENTATIONS - 4
    return ((np.abs(apart) < tuning.BEARING_WIDTH) @ (1 << bits)).astype(np.uint32).view(np.int32)


_WORDS = _words()


def fleets_of(library: Library, views: np.ndarray, scales: tuple[float, float]) -> list[Fleet]:
    """For views that share a voting step and a channel, over a range of scales."""
    anchors = anchors_of(views, library.stack.edge_points, library.voting_steps)
    count = max(math.ceil(math.log(scales[1] / scales[0]) / tuning.FLEET_PITCH), 1)
    sizes = library.voting_steps[views[0]] * np.geomspace(*scales, 2 * count + 1)[1::2]
    channel = int(library.channels[views[0]])
    return [Fleet(nearest_step(size), channel, size, anchors) for size in sizes.tolist()]


def by_anchoring(query: Query, fleets: list[Fleet]) -> list[np.ndarray]:
    """Snapped proposals from the anchors that most bearings bear out."""
    planes = {(fleet.step, fleet.channel) for fleet in fleets}
    charts = {plane: _chart_of(query.scene.level(*plane)) for plane in planes}
    return [_proposals(query, fleet, charts[fleet.step, fleet.channel]) for fleet in fleets]


def _chart_of(level: Level) -> Chart:
    gradients = Gradients.of(level.plane)
    strength = gradients.strength
    around = ndimage.uniform_filter(np.square(strength), tuning.CREST_SURROUND)
    words, sites = np.zeros(strength.shape, np.int32), np.empty(strength.size // 2 + 1, _SITE)
    return Chart(
        words, sites[: _survey(gradients, around, tuning.BUSY_SLOPE * level.floor, words, sites)]
    )


def _proposals(query: Query, fleet: Fleet, chart: Chart) -> np.ndarray:
    (words, sites), anchors, zoom = chart, fleet.anchors, fleet.size / fleet.step

    def hits_from(first: int) -> np.ndarray:
        hits = np.empty(len(anchors) * _SITES_A_CALL // _BLOCK, _HIT)
        count = _try(words, sites[: first + _SITES_A_CALL], first, zoom, anchors, hits)
        return hits[:count].copy()

    hits = stacked([np.zeros(0, _HIT), *thread_map(hits_from, range(0, len(sites), _SITES_A_CALL))])
    quota = len(sites) // tuning.SITES_A_HIT + tuning.SPARE_HITS
    hits = hits[np.argsort(-hits["count"].astype(np.int8), kind="stable")[:quota]]
    site, anchor = sites[hits["site"]], anchors[["view_number", "place", "normal"]][hits["anchor"]]
    proposals, views = np.zeros(len(hits), PROPOSAL), anchor["view_number"]
    turns = site["normal"] / anchor["normal"] * (fleet.size / query.library.voting_steps[views])
    places = from_plane(site["place"] - BORDER * (1 + 1j), fleet.step) - turns * anchor["place"]
    proposals["view_number"] = views
    _set_poses(proposals, places, turns)
    return snapped(query, proposals, fleet.channel)


@inline
def _calmer_side(around: np.ndarray, x: int, y: int, normal: complex) -> float:
    """A plain part is calm within, so its outline counts however busy the ground is."""
    dx, dy = round(normal.real * tuning.CREST_SIDE), round(normal.imag * tuning.CREST_SIDE)
    bottom, right = around.shape[0] - 1, around.shape[1] - 1
    ahead = around[min(max(y + dy, 0), bottom), min(max(x + dx, 0), right)]
    return float(min(ahead, around[min(max(y - dy, 0), bottom), min(max(x - dx, 0), right)]))


@kernel
def _survey(
    gradients: Gradients, around: np.ndarray, floor: float, words: np.ndarray, sites: np.ndarray
) -> int:
    """Mark each crest's orientation round about it. Every other one along an edge is a site."""
    strength, count = gradients.strength, 0
    for y in range(BORDER, strength.shape[0] - BORDER):
        for x in range(BORDER, strength.shape[1] - BORDER):
            here, slope = strength[y, x], complex(gradients.x[y, x], gradients.y[y, x])
            dx = int(abs(slope.real) > abs(slope.imag))
            before, after = strength[y - 1 + dx, x - dx], strength[y + 1 - dx, x + dx]
            if here <= floor or here < before or here <= after:
                continue
            if here * here < tuning.CREST_RATIO**2 * _calmer_side(around, x, y, slope * (1 / here)):
                continue
            turns = math.atan2(slope.imag, slope.real) / math.pi + 1
            word = _WORDS[int(turns * len(_WORDS)) % len(_WORDS)]
            for row in range(y - 1, y + 2):
                for column in range(x - 1, x + 2):
                    words[row, column] |= word
            if (y if dx else x) % 2:
                site, count, offset = sites[count], count + 1, parabola_peak(before, here, after)
                site.place = complex(x, y) + offset * complex(dx, 1 - dx)
                site.normal = slope * (1 / here)
    return count


@subroutine
def _read_slots(words: np.ndarray, sites: np.ndarray, zoom: float, table: np.ndarray) -> None:
    """Fill (slots, `_BLOCK`) with the orientations there, in each site's own frame."""
    (height, stride), lanes = words.shape, simd.scratch(_FRAMES, np.float32)
    for first in range(0, _BLOCK, LANES):
        for lane in range(LANES):
            site = sites[min(first + lane, len(sites) - 1)]
            place, normal = site.place + (0.5 + 0.5j), site.normal * zoom
            halves = round(math.atan2(normal.imag, normal.real) * (2 * N_ORIENTATIONS / math.pi))
            shift = halves // 2 % N_ORIENTATIONS + 16 * (halves % 2)
            for n, value in enumerate(
                (place.real, place.imag, normal.real, normal.imag, shift + 0.0)
            ):
                lanes[n * LANES + lane] = value
        x, y = simd.load(lanes, 0, LANES), simd.load(lanes, LANES, LANES)
        cos, sin = simd.load(lanes, 2 * LANES, LANES), simd.load(lanes, 3 * LANES, LANES)
        shifts = simd.convert(simd.load(lanes, 4 * LANES, LANES), np.int32)
        for slot in range(len(SLOTS)):
            u, v = SLOTS[slot].real, SLOTS[slot].imag
            column = simd.convert(clip(x + cos * u - sin * v, 0.0, stride - 1.0), np.int32)
            row = simd.convert(clip(y + sin * u + cos * v, 0.0, height - 1.0), np.int32)
            found = simd.gather(words, row * stride + column, np.int32) >> shifts
            simd.store(table, slot * _BLOCK + first, simd.convert(found, np.uint8))


@inline
def _borne_out(table: np.ndarray, anchor: Record, first: int, stop: int) -> Vector:
    counts = simd.full(0, np.uint8, _BLOCK)
    for start in range(first, stop, 4):
        for n in (start, start + 1, start + 2, start + 3):
            seen = simd.load(table, np.intp(anchor.slot[np.uintp(n)]) * _BLOCK, _BLOCK)
            counts += simd.minimum(seen & anchor.orientation[np.uintp(n)], 1)
    return counts


@kernel
def _try(
    words: np.ndarray,
    sites: np.ndarray,
    first: int,
    zoom: float,
    anchors: np.ndarray,
    hits: np.ndarray,
) -> int:
    """Each anchor's best site in each block from the `first` site on, if it is good enough."""
    table, counts, n_hits = simd.scratch(_TABLE, np.uint8), simd.scratch(_BLOCK, np.uint8), 0
    for start in range(first, len(sites), _BLOCK):
        _read_slots(words, sites[start:], zoom, table)
        for number in range(len(anchors)):
            some = _borne_out(table, anchors[number], 0, _GLANCE)
            if simd.any_lane(some > int(tuning.LEAST_BEARINGS * _GLANCE)):
                some += _borne_out(table, anchors[number], _GLANCE, N_BEARINGS)
                if simd.any_lane(some > int(tuning.LEAST_BEARINGS * N_BEARINGS)):
                    simd.store(counts, 0, some)
                    hit, n_hits, lane = hits[n_hits], n_hits + 1, counts.argmax()
                    hit.site, hit.anchor, hit.count = start + lane, number, counts[lane]
    return n_hits


@kernel
def _set_poses(proposals: np.ndarray, places: np.ndarray, turns: np.ndarray) -> None:
    for n in range(len(proposals)):
        set_similarity(proposals[n].matrix, places[n], turns[n])
