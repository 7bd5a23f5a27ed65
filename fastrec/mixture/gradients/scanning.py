"""Stages one and two over a band of the scene: label it once, then try each object on it."""

import math

import numpy as np

from fastrec.jit import inline, kernel, simd, subroutine
from fastrec.jit.simd import padded
from fastrec.mixture.gradients import candidates, labels, voting
from fastrec.mixture.gradients.labels import BORDER
from fastrec.mixture.gradients.snapping import snap
from fastrec.mixture.gradients.voting import N_PEAKS, N_VOTERS, OFFSETS, SPAN
from fastrec.mixture.pyramid import SLACK, Plane

# A trial is one view at one scale, over a grid of angles in radians.
VIEW, SCALE, FIRST_ANGLE, ANGLE_STEP, N_ANGLES, MIN_VOTES = range(6)

_PROMISING = 0.36  # a share of the votes that clutter seldom reaches
_row_of = inline(candidates.row_of)


def scan_band(
    plane: Plane,
    step: int,
    band: slice,
    halo: int,
    floor: float,
    trials: np.ndarray,
    voters: np.ndarray,
    edge_points: np.ndarray,
    n_free: int,
    least: float,
    cells_per_peak: int,
) -> np.ndarray:
    """The candidates whose anchors lie in a band of cell rows; voters reach `halo` cells."""
    height, width = plane[0].shape[0], plane[0].shape[1] // plane[1]
    top, bottom = max(band.start - halo, 0), min(band.stop + halo, (height + 1) // 2)
    n_rows, n_columns, stride = band.stop - band.start, (width + 1) // 2, (width + 1) // 2 + halo
    fine = 2 * (bottom - top + BORDER), labels.gradient_stride(width)
    n_positions = padded((n_rows + 2) * stride + 34, SPAN)

    rows = np.empty((5, fine[1] + SLACK), np.float32)
    gradients, edges = np.empty((3, *fine), np.float32), np.empty(fine, np.int32)
    cells = np.empty((4, bottom - top, padded(n_columns)), np.float32)
    map_size = padded(n_positions + 2 * (halo + 1) * stride, SPAN)
    maps = np.full((labels.N_MAPS, map_size), labels.MAX_RESPONSE, np.uint8)
    peaks = np.empty((2, N_PEAKS, n_positions), np.uint16)
    if step == 1:  # the smallest parts have fewer cells, so more of them fit in a tray
        cells_per_peak = min(cells_per_peak, halo**2 // 3)
    quota = n_rows * n_columns // cells_per_peak + 8
    found = np.zeros((len(trials) * quota, candidates.N_COLUMNS))
    geometry = top, band.start, n_rows, n_columns, halo
    buffers = rows, gradients, edges, cells, maps, peaks
    count = _scan(
        plane, step, floor, geometry, buffers, trials, voters, edge_points, n_free, least, found
    )
    return found[:count]


@subroutine
def _threshold(kept: np.ndarray, n_positions: int, least: int, quota: int) -> int:
    """The lowest entry, from `least` up, that no more than `quota` peaks exceed."""
    low, high = least, (voting.MAX_VOTES + 1) * voting.MAX_ANGLES
    while low < high:
        middle, count = (low + high) // 2, simd.full(0, np.int32, 32)
        for rank in range(N_PEAKS):
            for at in range(0, n_positions, 32):
                entries = simd.convert(simd.load(kept[rank], at, 32), np.int32)
                count -= (middle - entries) >> 31
        n_above = simd.total(count)
        if 0.95 * quota <= n_above <= quota:
            return middle
        low, high = (middle + 1, high) if n_above > quota else (low, middle)
    return low


@subroutine
def _snap_peak(
    points: np.ndarray,
    edges: np.ndarray,
    at: complex,
    turn: complex,
    n_free: int,
    least: float,
    share: float,
) -> tuple[float, complex, complex]:
    """Snap; if the peak's `share` of the votes promised more, again from round about."""
    best = 0.0, at, turn
    for nudge in (0j, 1.2 + 0j, -1.2 + 0j, 1.2j, -1.2j):
        result = snap(points, edges, at + nudge, turn, n_free, least)
        if result[0] > best[0]:
            best = result
        if share < _PROMISING or best[0] > 1.1 * share:
            break
    return best


@kernel
def _scan(
    plane: Plane,
    step: int,
    floor: float,
    geometry: tuple,
    buffers: tuple,
    trials: np.ndarray,
    voters: np.ndarray,
    edge_points: np.ndarray,
    n_free: int,
    least: float,
    found: np.ndarray,
) -> int:
    top, first_row, n_rows, n_columns, halo = geometry
    rows, gradients, edges, cells, maps, peaks = buffers
    stride, kept, offsets = n_columns + halo, peaks[1], simd.scratch(OFFSETS, np.int32)
    start = (halo + 1) * stride  # of the row above the band, less one for `keep_local_maxima`
    labels.find_gradients(plane, 2 * top, rows, gradients)
    labels.find_edges(gradients, floor, edges)
    labels.pool_orientations(gradients, floor, rows, cells)
    labels.fill_responses(cells, start + 1 + (top - first_row + 1) * stride, stride, maps)
    voting.pair_up(maps)
    # An object's anchor lies among its edges, so plain ground above and below needs no votes.
    first, last = labels.rows_with_edges(gradients, 2 * floor)
    shift, margin = top - first_row + 1, halo // 4
    busy = (first // 2 + shift - margin) * stride, (last // 2 + shift + margin + 1) * stride

    count = 0
    for number in range(len(trials)):
        trial = trials[number]
        view, n_angles, zoom = int(trial[VIEW]), int(trial[N_ANGLES]), trial[SCALE] / step
        for n in range(n_angles):
            angle, placed = trial[FIRST_ANGLE] + n * trial[ANGLE_STEP], offsets[n * N_VOTERS :]
            voting.place_voters(voters[view], angle, zoom / 2, stride, maps.shape[1], placed)
        voting.vote(maps, start, offsets, n_angles, int(trial[MIN_VOTES]), busy, peaks[0])
        voting.keep_local_maxima(peaks[0], stride, n_rows, kept)
        for rank in range(N_PEAKS):
            for row in range(n_rows):
                kept[rank, row * stride + n_columns : (row + 1) * stride] = 0
            kept[rank, n_rows * stride : n_rows * stride + 32] = 0
        lowest = _threshold(kept, n_rows * stride, voting.MAX_ANGLES, len(found) // len(trials))

        for rank in range(N_PEAKS):
            for group in range(0, n_rows * stride, 32):
                if not simd.any_lane(simd.load(kept[rank], group, 32) > lowest):
                    continue
                for position in range(group, group + 32):
                    if kept[rank, position] <= lowest:
                        continue
                    entry, (row, column) = kept[rank, position], divmod(position, stride)
                    angle = trial[FIRST_ANGLE] + voting.angle_of(entry) * trial[ANGLE_STEP]
                    turn = complex(zoom * math.cos(angle), -zoom * math.sin(angle))
                    cell = complex(column, row + first_row - top)
                    cell += voting.between_cells(peaks[0], position + stride + 1, stride, entry)
                    at = 2 * cell + complex(0.5 + BORDER, 0.5 + BORDER)
                    share = voting.votes_of(entry) / voting.MAX_VOTES
                    agreement, at, turn = _snap_peak(
                        edge_points[view], edges, at, turn, n_free, least, share
                    )
                    if agreement >= least:
                        at = (at + complex(0.5 - BORDER, 0.5 - BORDER + 2 * top)) * step
                        start_of_row = _row_of(view, agreement, at - (0.5 + 0.5j), turn * step)
                        for field in range(len(start_of_row)):
                            found[count, field] = start_of_row[field]
                        count += 1
    return count
