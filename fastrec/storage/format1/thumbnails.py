"""Undoing what format 1 did to a recognizer's thumbnail, by fitting it to the view's cells.

The thumbnail showed `_REACH` radii round the object's centre, as far as the image went. One grid of
cells spanned `_GRID_REACH` radii, and another the whole frame. Their last channel was their grey
less the lowest; a backdrop or a masked ground was blank.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

_SIDE = 64
_REACH, _GRID_REACH = 2.2, 32 / 17
_UNCLIPPED = _SIDE * _GRID_REACH / _REACH / 16  # thumbnail pixels from one cell to the next
_CELL_BLUR = 0.56  # the width of a cell's Gaussian, in cells
_OFFSETS = np.arange(16) - 7.5
_TRIED = np.arange(-2, 3)
_ROUNDS = 0.3, 0.15, 0.1, 0.05, 0.02  # the spacing of the pitches tried, as a share
_CLOSE, _EXACT = 0.98, 0.995  # correlations that leave no room for a mask: frame's, object's
_EVERY_CELL = np.ones((16, 16), bool)
_BLANK_GREY, _BLANK_ENERGY = 4, 12  # in the cells' bytes
_BENEFIT = 0.15  # of the doubt, in correlation, for a grid that was not fitted to a few cells


class StoredView(NamedTuple):
    """Format 1's record of one view."""

    thumbnail: np.ndarray
    object_cells: np.ndarray
    frame_cells: np.ndarray


class Axis(NamedTuple):
    """Where the cells lie along one axis of the thumbnail: one value each, or several to try."""

    centre: np.ndarray
    pitch: np.ndarray

    def pooling(self, on_ground: bool) -> np.ndarray:
        """(n, 16, 64) weights from pixels to cells. Beyond the image lies ground, or its border."""
        at, width = self.centre[:, None] + self.pitch[:, None] * _OFFSETS, _CELL_BLUR * self.pitch
        at = at if on_ground else at.clip(0, _SIDE - 1)
        weights = np.exp(-(((np.arange(_SIDE) - at[..., None]) / width[:, None, None]) ** 2) / 2)
        whole = width[:, None, None] * np.sqrt(2 * np.pi)
        return weights / (whole if on_ground else weights.sum(axis=2, keepdims=True))


Grid = tuple[Axis, Axis]  # down and across
_CENTRED = (Axis(np.array([(_SIDE - 1) / 2]), np.array([_UNCLIPPED])),) * 2
_WHOLE = (_CENTRED[0]._replace(pitch=np.array([_SIDE / 16])),) * 2


def restored(view: StoredView) -> tuple[np.ndarray, np.ndarray | None]:
    """An image in true proportions, and its mask if it had one."""
    thumbnail, grey = view.thumbnail.astype(float), view.object_cells[-1].astype(float)
    blank = (grey < _BLANK_GREY) & (view.object_cells[:-1].max(axis=0) < _BLANK_ENERGY)
    grid, correlation = _unmasked_grid(thumbnail, grey)
    frame, cover = view.frame_cells[-1].astype(float), None
    shows_frame = (
        _correlations(thumbnail, frame, _EVERY_CELL, _WHOLE, on_ground=False).item() > _CLOSE
    )
    inner = ~ndimage.binary_dilation(blank, iterations=2)
    if correlation < _EXACT and not shows_frame and blank.mean() > 0.1 and inner.any():
        masked = _masked_grid(thumbnail, grey, frame, inner)
        cover = _cover(thumbnail, grey, inner, masked)
        grid = grid if cover is None else masked
    # Twice the size, so that sampling it again blurs no further.
    down, across = (axis.pitch.item() for axis in grid)
    size = round(2 * _SIDE * max(down / across, 1)), round(2 * _SIDE * max(across / down, 1))
    pixels = _resized(thumbnail, size).round().clip(0, 255).astype(np.uint8)
    mask = None if cover is None else _resized(cover, size) > 0.5
    return pixels, mask if mask is not None and 0 < mask.mean() < 1 else None


