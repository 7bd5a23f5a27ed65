"""Choosing the points of a template that each stage of the search looks at."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.images import frozen
from fastrec.jit.simd import LANES, padded
from fastrec.mixture.gradients import alignment, labels
from fastrec.mixture.gradients.snapping import N_EDGE_POINTS
from fastrec.mixture.gradients.template import Template
from fastrec.mixture.gradients.voting import N_VOTERS
from fastrec.mixture.poses import Pose, Side
from fastrec.mixture.pyramid import (
    SLACK,
    STEPS,
    WHITE,
    Pyramid,
    nearest_step,
    noise_level,
)

_LATTICE_SHARE = 0.3
CHECK_POINTS = 1024
MAX_REACH = 500  # steps from the anchor to a voter
CELLS_ACROSS = 19  # the voting grid is as coarse as leaves about this many cells on the object
SOLID_CELLS_ACROSS = 11
_FLOOR = 0.004 * WHITE  # gradients below this are taken for noise


class Layer(NamedTuple):
    """Points for `alignment.align`, which describes both arrays."""

    points: np.ndarray
    frame: np.ndarray
    weights: np.ndarray  # of the patches in the score


class Features(NamedTuple):
    """Positions are in taught pixels from `anchor`, along the template's axes."""

    side: Side | None
    step: int  # of the plane whose gradients are labelled; a voting cell is twice as wide
    origin: Pose  # of the object, relative to the anchor
    voters: np.ndarray
    votes: float  # the share of the most possible votes that the template itself gets
    edge_points: np.ndarray
    check: Layer  # for the score
    polish: Layer  # for the final pose


