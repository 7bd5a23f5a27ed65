"""Voting and snapping over a scene, band by band, so that what they read stays in the cache."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastrec.geometry.motion import set_affine
from fastrec.imaging.gradients import BORDER, TRUE_DIRECTION, Gradients, find_gradients
from fastrec.imaging.pyramid import Plane, from_plane
from fastrec.jit import Record, inline, kernel, simd, subroutine
from fastrec.jit.simd import LANES, padded
from fastrec.locating import tuning
from fastrec.locating.appearance import N_VOTERS, VOTERS
from fastrec.locating.search.hypotheses import PROPOSAL
from fastrec.locating.search.propose import orientations, peaks, voting
from fastrec.locating.search.propose.grid import Grid
from fastrec.locating.search.propose.orientations import Cells
from fastrec.locating.search.propose.peaks import GROUP
from fastrec.locating.search.propose.snapping import EdgeMap, snap_some
from fastrec.locating.search.propose.voting import MAX_VOTES, N_PEAKS, SPAN
from fastrec.locating.search.query import Query
from fastrec.parallel import even_slices, thread_count, thread_map

_OFFSETS = voting.MAX_ANGLES * N_VOTERS


class Band(NamedTuple):
    """Rows of cells in which centroids are sought. Voters read `halo` more cells all round."""

    plane: Plane
    step: int
    channel: int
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


class Poll(NamedTuple):
    """A band's peaks as proposals. In a hurry, those without promise wait to be snapped."""

    peaks: np.ndarray
    edges: EdgeMap | None  # for those


def by_voting(query: Query, grids: list[Grid]) -> list[Poll]:
    """Proposals from these grids. The bands do not depend on the threads, so nor do they."""
    n_sweeps = max(sum(len(grid.sweeps) for grid in grids), len(query.library.followers))
    cells_per_peak = int(tuning.CELLS_PER_PEAK * n_sweeps**tuning.CROWDING)
    jobs = [job for grid in grids for job in _jobs(query, grid)]
    if len(jobs) < 2:
        return [_poll(query, *job, cells_per_peak) for job in jobs]

    def work(job: tuple[Band, np.ndarray] | None) -> Any:
        return _poll(query, *job, cells_per_peak) if job else query.common_levels()

    # The thread that ends first makes the next stages' planes, instead of waiting.
    return thread_map(work, [*jobs, None])[:-1]


