"""Stages one and two over a band of the scene: label it once, then try each object on it."""

import math

import numpy as np

from fastrec.jit import kernel, simd, subroutine
from fastrec.jit.simd import aligned_zeros, padded
from fastrec.mixture.gradients import labels, voting
from fastrec.mixture.gradients.labels import BORDER
from fastrec.mixture.gradients.pyramid import SLACK, Plane
from fastrec.mixture.gradients.snapping import snap
from fastrec.mixture.gradients.voting import N_PEAKS, N_VOTERS, OFFSETS, SPAN

# A trial is one object at one scale.
VIEW, SCALE, FIRST_ANGLE, ANGLE_STEP, N_ANGLES, MIN_VOTES = range(6)
# A candidate maps a point p of its view to (AT_X + i AT_Y) + (TURN_RE + i TURN_IM) p.
AGREEMENT, AT_X, AT_Y, TURN_RE, TURN_IM = range(1, 6)

CELLS_PER_CANDIDATE = 64
MIN_AGREEMENT = 0.25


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
) -> np.ndarray:
    """(n, 6) candidates whose anchors lie in a band of cell rows; voters reach `halo` cells."""
    height, width = plane[0].shape[0], plane[0].shape[1] // plane[1]
    top, bottom = max(band.start - halo, 0), min(band.stop + halo, (height + 1) // 2)
    n_rows, n_columns, stride = band.stop - band.start, (width + 1) // 2, (width + 1) // 2 + halo
    fine = 2 * (bottom - top + BORDER), labels.gradient_stride(width)
    n_positions = padded((n_rows + 2) * stride + 34, SPAN)

    rows = np.empty((5, fine[1] + SLACK), np.float32)
    gradients, edges = np.empty((3, *fine), np.float32), np.empty(fine, np.int32)
    cells = np.empty((4, bottom - top, padded(n_columns)), np.float32)
    maps = np.zeros((labels.N_MAPS, n_positions + 2 * (halo + 1) * stride), np.int8)
    peaks = np.empty((2, N_PEAKS, n_positions), np.uint16)
    quota = n_rows * n_columns // CELLS_PER_CANDIDATE + 8
    found = np.empty((len(trials) * quota, 6))
    geometry = top, band.start, n_rows, n_columns, halo
    buffers = rows, gradients, edges, cells, maps, peaks
    count = _scan(
        plane, step, floor, geometry, buffers, trials, voters, edge_points, n_free, least, found
    )
    return found[:count]


@subroutine
def _threshold(kept: np.ndarray, n_positions: int, least: int, quota: int) -> int:
    """The lowest entry, from `least` up, that no more than `quota` peaks exceed."""
    low, high = least, 65535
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

    count = 0
    for number in range(len(trials)):
        trial = trials[number]
        view, n_angles, zoom = int(trial[VIEW]), int(trial[N_ANGLES]), trial[SCALE] / step
        for n in range(n_angles):
            angle, placed = trial[FIRST_ANGLE] + n * trial[ANGLE_STEP], offsets[n * N_VOTERS :]
            voting.place_voters(voters[view], angle, zoom / 2, stride, maps.shape[1], placed)
        voting.vote(maps, start, offsets, n_angles, peaks[0])
        voting.keep_local_maxima(peaks[0], stride, n_rows, kept)
        for rank in range(N_PEAKS):
            for row in range(n_rows):
                kept[rank, row * stride + n_columns : (row + 1) * stride] = 0
            kept[rank, n_rows * stride : n_rows * stride + 32] = 0
        lowest = int(trial[MIN_VOTES]) * voting.MAX_ANGLES
        lowest = _threshold(kept, n_rows * stride, lowest, len(found) // len(trials))

        for rank in range(N_PEAKS):
            for group in range(0, n_rows * stride, 32):
                if not simd.any_lane(simd.load(kept[rank], group, 32) > lowest):
                    continue
                for position in range(group, group + 32):
                    if kept[rank, position] <= lowest:
                        continue
                    row, column = divmod(position, stride)
                    angle = (
                        trial[FIRST_ANGLE]
                        + voting.angle_of(kept[rank, position]) * trial[ANGLE_STEP]
                    )
                    turn = complex(zoom * math.cos(angle), -zoom * math.sin(angle))
                    at = complex(
                        2 * column + 0.5 + BORDER, 2 * (row + first_row - top) + 0.5 + BORDER
                    )
                    agreement, at, turn = snap(edge_points[view], edges, at, turn, n_free, least)
                    if agreement >= least:
                        found[count, VIEW], found[count, AGREEMENT] = view, agreement
                        found[count, AT_X] = (at.real - BORDER + 0.5) * step - 0.5
                        found[count, AT_Y] = (at.imag - BORDER + 2 * top + 0.5) * step - 0.5
                        found[count, TURN_RE], found[count, TURN_IM] = (
                            turn.real * step,
                            turn.imag * step,
                        )
                        count += 1
    return count
