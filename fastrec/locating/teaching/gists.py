"""A template's gist: its strong, coarse edges, and how much they can prove."""

import numpy as np
from scipy import fft, ndimage

from fastrec.imaging.gradients import slopes_of
from fastrec.imaging.pyramid import STEPS, nearest_step
from fastrec.jit.simd import padded
from fastrec.locating import tuning
from fastrec.locating.appearance import BYTE_UNIT, GIST, GIST_POINTS, GIST_WIDTH
from fastrec.locating.search.verify.gist import FIELDS, PAD, level_own_edges
from fastrec.locating.teaching.sheets import Sheets
from fastrec.locating.teaching.template import Template

_MARGIN = 3  # pixels round the object: one that counts, and two for its neighbours


def gist_step(template: Template, size: float) -> int:
    """The plane for an object of this size. Even a small one forgives a pixel or two."""
    wanted = max(size / tuning.GIST_ACROSS, min(tuning.GIST_STEP, size / tuning.LEAST_ACROSS))
    for step in STEPS[STEPS.index(nearest_step(wanted)) :]:
        height, width = (
            np.ptp(np.flatnonzero(template.mask.any(a))) // step + 2 + 2 * _MARGIN for a in (1, 0)
        )
        if height * width <= GIST_POINTS and width <= GIST_WIDTH:
            break
    return step


def gist_of(
    template: Template, sheets: Sheets, step: int, size: float, voting_step: int
) -> np.ndarray:
    """An array of one `GIST`."""
    cover = 1 - sheets.ground.values(step)
    cover /= cover.max()
    window, zero = sheets.window(step, _MARGIN)
    grey, cover = (window(each, "edge") for each in (sheets.grey.values(step), cover))
    near = ndimage.maximum_filter(cover, 3) > 0.5
    near[:2] = near[-2:] = near[:, :2] = near[:, -2:] = False
    trust = window(sheets.usable(step, tuning.GIST_INSET), "constant") * near
    is_sliver = not trust.any()  # a long strip may be thinner than the gist's pixels
    trust = near * np.float32(1) if is_sliver else trust
    gist, fields, count = np.zeros(1, GIST), np.zeros(1, FIELDS), grey.size
    gist["step"], gist["width"], gist["n_points"] = step, grey.shape[1], padded(count)
    gist["zero_x"], gist["zero_y"] = zero.real, zero.imag
    gist["weight"][0, :count] = trust.ravel() > 0
    fields["grey"][0, PAD : PAD + count] = grey.ravel()
    level_own_edges(gist, fields)
    x, y = (
        np.round(fields[name][0, PAD : PAD + count].clip(-1.9, 1.9) * BYTE_UNIT) for name in "xy"
    )
    edges = (x + 1j * y).reshape(grey.shape) / BYTE_UNIT
    energy = np.abs(edges) ** 2 * (trust > 0) + 1e-12
    rows, columns = np.indices(grey.shape)
    at = (columns + 1j * rows) * step + zero
    weight = trust * _rarity(edges, energy, at)
    weight = np.ceil(weight * (127 / weight.max()))
    inner = (trust > 0) & (ndimage.minimum_filter(cover, 3) > tuning.GIST_INNER)
    nearby = np.round(ndimage.maximum_filter(np.abs(edges) ** 2, 3).clip(0, 1.9) * BYTE_UNIT)
    for name, values in {
        "x": x,
        "y": y,
        "weight": weight,
        "inner": inner,
        "nearby": nearby,
    }.items():
        gist[name][0, :count] = values.ravel()
    gist["mass"], gist["edge_energy"] = (weight * energy).sum(), energy.sum()
    gist["arm"] = max(np.sqrt(np.average(np.abs(at) ** 2, weights=weight * energy)), step)
    gist["n_elements"] = _n_elements(edges, weight, energy)
    gist["is_line"] = _is_line(template.mask, step)
    gist["is_blank"] = is_sliver or _steepness(sheets, step) < tuning.BLANK_GIST * _steepness(
        sheets, voting_step
    )
    gist["least_deviations"] = tuning.LEAST_DEVIATIONS
    gist["least_agreement"] = tuning.LEAST_AGREEMENT
    gist["tiny_agreement"] = np.interp(
        size, tuning.TINY_SIZES, (tuning.TINY_AGREEMENT, tuning.LEAST_AGREEMENT)
    ) * (size < tuning.TINY_SIZES[1])
    return gist


def _steepness(sheets: Sheets, step: int) -> float:
    """The RMS gradient of a plane, away from the photograph's border."""
    slopes, trust = slopes_of(sheets.grey.plane(step)), sheets.usable(step, 2 * tuning.GIST_INSET)
    return float(np.sqrt(np.average(np.abs(slopes) ** 2, weights=trust))) if trust.any() else np.nan


def _rarity(edges: np.ndarray, energy: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Each way to move gets an equal say, so that one long edge proves little.

    With j an edge's slopes along shift and turn, and F the sum of energy j j', that is j' F^-1 j.
    """
    normals = np.exp(1j * np.angle(edges))
    arms = at / np.sqrt(np.average(np.abs(at) ** 2, weights=energy))
    slopes = np.stack([normals.real, normals.imag, (normals.conj() * arms).imag], axis=-1)
    flat = slopes.reshape(-1, 3)
    spread = flat.T @ (flat * energy.reshape(-1, 1))
    inverse = np.linalg.inv(spread + tuning.DIRECTION_RIDGE * spread.trace() * np.eye(3))
    rarity = np.vecdot(slopes @ inverse, slopes)
    return ndimage.uniform_filter(rarity * energy, 3).clip(1e-30) / ndimage.uniform_filter(
        energy, 3
    ).clip(1e-12)


def _n_elements(edges: np.ndarray, weight: np.ndarray, energy: np.ndarray) -> float:
    """How many independent pieces the edges amount to: their pixels over their correlation area."""
    doubled = np.abs(edges) * np.exp(2j * np.angle(edges)) * np.sqrt(weight)
    power = np.abs(fft.fft2(doubled, [fft.next_fast_len(2 * side) for side in edges.shape])) ** 2
    area = power.size * (power**2).sum() / (power.sum() ** 2 + 1e-30)
    return max(float(energy.sum() ** 2 / (energy**2).sum() / (area + 1e-9)), 1.0)


def _is_line(mask: np.ndarray, step: int) -> bool:
    """Whether the object is a drawn outline, which says nothing of which side is darker."""
    if np.count_nonzero(mask) > tuning.LINE_SHARE * mask.size:
        return False
    thick = ndimage.minimum_filter(mask, 2 * max(step // 2, 2) + 1)
    enclosed = np.count_nonzero(ndimage.binary_fill_holes(mask))
    return bool(not thick.any() and np.count_nonzero(mask) < tuning.LINE_SHARE * enclosed)