class _Sheets(NamedTuple):
    """Aligned images of one template."""

    grey: Pyramid
    ground: Pyramid  # the share of a pixel that shows the ground
    trust: Pyramid
    noise: float
    anchor: complex
    real: tuple[int, int, int, int]  # left, top, right and bottom of the photographed pixels

    def positions(self, step: int, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (columns + 0.5 + 1j * (rows + 0.5)) * step - (0.5 + 0.5j) - self.anchor

    def above_noise(self, step: int, strength: np.ndarray) -> np.ndarray:
        """The gradients of a plane that another photograph would show too."""
        return strength > min(1.2 * self.noise * WHITE / step + 30, strength.max() / 4)

    def usable(self, step: int, inset: float) -> np.ndarray:
        """The trust in each pixel, or zero within `inset` pixels of the photograph's border."""
        trust, (left, top, right, bottom) = self.trust.values(step), self.real
        y, x = ((np.arange(side) + 0.5) * step for side in trust.shape)
        inset *= step
        rows, columns = (
            (y > top + inset) & (y < bottom - inset),
            (x > left + inset) & (x < right - inset),
        )
        return trust * np.outer(rows, columns)


def features_of(template: Template, side: Side | None) -> Features:
    """The points to search for. A `side` never matches exactly, so it needs less detail."""
    step = _label_step(template, SOLID_CELLS_ACROSS if side else CELLS_ACROSS)
    sheets = _sheets(template, 2 * step)
    gradients = labels.gradients_of(sheets.grey.plane(step))
    voters, votes = _voters(sheets, step, gradients)
    check_step = nearest_step((0.76 if side else 0.51) * step)
    check = polish = _layer(sheets, check_step, CHECK_POINTS, spread=True)
    if not side:
        polish = _layer(
            sheets, _sharpest_step(sheets, check_step), alignment.MAX_POINTS, spread=False
        )
    origin = complex(*template.pose[:2]) + complex(*sheets.real[:2]) - sheets.anchor
    return Features(
        side,
        step,
        Pose(origin.real, origin.imag, template.pose.angle),
        voters,
        votes,
        _edge_points(sheets, step, gradients),
        check,
        polish,
    )


def _label_step(template: Template, cells_across: float) -> int:
    rows, columns = np.nonzero(template.mask)
    minor, major = np.linalg.eigvalsh(np.cov(rows, columns)) + 1 / 12
    size = np.sqrt(12 * np.sqrt(major * max(minor, major / 16)))  # the side of a like square
    index = STEPS.index(nearest_step(size / cells_across / 2))
    pyramid = Pyramid(template.grey, (0, 1))
    while index and np.ptp(pyramid.values(STEPS[index])) < 0.15:  # fine texture has blurred away
        index -= 1
    return max(STEPS[index], nearest_step(2 * max(template.mask.shape) / MAX_REACH))


def _sheets(template: Template, cell: int) -> _Sheets:
    grey, mask, trust = template.grey, template.mask, template.trust()
    blur = _outline_blur(grey, mask, cell / 4)
    ground = ndimage.gaussian_filter((~mask).astype(np.float32), blur, mode="nearest", truncate=3)
    # The padding keeps the grid of every plane where it lies in the taught image.
    left, top = (cell + corner % cell for corner in template.corner)
    height, width = grey.shape
    padding = (top, cell + -(top + height) % cell), (left, cell + -(left + width) % cell)
    planes = [Pyramid(np.pad(each, padding, "edge"), (0, 1)) for each in (grey, ground, trust)]
    rows, columns = np.nonzero(mask)
    anchor = complex(columns.mean() + left, rows.mean() + top)
    return _Sheets(
        planes[0],
        planes[1],
        planes[2],
        noise_level(frozen(template.grey)),
        anchor,
        (left, top, left + width, top + height),
    )


def _outline_blur(grey: np.ndarray, mask: np.ndarray, most: float) -> float:
    """The width of the outline's edge, from its slope where it is half way up."""
    rim = ndimage.maximum_filter(mask, 3) & ~ndimage.minimum_filter(mask, 3)
    if most < 2 or not rim.any():
        return 0.7
    height = np.abs(grey[rim] - np.median(grey[~mask])).sum()
    width = 0.8 * height / (np.hypot(*_slopes(grey))[rim].sum() + 1e-6)
    return float(np.clip(width - 0.2, 0.7, most))


def _covered(ground: np.ndarray, share: float) -> np.ndarray:
    """The pixels that the object covers by `share` of the most, which is little for a wire."""
    return 1 - ground > share * (1 - ground.min())


def _spread_out(priority: np.ndarray, block: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of `count` good pixels, each discounted by its rivals in its block."""
    rows, columns = np.nonzero(priority > 0)
    if not len(rows):
        raise ValueError("it has no contrast where its mask marks the object")
    values, blocks = priority[rows, columns], rows // block * priority.shape[1] + columns // block
    order = np.lexsort((-values, blocks))
    rank = np.arange(len(order)) - np.searchsorted(blocks[order], blocks[order])
    chosen = np.resize(order[np.argsort(-values[order] / (1 + 0.7 * rank), kind="stable")], count)
    return rows[chosen], columns[chosen]


def _voters(sheets: _Sheets, step: int, gradients: np.ndarray) -> tuple[np.ndarray, float]:
    ground = sheets.ground.values(2 * step)
    height, width = ground.shape
    cells = np.empty((4, height, padded(width)), np.float32)
    rows = np.empty((5, gradients.shape[2] + SLACK), np.float32)
    labels.pool_orientations(gradients, 2 * _FLOOR, rows, cells)
    doubled, plain = (cells[n, :, :width] + 1j * cells[n + 1, :, :width] for n in (0, 2))
    axis = np.exp(0.5j * np.angle(doubled))
    along = (plain * axis.conj()).real
    mixed = 0.4 * np.abs(doubled) + 0.6 * np.abs(along)
    signed = (ground < 0.15) & (np.abs(along) > 0.45)
    response = np.where(signed, mixed, np.abs(doubled))
    strength = gradients[labels.STRENGTH, labels.BORDER :, labels.BORDER :][
        : 2 * height, : 2 * width
    ]
    strength = strength.reshape(height, 2, width, 2).mean(axis=(1, 3))
    priority = (
        response * np.where(signed, 1.2, 1) * strength**0.25 * sheets.above_noise(step, strength)
    )
    priority *= _covered(ground, 0.25) * sheets.usable(2 * step, 0.3)
    rows, columns = picked = _spread_out(priority, 3, N_VOTERS)
    at = sheets.positions(2 * step, columns, rows)
    direction = np.angle(np.where(along < 0, -axis, axis)[picked]) / (2 * np.pi)
    return np.array([at.real, at.imag, direction, signed[picked]], np.float32), float(
        response[picked].mean()
    )


def _edge_points(sheets: _Sheets, step: int, gradients: np.ndarray) -> np.ndarray:
    edges = np.empty(gradients.shape[1:], np.int32)
    labels.find_edges(gradients, _FLOOR, edges)
    ground = sheets.ground.values(step)
    inner = tuple(slice(labels.BORDER, labels.BORDER + side) for side in ground.shape)
    parts = edges.view(np.int8).reshape(*edges.shape, 4)[inner].astype(float)
    normal = np.exp(1j * np.arctan2(parts[..., 1], parts[..., 0]))
    offset = ((parts[..., 2] + 1j * parts[..., 3]) * normal.conj()).real / labels.OFFSET_UNIT
    strength = gradients[labels.STRENGTH][inner]
    priority = (
        strength**0.3 * (np.abs(offset) < 0.66) * _covered(ground, 0.1) * sheets.usable(step, 1)
    )
    rows, columns = picked = _spread_out(
        priority * sheets.above_noise(step, strength), 3, N_EDGE_POINTS
    )
    at = sheets.positions(step, columns, rows) + step * (offset * normal)[picked]
    signed = ndimage.maximum_filter(ground, 3)[picked] < 0.4
    return np.array(
        [at.real, at.imag, normal[picked].real, normal[picked].imag, signed], np.float32
    )


def _slopes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    wide = np.pad(image, 1, "edge")
    across, down = wide[:, 2:] - wide[:, :-2], wide[2:] - wide[:-2]
    gx = (across[:-2] + across[2:]) * (1 / 16) + across[1:-1] * (6 / 16)
    gy = (down[:, :-2] + down[:, 2:]) * (1 / 16) + down[:, 1:-1] * (6 / 16)
    return gx, gy


def _sharpest_step(sheets: _Sheets, coarsest: int) -> int:
    """The coarsest plane whose best points tell about as much of the pose as any plane's."""
    steps = [step for step in STEPS[::-1] if coarsest % step == 0]
    information = []
    for step in steps:
        energy = np.square(np.hypot(*_slopes(sheets.grey.values(step)))) * sheets.usable(step, 2)
        information.append(np.sort(energy, axis=None)[-alignment.MAX_POINTS :].sum())
    return steps[int(np.argmax(np.array(information) >= 0.8 * max(information)))]


def _layer(sheets: _Sheets, step: int, capacity: int, spread: bool) -> Layer:
    grey, ground = sheets.grey.values(step), sheets.ground.values(step)
    (gx, gy), (ground_x, ground_y) = _slopes(grey), _slopes(ground)
    trust = sheets.usable(step, 1.4 if step == 1 else 1.9) * _covered(ground, 0.2)
    priority = np.hypot(gx, gy) + 0.002
    if spread:  # faint parts get their share too, since the strong ones may be hidden
        around = ndimage.uniform_filter(priority, 7)
        priority = ndimage.uniform_filter(priority, 2) / np.sqrt(around + 0.01)
    rows, columns = np.nonzero(trust > 0)
    if len(rows) < LANES:
        raise ValueError("its object is too small")
    if spread:  # and a sparse lattice checks the grey of the plain parts
        pitch = max(round(np.sqrt(len(rows) / (_LATTICE_SHARE * capacity))), 2)
        priority[::pitch, ::pitch] += 1e3 * (ground[::pitch, ::pitch] < 0.02)
    else:
        arm = np.abs(sheets.positions(step, columns, rows))
        priority[rows, columns] *= np.sqrt(arm / arm.mean() + 0.5)
    best = np.argsort(-(priority * trust)[rows, columns], kind="stable")[:capacity]
    n_patches = min(alignment.N_PATCHES, 2 ** int(np.log2(len(best) // LANES)))
    size = padded(-(-len(best) // n_patches))
    chosen = np.resize(best, n_patches * size)
    order = _in_patches(columns[chosen], rows[chosen], n_patches)
    rows, columns = picked = rows[chosen[order]], columns[chosen[order]]

    outward = ground_x[picked] + 1j * ground_y[picked]
    share = np.where((ground[picked] > 0.02) & (np.abs(outward) > 0.02), ground[picked], 0)
    probe = columns + 1j * rows + alignment.PROBE * np.exp(1j * np.angle(outward))
    values = [
        grey[picked],
        gx[picked],
        gy[picked],
        ndimage.laplace(grey)[picked] / 2,
        share,
        outward.real * (share > 0),
        outward.imag * (share > 0),
        ndimage.map_coordinates(grey, [probe.imag, probe.real], order=1, mode="nearest"),
        trust[picked] * (order < len(best)),  # repeats only fill the patches
    ]
    points = np.zeros((11, capacity), np.int16)
    points[:, : len(rows)] = np.vstack([columns, rows, np.round(np.array(values) * alignment.UNIT)])
    zero = sheets.positions(step, np.array(0), np.array(0))
    at = sheets.positions(step, columns, rows)
    radius = np.abs(at).max()
    slopes = (gx[picked] + 1j * gy[picked]) * np.sqrt(values[-1])
    centres = at.reshape(n_patches, size).mean(axis=1)
    gaps = np.sort(np.abs(centres - centres[:, None]), axis=1)
    spacing = np.median(gaps[:, 1]) if n_patches > 1 else radius
    grain = (0.5 * sheets.noise / step**1.5) ** 2 / (np.mean(np.abs(slopes) ** 2) + 1e-12)
    frame = [step, zero.real, zero.imag, radius, len(rows), size, spacing, grain]
    return Layer(points, np.array(frame), _patch_weights(at, slopes, n_patches, grain))


def _patch_weights(at: np.ndarray, slopes: np.ndarray, n_patches: int, grain: float) -> np.ndarray:
    """A patch counts by its leverage on the pose: a corner for more than more of a long edge."""
    energy = (np.abs(slopes) ** 2).reshape(n_patches, -1).mean(axis=1)
    turning = (slopes.conj() * at).imag / np.sqrt(np.mean(np.abs(at) ** 2))
    rows = np.stack([slopes.real, slopes.imag, turning], axis=1).reshape(n_patches, -1, 3)
    parts = rows.mT @ rows / (energy[:, None, None] + 0.002 * energy.mean() + 1e-12)
    parts *= (energy**2 / (energy**2 + (6 * grain * energy.mean()) ** 2 + 1e-20))[:, None, None]
    whole = parts.sum(axis=0)
    inverse = np.linalg.inv(whole + (0.02 * whole.trace() + 1e-12) * np.eye(3))
    leverage = np.einsum("ij,pji->p", inverse, parts) + 1e-12
    return np.pad(leverage / leverage.sum(), (0, alignment.N_PATCHES - n_patches)).astype(
        np.float32
    )


def _in_patches(x: np.ndarray, y: np.ndarray, n_patches: int) -> np.ndarray:
    """An order in which the points form compact, equal patches: halve each along its long side."""
    order = np.arange(len(x))[None]
    while len(order) < n_patches:
        wide = x[order].var(axis=1, keepdims=True) > y[order].var(axis=1, keepdims=True)
        keys = np.where(wide, x[order] * 65536 + y[order], y[order] * 65536 + x[order])
        order = np.take_along_axis(order, keys.argsort(kind="stable"), 1).reshape(
            2 * len(order), -1
        )
    return order.ravel()
