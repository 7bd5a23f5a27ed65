"""Choosing the points of a template that each stage of the search looks at."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.jit.simd import padded
from fastrec.mixture.gradients import labels
from fastrec.mixture.gradients.layers import Layer, check_layer, polish_layer
from fastrec.mixture.gradients.sheets import Sheets, sheets_of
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
)

MAX_REACH = 500  # steps from the anchor to a voter
CELLS_ACROSS = 19  # the voting grid is as coarse as leaves about this many cells on the object
SOLID_CELLS_ACROSS = 11
_FLOOR = 0.004 * WHITE  # gradients below this are taken for noise


class Features(NamedTuple):
    """Positions are in taught pixels from the anchor, which is the centroid of the object."""

    side: Side | None
    step: int  # of the plane whose gradients are labelled; a voting cell is twice as wide
    origin: Pose  # of the object, relative to the anchor
    voters: np.ndarray
    votes: float  # the share of the most possible votes that the template itself gets
    edge_points: np.ndarray
    check: Layer  # for the score
    polish: Layer  # for the final pose


def features_of(template: Template, side: Side | None) -> Features:
    """The points to search for. A `side` never matches exactly, so it needs less detail."""
    step = _label_step(template, SOLID_CELLS_ACROSS if side else CELLS_ACROSS)
    sheets = sheets_of(template, 2 * step)
    gradients = labels.gradients_of(sheets.grey.plane(step))
    voters, votes = _voters(sheets, step, gradients)
    check_step = nearest_step((0.76 if side else 0.51) * step)
    check = check_layer(sheets, check_step)
    polish = check if side else polish_layer(sheets, check_step)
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


def _voters(sheets: Sheets, step: int, gradients: np.ndarray) -> tuple[np.ndarray, float]:
    ground = sheets.ground.values(2 * step)
    height, width = ground.shape
    cells = np.empty((4, height, padded(width)), np.float32)
    rows = np.empty((5, gradients.shape[2] + SLACK), np.float32)
    labels.pool_orientations(gradients, 2 * _FLOOR, rows, cells)
    doubled, plain = (cells[n, :, :width] + 1j * cells[n + 1, :, :width] for n in (0, 2))
    axis = np.exp(0.5j * np.angle(doubled))
    along = (plain * axis.conj()).real
    mixed = (1 - labels.SIGNED_SHARE) * np.abs(doubled) + labels.SIGNED_SHARE * np.abs(along)
    signed = (ground < 0.15) & (np.abs(along) > 0.45)
    response = np.where(signed, mixed, np.abs(doubled))
    strength = gradients[labels.STRENGTH, labels.BORDER :, labels.BORDER :][
        : 2 * height, : 2 * width
    ]
    strength = strength.reshape(height, 2, width, 2).mean(axis=(1, 3))
    priority = (
        response * np.where(signed, 1.2, 1) * strength**0.25 * sheets.above_noise(step, strength)
    )
    priority *= sheets.covered(2 * step, 0.25) * sheets.usable(2 * step, 0.3)
    rows, columns = picked = _spread_out(priority, 3, N_VOTERS)
    at = sheets.positions(2 * step, columns, rows)
    direction = np.angle(np.where(along < 0, -axis, axis)[picked]) / (2 * np.pi)
    return np.array([at.real, at.imag, direction, signed[picked]], np.float32), float(
        response[picked].mean()
    )


def _edge_points(sheets: Sheets, step: int, gradients: np.ndarray) -> np.ndarray:
    edges = labels.edges_of(gradients, _FLOOR)
    ground = sheets.ground.values(step)
    inner = tuple(slice(labels.BORDER, labels.BORDER + side) for side in ground.shape)
    parts = edges.view(np.int8).reshape(*edges.shape, 4)[inner].astype(float)
    normal = np.exp(1j * np.arctan2(parts[..., 1], parts[..., 0]))
    offset = ((parts[..., 2] + 1j * parts[..., 3]) * normal.conj()).real / labels.OFFSET_UNIT
    strength = gradients[labels.STRENGTH][inner]
    priority = (
        strength**0.3 * (np.abs(offset) < 0.66) * sheets.covered(step, 0.1) * sheets.usable(step, 1)
    )
    rows, columns = picked = _spread_out(
        priority * sheets.above_noise(step, strength), 3, N_EDGE_POINTS
    )
    at = sheets.positions(step, columns, rows) + step * (offset * normal)[picked]
    signed = ndimage.maximum_filter(ground, 3)[picked] < 0.4
    return np.array(
        [at.real, at.imag, normal[picked].real, normal[picked].imag, signed], np.float32
    )