def _unmasked_grid(thumbnail: np.ndarray, grey: np.ndarray) -> tuple[Grid, float]:
    """The best fit, with a backdrop beyond the image or without, and its correlation."""
    corners, fits = np.median(thumbnail[[0, 0, -1, -1], [0, -1, 0, -1]]), []
    for ground in corners, None, thumbnail.min(), thumbnail.max():
        fits.append(_fitted(thumbnail - (ground or 0), grey, _EVERY_CELL, ground is not None))
        if fits[-1][1] > _EXACT:
            break
    return max(fits, key=lambda fit: fit[1])


def _masked_grid(
    thumbnail: np.ndarray, grey: np.ndarray, frame: np.ndarray, inner: np.ndarray
) -> Grid:
    """The grid of an unclipped thumbnail or of a whole frame, unless the inner cells object."""
    fits = [_fitted(thumbnail, grey, inner, on_ground=False)]
    for grid in (
        _CENTRED,
        _fitted(_resized(frame, (_SIDE, _SIDE)), grey, _EVERY_CELL, on_ground=True)[0],
    ):
        fits.append(
            (grid, _correlations(thumbnail, grey, inner, grid, on_ground=False).item() + _BENEFIT)
        )
    return max(fits, key=lambda fit: fit[1])[0]


def _resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    floats = Image.fromarray(image.astype(np.float32))
    return np.asarray(floats.resize(size, Image.Resampling.LANCZOS))


def _correlations(
    image: np.ndarray, grey: np.ndarray, used: np.ndarray, grids: Grid, on_ground: bool
) -> np.ndarray:
    """Of the `used` cells with the image, of either sign, for each pair of axes."""
    down, across = (axis.pooling(on_ground) for axis in grids)
    seen = ((down @ image)[:, None] @ across.mT)[..., used]
    seen, wanted = seen - seen.mean(axis=2, keepdims=True), grey[used] - grey[used].mean()
    return np.abs(seen @ wanted) / np.sqrt(np.vecdot(seen, seen) * (wanted @ wanted) + 1e-9)


def _fitted(
    image: np.ndarray, grey: np.ndarray, used: np.ndarray, on_ground: bool
) -> tuple[Grid, float]:
    """The grid that correlates best, by ever finer searches, and its correlation."""
    grid, best = _CENTRED, 0.0
    for spacing in _ROUNDS:
        down, across = (
            Axis(
                np.repeat(axis.centre + _SIDE / 5 * spacing * _TRIED, len(_TRIED)),
                np.tile(axis.pitch * np.exp(spacing * _TRIED), len(_TRIED)).clip(0.97 * _UNCLIPPED),
            )
            for axis in grid
        )
        found = _correlations(image, grey, used, (down, across), on_ground)
        best, (i, j) = float(found.max()), divmod(int(found.argmax()), len(found))
        grid = Axis(down.centre[[i]], down.pitch[[i]]), Axis(across.centre[[j]], across.pitch[[j]])
    return grid, best


def _cover(
    thumbnail: np.ndarray, grey: np.ndarray, inner: np.ndarray, grid: Grid
) -> np.ndarray | None:
    """How much of each pixel the mask held: the cells' grey, over what it would be unmasked."""
    down, across = (axis.pooling(on_ground=False)[0] for axis in grid)
    seen = down @ thumbnail @ across.T
    line = np.linalg.lstsq(np.vander(seen[inner], 2), grey[inner])[0]
    if line[0] <= 0:  # a masked object was never darker than its ground
        return None
    nearest = ndimage.distance_transform_edt(~inner, return_distances=False, return_indices=True)
    unmasked = np.maximum(np.polyval(line, seen), grey[tuple(nearest)] / 2)
    cover = np.where(inner, 1, (grey / (unmasked + 1)).clip(0, 1))
    y, x = ((np.arange(_SIDE) - axis.centre) / axis.pitch - _OFFSETS[0] for axis in grid)
    return ndimage.map_coordinates(cover, np.meshgrid(y, x, indexing="ij"), order=1)