def _jobs(query: Query, grid: Grid) -> Iterator[tuple[Band, np.ndarray]]:
    """Bands, each with its share of the sweeps."""
    (step, channel, in_relief, sweeps, halo), scene = grid, query.scene
    plane, _, _, floor = scene.level(step, channel, in_relief)
    height, width = (-(-side // (2 * step)) for side in scene.pyramid.shape)
    n_pairs = round(height * width / tuning.BAND_CELLS / 2 + 0.1)  # an even number suits threads
    n_bands = max(min(2 * n_pairs, height // (2 * halo)), 1)
    n_parts = len(sweeps) * height * width // (n_bands * tuning.CELLS_A_CALL)
    split = n_parts > 1 or n_bands % thread_count()
    for number in range(n_bands):
        first, stop = height * number // n_bands, height * (number + 1) // n_bands
        band = Band(
            plane, step, channel, floor, first, stop - first, width, halo, max(first - halo, 0)
        )
        for part in even_slices(len(sweeps), n_parts) if split else [slice(None)]:
            yield band, sweeps[part]


def _poll(query: Query, band: Band, sweeps: np.ndarray, cells_per_peak: int) -> Poll:
    if band.step == 1:  # the smallest parts have fewer cells, so more of them fit in a tray
        cells_per_peak = min(cells_per_peak, band.halo**2 // 3)
    quota = band.n_rows * band.n_columns // cells_per_peak + tuning.SPARE_PEAKS
    maps, voters = _maps_for(band), query.library.stack.voters
    found = np.empty(2 * quota * len(sweeps), PROPOSAL)
    if (count := _scan(band, maps, sweeps, voters, quota, found)) > len(found):  # a periodic scene
        _scan(band, maps, sweeps, voters, quota, found := np.empty(count, PROPOSAL))
    corner = complex(-BORDER, 2 * band.top - BORDER)
    found, edges = found[:count], EdgeMap(maps.edges, band.step, corner)
    is_hurried = query.is_in_a_hurry
    snap_some(query, found, found["promise"] > 0 if is_hurried else np.ones(count, bool), edges)
    return Poll(found, edges if is_hurried else None)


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
        np.empty((orientations.N_MAPS, size), np.uint8),
        np.empty((N_PEAKS, n_positions), np.uint16),
        np.empty((N_PEAKS, n_positions), np.uint16),
    )


class Busy(NamedTuple):
    """The part of a band that has edges round it. A centroid lies among its object's edges.

    Position zero is the cell above and to the left of the band's first row and the `left` column.
    """

    left: int
    n_columns: int
    stride: int  # from the positions of one row to those of the next
    positions: tuple[int, int]


@subroutine
def _describe(band: Band, maps: Maps) -> Busy:
    """Fill the edges and responses."""
    find_gradients(band.plane, 2 * band.top, TRUE_DIRECTION, maps.gradients)
    orientations.find_edges(maps.gradients, band.floor, maps.edges)
    orientations.pool_orientations(maps.gradients, band.floor, maps.cells)
    top, bottom, left, right = orientations.box_with_edges(
        maps.gradients, tuning.BUSY_SLOPE * band.floor
    )
    shift, margin = band.top - band.first_row + 1, band.halo // 4
    left = max(min(left // 2 - margin, band.n_columns - LANES), 0)
    n_columns = max(min(right // 2 + margin + 1, band.n_columns) - left, 1)
    stride = n_columns + band.halo
    start = (band.halo + 1 + shift) * stride + 1
    orientations.clear_responses(maps.responses)
    orientations.fill_responses(maps.cells, (left, n_columns), start, stride, maps.responses)
    voting.pair_up(maps.responses)
    first, last = top // 2 + shift - margin, min(bottom // 2 + shift + margin + 1, band.n_rows + 2)
    return Busy(left, n_columns, stride, (first * stride, last * stride + 1))


@subroutine
def _vote(band: Band, maps: Maps, sweep: Record, voters: Record, busy: Busy) -> None:
    """Fill the peaks of one sweep."""
    stride, offsets = busy.stride, simd.scratch(_OFFSETS, np.int32)
    if sweep.bend:
        voters = voting.bent(voters, sweep.bend, simd.scratch(1, VOTERS)[0])
    zoom, map_size = sweep.scale / (2 * band.step), maps.responses.shape[1]
    for n in range(sweep.n_angles):
        angle = sweep.first_angle + n * sweep.angle_step
        voting.place_voters(voters, angle, zoom, stride, map_size, offsets[n * N_VOTERS :])
    start, least = (band.halo + 1) * stride, sweep.min_votes
    voting.vote(maps.responses, start, offsets, sweep.n_angles, least, busy.positions, maps.peaks)
    peaks.keep_local_maxima(maps.peaks, stride, band.n_rows, busy.n_columns, maps.kept)


@inline
def _votes_to_beat(maps: Maps, end: int, sweep: Record, quota: float) -> tuple[int, int]:
    """For a peak to be snapped at all, and for it to stand out from this scene's clutter."""
    counts, quota = simd.scratch(MAX_VOTES, np.int32), quota * sweep.peak_share
    peaks.count_by_votes(maps.kept, end, counts)
    least = peaks.votes_to_beat(counts, quota)
    ordinary = peaks.votes_to_beat(counts, quota * tuning.OUTSTANDING_PEAKS + 1)
    return min(least, sweep.sure_votes - 1), min(ordinary, sweep.sure_votes)


@inline
def _pose_of_peak(
    band: Band, maps: Maps, busy: Busy, sweep: Record, position: int, entry: int
) -> tuple[complex, complex]:
    """Its place and turn in the scene."""
    (row, column), number = divmod(position, busy.stride), voting.angle_of(entry)
    cell = complex(column + busy.left, row + band.first_row)
    cell += peaks.between_cells(maps.peaks, position + busy.stride + 1, busy.stride, entry)
    angle = sweep.first_angle + number * sweep.angle_step
    turn = complex(math.cos(angle), -math.sin(angle)) * sweep.scale
    return from_plane(cell, 2 * band.step), turn


@kernel
def _scan(
    band: Band, maps: Maps, sweeps: np.ndarray, voters: np.ndarray, quota: int, found: np.ndarray
) -> int:
    """Fill in a proposal for each of the best peaks, as far as they fit; return their number."""
    busy, count = _describe(band, maps), 0
    for number in range(len(sweeps)):
        sweep, end = sweeps[number], band.n_rows * busy.stride
        _vote(band, maps, sweep, voters[sweep.view_number], busy)
        least, ordinary = _votes_to_beat(maps, end, sweep, quota)
        for rank in range(N_PEAKS):
            position = peaks.next_above(maps.kept[rank], np.intp(0), end, least)
            while position < end:
                entry, proposal = maps.kept[rank, position], found[min(count, len(found) - 1)]
                place, turn = _pose_of_peak(band, maps, busy, sweep, position, entry)
                set_affine(proposal.matrix, place, turn * (1 - abs(sweep.bend)), turn * sweep.bend)
                proposal.view_number, proposal.channel = sweep.view_number, band.channel
                proposal.n_links, proposal.score = 0, -1
                votes = voting.votes_of(entry)
                proposal.promise = votes / MAX_VOTES if votes > ordinary else 0
                count += 1
                position = peaks.next_above(maps.kept[rank], position + 1, end, least)
    return count
