"""Voting and snapping over a scene, band by band, so that what they read stays in the cache."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import place_of, set_similarity, turn_of
from fastrec.imaging.gradients import BORDER, TRUE_DIRECTION, Gradients, find_gradients
from fastrec.imaging.pyramid import Plane, from_plane
from fastrec.jit import Record, kernel, simd, subroutine
from fastrec.jit.simd import padded
from fastrec.locating import tuning
from fastrec.locating.appearance import N_VOTERS
from fastrec.locating.library import stacked
from fastrec.locating.search.hypotheses import hypotheses_of, shortlist
from fastrec.locating.search.propose import orientations, peaks, voting
from fastrec.locating.search.propose.grid import Grid, grids_for
from fastrec.locating.search.propose.orientations import Cells
from fastrec.locating.search.propose.peaks import GROUP
from fastrec.locating.search.propose.snapping import snap
from fastrec.locating.search.propose.voting import N_PEAKS, SPAN
from fastrec.locating.search.query import Query
from fastrec.parallel import even_slices, thread_count, thread_map

# The start of a hypothesis: most are dropped, and the rest of the record would cost time.
_PROPOSAL = np.dtype([("view_number", "i8"), ("score", "f8"), ("matrix", "f8", (3, 3))])
_OFFSETS = voting.MAX_ANGLES * N_VOTERS
_NUDGES = tuple(tuning.NUDGE * way for way in (0j, 1 + 0j, -1 + 0j, 1j, -1j))


class Band(NamedTuple):
    """Rows of cells in which centroids are sought. Voters read `halo` more cells all round."""

    plane: Plane
    step: int
    floor: float  # the weakest gradient that counts
    first_row: int
    n_rows: int
    n_columns: int
    halo: int
    top: int  # the first row that voters read


class Maps(NamedTuple):
    """Working space for one band."""

    gradients: Gradients
    edges: np.ndarray
    cells: Cells
    responses: np.ndarray
    peaks: np.ndarray  # over angle, at each position
    kept: np.ndarray  # those that are peaks over position too


class Terms(NamedTuple):
    """What a proposal is held to."""

    n_free: int
    min_agreement: float
    quota: int  # peaks that are snapped for each sweep


def by_voting(query: Query, angles: tuple[float, float], scales: tuple[float, float]) -> np.ndarray:
    """Hypotheses for the leading views. The bands do not depend on the threads, so nor do they."""
    jobs = [job for grid in grids_for(query.library, angles, scales) for job in _jobs(query, grid)]
    proposals = stacked(thread_map(lambda job: _proposals(query, *job), jobs))
    best = shortlist(proposals, query.library.radii, tuning.PER_PLACE, tuning.OUTCLASSED)
    return hypotheses_of(best["view_number"], best["matrix"])


def _jobs(query: Query, grid: Grid) -> Iterator[tuple[Band, np.ndarray]]:
    """Bands, each with its share of the sweeps."""
    (step, sweeps, halo), scene = grid, query.scene
    plane, floor = scene.pyramid.plane(step), scene.gradient_floor(step)
    height, width = (-(-side // (2 * step)) for side in scene.pyramid.shape)
    n_pairs = round(height * width / tuning.BAND_CELLS / 2 + 0.1)  # an even number suits threads
    n_bands = max(min(2 * n_pairs, height // (2 * halo)), 1)
    n_parts = len(sweeps) * height * width // (n_bands * tuning.CELLS_A_CALL)
    split = n_parts > 1 or n_bands % thread_count()
    for number in range(n_bands):
        first, stop = height * number // n_bands, height * (number + 1) // n_bands
        band = Band(plane, step, floor, first, stop - first, width, halo, max(first - halo, 0))
        for part in even_slices(len(sweeps), n_parts) if split else [slice(None)]:
            yield band, sweeps[part]


def _proposals(query: Query, band: Band, sweeps: np.ndarray) -> np.ndarray:
    crowding = math.sqrt(max(len(query.library.followers) / tuning.MANY_VIEWS, 1))
    cells_per_peak = int(tuning.CELLS_PER_PEAK * crowding)
    if band.step == 1:  # the smallest parts have fewer cells, so more of them fit in a tray
        cells_per_peak = min(cells_per_peak, band.halo**2 // 3)
    terms = Terms(
        query.motion.value,
        tuning.MIN_AGREEMENT * min(query.min_score / tuning.MIN_SCORE, 1),
        band.n_rows * band.n_columns // cells_per_peak + tuning.SPARE_PEAKS,
    )
    found, stack = np.empty(len(sweeps) * terms.quota, _PROPOSAL), query.library.stack
    count = _scan(band, _maps_for(band), sweeps, stack.voters, stack.edge_points, terms, found)
    return found[:count]


def _maps_for(band: Band) -> Maps:
    bottom = min(band.first_row + band.n_rows + band.halo, (len(band.plane.data) + 1) // 2)
    gradients = Gradients.empty(2 * (bottom - band.top), 2 * band.n_columns)
    stride = band.n_columns + band.halo
    n_positions = padded((band.n_rows + 2) * stride + GROUP + 2, SPAN)
    size = padded(n_positions + 2 * (band.halo + 1) * stride, SPAN)
    return Maps(
        gradients,
        np.empty(gradients.x.shape, np.int32),
        Cells.empty(gradients, band.n_columns),
        np.full((orientations.N_MAPS, size), orientations.MAX_RESPONSE, np.uint8),
        np.empty((N_PEAKS, n_positions), np.uint16),
        np.empty((N_PEAKS, n_positions), np.uint16),
    )


@subroutine
def _describe(band: Band, maps: Maps) -> tuple[int, int]:
    """Fill the edges and responses; returns the range of positions that have edges round them.

    Position zero is the cell above and to the left of the band's first.
    """
    stride, shift = band.n_columns + band.halo, band.top - band.first_row + 1
    find_gradients(band.plane, 2 * band.top, TRUE_DIRECTION, maps.gradients)
    orientations.find_edges(maps.gradients, band.floor, maps.edges)
    orientations.pool_orientations(maps.gradients, band.floor, maps.cells)
    start = (band.halo + 1 + shift) * stride + 1
    orientations.fill_responses(maps.cells, start, stride, maps.responses)
    voting.pair_up(maps.responses)
    first, last = orientations.rows_with_edges(maps.gradients, 2 * band.floor)
    margin = band.halo // 4
    return (first // 2 + shift - margin) * stride, (last // 2 + shift + margin + 1) * stride


@subroutine
def _vote(band: Band, maps: Maps, sweep: Record, voters: Record, busy: tuple[int, int]) -> None:
    """Fill the peaks of one sweep."""
    stride, offsets = band.n_columns + band.halo, simd.scratch(_OFFSETS, np.int32)
    zoom, map_size = sweep.scale / (2 * band.step), maps.responses.shape[1]
    for n in range(sweep.n_angles):
        angle = sweep.first_angle + n * sweep.angle_step
        voting.place_voters(voters, angle, zoom, stride, map_size, offsets[n * N_VOTERS :])
    start = (band.halo + 1) * stride
    voting.vote(maps.responses, start, offsets, sweep.n_angles, sweep.min_votes, busy, maps.peaks)
    peaks.keep_local_maxima(maps.peaks, stride, band.n_rows, band.n_columns, maps.kept)


@subroutine
def _snap_peak(
    points: Record, edges: np.ndarray, share: float, terms: Terms, proposal: Record
) -> None:
    """Snap a proposal; if its `share` of the votes promised more, again from round about."""
    matrix, proposal.score = proposal.matrix, -1.0
    start = best = place_of(matrix), turn_of(matrix)
    for nudge in _NUDGES:
        set_similarity(matrix, start[0] + nudge, start[1])
        agreement = snap(points, edges, matrix, terms.n_free, terms.min_agreement)
        if agreement > proposal.score:
            proposal.score, best = agreement, (place_of(matrix), turn_of(matrix))
        if share < tuning.PROMISING_VOTES or proposal.score > tuning.SNAP_KEEPS_PROMISE * share:
            break
    set_similarity(matrix, best[0], best[1])


@kernel
def _scan(
    band: Band,
    maps: Maps,
    sweeps: np.ndarray,
    voters: np.ndarray,
    edge_points: np.ndarray,
    terms: Terms,
    found: np.ndarray,
) -> int:
    busy, stride, count = _describe(band, maps), band.n_columns + band.halo, 0
    corner = complex(-BORDER, 2 * band.top - BORDER)  # of `edges`, in the plane
    for number in range(len(sweeps)):
        sweep, end = sweeps[number], band.n_rows * stride
        _vote(band, maps, sweep, voters[sweep.view_number], busy)
        lowest = peaks.threshold(maps.kept, end, terms.quota)
        for rank in range(N_PEAKS):
            position = peaks.next_above(maps.kept[rank], np.intp(0), end, lowest)
            while position < end:
                entry, (row, column) = maps.kept[rank, position], divmod(position, stride)
                cell = complex(column, row + band.first_row)
                cell += peaks.between_cells(maps.peaks, position + stride + 1, stride, entry)
                angle = sweep.first_angle + voting.angle_of(entry) * sweep.angle_step
                turn = complex(math.cos(angle), -math.sin(angle)) * (sweep.scale / band.step)
                proposal, share = found[count], voting.votes_of(entry) / voting.MAX_VOTES
                matrix, proposal.view_number = proposal.matrix, sweep.view_number
                set_similarity(matrix, from_plane(cell, 2) - corner, turn)
                _snap_peak(edge_points[sweep.view_number], maps.edges, share, terms, proposal)
                place = from_plane(place_of(matrix) + corner, band.step)
                set_similarity(matrix, place, turn_of(matrix) * band.step)
                count += proposal.score >= terms.min_agreement
                position = peaks.next_above(maps.kept[rank], position + 1, end, lowest)
    return count
