"""Choosing the points of a template that vote, and those that snap to edges."""

import numpy as np
from scipy import ndimage

from fastrec.errors import BadImage
from fastrec.imaging.gradients import Gradients, inside_border
from fastrec.imaging.pyramid import STEPS, Pyramid, nearest_step
from fastrec.locating import tuning
from fastrec.locating.appearance import EDGE_POINTS, MAX_REACH, N_EDGE_POINTS, N_VOTERS, VOTERS
from fastrec.locating.search.propose import orientations
from fastrec.locating.teaching.sheets import UNIT_RANGE, Sheets
from fastrec.locating.teaching.template import Template


def size_of(template: Template) -> float:
    """The side of a square that is like the object."""
    rows, columns = np.nonzero(template.mask)
    minor, major = np.linalg.eigvalsh(np.cov(rows, columns)) + 1 / 12
    minor = max(minor, major / tuning.MOST_ELONGATION**2)
    return float(np.sqrt(12 * np.sqrt(major * minor)))  # a square of side s has variance s^2 / 12


def voting_step(template: Template, wanted: float) -> int:
    """The plane that is nearest to a wanted step, and still shows the object."""
    index = STEPS.index(nearest_step(wanted))
    pyramid = Pyramid(template.grey, UNIT_RANGE)
    while index and np.ptp(pyramid.values(STEPS[index])) < tuning.MIN_PLANE_CONTRAST:
        index -= 1
    return max(STEPS[index], nearest_step(2 * max(template.mask.shape) / MAX_REACH))


def voters_of(sheets: Sheets, step: int, gradients: Gradients) -> tuple[np.ndarray, float]:
    """The cells with the clearest orientations, and the mean response that they give themselves."""
    cell, ground = 2 * step, sheets.ground.values(2 * step)
    height, width = ground.shape
    cells = orientations.Cells.empty(gradients, width)
    orientations.pool_orientations(gradients, 2 * tuning.TAUGHT_FLOOR, cells)
    doubled = (cells.doubled_x + 1j * cells.doubled_y)[:, :width]
    axis = np.exp(0.5j * np.angle(doubled))
    along = ((cells.plain_x + 1j * cells.plain_y)[:, :width] * axis.conj()).real
    signed = (ground < tuning.VOTER_GROUND) & (np.abs(along) > tuning.VOTER_ONE_WAY)
    mixed = (1 - tuning.SIGNED_SHARE) * np.abs(doubled) + tuning.SIGNED_SHARE * np.abs(along)
    response = np.where(signed, mixed, np.abs(doubled))
    strength = inside_border(gradients.strength, (2 * height, 2 * width))
    strength = strength.reshape(height, 2, width, 2).mean(axis=(1, 3))
    priority = response * np.where(signed, tuning.SIGNED_BONUS, 1) * strength**tuning.VOTER_STRENGTH
    priority *= sheets.above_noise(step, strength) * sheets.covered(cell, tuning.VOTER_COVER)
    priority *= sheets.usable(cell, tuning.VOTER_INSET)
    rows, columns = picked = _varied(priority, axis, N_VOTERS)
    at = sheets.positions(cell, columns, rows)
    direction = np.angle(np.where(along < 0, -axis, axis)[picked]) / (2 * np.pi)
    voters = np.array([(at.real, at.imag, direction, signed[picked])], VOTERS)
    return voters, float(response[picked].mean())


def edge_points_of(sheets: Sheets, step: int, gradients: Gradients) -> np.ndarray:
    """Points on the crests of the clearest edges."""
    ground = sheets.ground.values(step)
    edges = orientations.edges_of(gradients, tuning.TAUGHT_FLOOR).view(orientations.EDGE)
    edges, strength = (inside_border(each, ground.shape) for each in (edges, gradients.strength))
    normal = np.exp(1j * np.angle(edges["normal_x"] + 1j * edges["normal_y"].astype(float)))
    offset = edges["offset_x"] * normal.real + edges["offset_y"] * normal.imag
    offset /= orientations.OFFSET_UNIT
    priority = strength**tuning.EDGE_STRENGTH * (np.abs(offset) < tuning.ON_EDGE)
    priority *= sheets.above_noise(step, strength) * sheets.covered(step, tuning.EDGE_COVER)
    priority *= sheets.usable(step, tuning.EDGE_INSET)
    rows, columns = picked = _varied(priority, normal, N_EDGE_POINTS)
    at = sheets.positions(step, columns, rows) + step * (offset * normal)[picked]
    normal = normal[picked]
    signed = ndimage.maximum_filter(ground, 3)[picked] < tuning.EDGE_GROUND
    return np.array([(at.real, at.imag, normal.real, normal.imag, signed)], EDGE_POINTS)


def _varied(priority: np.ndarray, normals: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`_spread_out`, in favour of rare orientations, since parallel lines fit on any others.

    An orientation's share is the mean of cos^4 t = (3 + 4 cos 2t + cos 4t) / 8 over a first choice.
    """
    first, doubled = _spread_out(priority, count), normals**2
    cos_2t, cos_4t = ((each * each[first].mean().conj()).real for each in (doubled, doubled**2))
    share = (3 + 4 * cos_2t + cos_4t) / 8
    return _spread_out(priority / (share + tuning.RARE_SHARE) ** tuning.RARITY_FAVOUR, count)


def _spread_out(priority: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of `count` good pixels, each discounted by its rivals in its block."""
    rows, columns = np.nonzero(priority > 0)
    if not len(rows):
        raise BadImage("it has no contrast where its mask marks the object")
    values = priority[rows, columns]
    blocks = rows // tuning.RIVAL_BLOCK * priority.shape[1] + columns // tuning.RIVAL_BLOCK
    order = np.lexsort((-values, blocks))
    n_rivals = np.arange(len(order)) - np.searchsorted(blocks[order], blocks[order])
    discounted = values[order] / (1 + tuning.RIVAL_COST * n_rivals)
    chosen = np.resize(order[np.argsort(-discounted, kind="stable")], count)
    return rows[chosen], columns[chosen]
