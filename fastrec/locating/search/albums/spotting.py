"""Which snapshots, at which poses, suit the places that have an object's colours.

On a coarse grid a likeness is nearly a weighted sum, so all are tried by one matrix product.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.imaging.impressions import softened
from fastrec.jit import kernel, simd
from fastrec.locating import tuning
from fastrec.locating.search.albums.likeness import ANGLE, GUESS, SCALE, Maps, X, Y

CELL, _SIDE = 4, 16  # pixels of the plane in a cell, and cells along a stencil
_TILE, _AT_ONCE = 64, 5  # stencils and places that are multiplied together
_NEAR = np.indices((_AT_ONCE, _AT_ONCE)).reshape(2, -1).T - _AT_ONCE // 2  # cells round a spot


class Stencils(NamedTuple):
    """Snapshots at poses, as `GUESS`es at the origin and as (tiles, 3 cells, `_TILE`) weights."""

    guesses: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, snapshots: np.ndarray, angles: np.ndarray, scales: np.ndarray) -> Stencils:
        """Each snapshot at its own row of `angles`, in radians, and at every scale."""
        guesses = np.zeros((*angles.shape, len(scales)), GUESS)
        guesses["snapshot"] = np.arange(len(snapshots))[:, None, None]
        guesses["pose"][..., ANGLE], guesses["pose"][..., SCALE] = angles[..., None], scales
        weights = np.zeros((-(-guesses.size // _TILE), 3 * _SIDE**2, _TILE), np.float32)
        _draw(snapshots, guesses.ravel(), weights)
        return cls(guesses.ravel(), weights)


@kernel
def _draw(snapshots: np.ndarray, guesses: np.ndarray, weights: np.ndarray) -> None:
    for number in range(len(guesses)):
        own, pose = snapshots[guesses[number].snapshot], guesses[number].pose
        turn = complex(math.cos(pose[ANGLE]), -math.sin(pose[ANGLE]))
        stencil = weights[number // _TILE]
        colour = edges = area = 1e-6
        for n in range(own.n_points):
            colour += own.around[n] * float(own.share[n]) ** 2 / 127
            edges += own.near[n] * (float(own.doubled_x[n]) ** 2 + float(own.doubled_y[n]) ** 2)
            area += own.near[n]
        for n in range(own.n_points):
            at = complex(own.column[n], own.row[n]) * turn * (own.pitch * pose[SCALE] / CELL)
            x, y = math.floor(at.real + _SIDE / 2 + 0.5), math.floor(at.imag + _SIDE / 2 + 0.5)
            if 0 <= x < _SIDE and 0 <= y < _SIDE:
                edge = complex(own.doubled_x[n], own.doubled_y[n]) * turn * turn * own.near[n]
                edge *= 1 / (tuning.USUAL_DOUBLED * math.sqrt(edges * area))
                cell, lane = y * _SIDE + x, number % _TILE
                surplus = own.share[n] - 127 * tuning.STRAY_COLOUR
                stencil[cell, lane] += own.around[n] * surplus / colour
                stencil[_SIDE**2 + cell, lane] += edge.real
                stencil[2 * _SIDE**2 + cell, lane] += edge.imag


def spotted(maps: Maps, stencils: Stencils, size: float, barred: int = -1) -> np.ndarray:
    """(spots, few) guesses, each of another snapshot, for an object `size` pixels across."""
    edges = [(_pooled(each) - 128) / 127 for each in (maps.doubled_x, maps.doubled_y)]
    cells = np.stack([_pooled(maps.shares) / 255, *edges])
    places = (_spots(cells[0], size / CELL)[:, None] + _NEAR).clip(0, np.array(cells.shape[1:]) - 1)
    sums = np.empty((len(places), len(stencils.weights) * _TILE), np.float32)
    nearest = np.empty(sums.shape, np.int32)
    _best_sums(_windows(cells, places), stencils.weights, sums, nearest)

    n_snapshots = stencils.guesses["snapshot"][-1] + 1
    n_poses, spots = len(stencils.guesses) // n_snapshots, np.arange(len(places))[:, None]
    by_snapshot = sums[:, : len(stencils.guesses)].reshape(len(places), n_snapshots, n_poses)
    by_snapshot[:, barred : barred + 1] = -np.inf
    count = min(tuning.SNAPSHOTS_A_SPOT, n_snapshots - 1)
    few = np.argsort(-by_snapshot.max(axis=2), axis=1, kind="stable")[:, :count]
    chosen = few * n_poses + by_snapshot.argmax(axis=2)[spots, few]
    guesses = stencils.guesses[chosen]
    at = (places[spots, nearest[spots, chosen]] + 0.5) * CELL - 0.5
    guesses["pose"][..., X], guesses["pose"][..., Y] = at[..., 1], at[..., 0]
    return guesses


def _pooled(data: np.ndarray) -> np.ndarray:
    """The mean of each cell."""
    whole = np.pad(data, [(0, -side % CELL) for side in data.shape], "edge").astype(np.float32)
    rows = sum(whole[n::CELL] for n in range(CELL))
    return np.asarray(sum(np.asarray(rows)[:, n::CELL] for n in range(CELL))) / CELL**2


def _windows(cells: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The cells under a stencil at each place, as one row."""
    padded = np.pad(cells, ((0, 0), (_SIDE // 2,) * 2, (_SIDE // 2,) * 2))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, _SIDE, _SIDE))[0]
    return windows[places[..., 0], places[..., 1]].reshape(*places.shape[:2], 3 * _SIDE**2)


def _spots(shares: np.ndarray, size: float) -> np.ndarray:
    """The (row, column) of blobs of the object's colours: the clear ones, and some more."""
    blobs = softened(shares, size / 4) - tuning.SURROUND * softened(shares, size / 1.5)
    is_top = (blobs == ndimage.maximum_filter(blobs, 3)) & (blobs > tuning.FAINT_BLOB)
    heights, quota = blobs[is_top], math.ceil(tuning.SPOTS_A_SIZE * blobs.size / size**2)
    count = max(quota, int(np.count_nonzero(heights > tuning.CLEAR_BLOB)))
    return np.argwhere(is_top)[np.argsort(-heights, kind="stable")[:count]]


@kernel
def _best_sums(
    windows: np.ndarray, weights: np.ndarray, sums: np.ndarray, nearest: np.ndarray
) -> None:
    """For each spot and stencil: the greatest sum over the spot's windows, and which gives it."""
    for tile in range(len(weights)):
        for spot in range(len(windows)):
            best, which = simd.full(-np.inf, np.float32, _TILE), simd.full(0, np.int32, _TILE)
            for first in range(0, windows.shape[1], _AT_ONCE):
                own, a = windows[spot, first:], simd.full(0, np.float32, _TILE)
                b = c = d = e = a
                for n in range(weights.shape[1]):
                    row = simd.load(weights[tile], n * _TILE, _TILE)
                    a, b = simd.fma(row, own[0, n], a), simd.fma(row, own[1, n], b)
                    c, d = simd.fma(row, own[2, n], c), simd.fma(row, own[3, n], d)
                    e = simd.fma(row, own[4, n], e)
                for n, total in enumerate((a, b, c, d, e)):
                    which = simd.where(total > best, first + n, which)
                    best = simd.maximum(total, best)
            simd.store(sums[spot], tile * _TILE, best)
            simd.store(nearest[spot], tile * _TILE, which)
