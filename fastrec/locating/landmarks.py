"""The distances and tilts at which a flat view's landmarks are found, and which are kept."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from fastrec.imaging.pyramid import WHITE
from fastrec.indexing.features import RADII
from fastrec.indexing.landmarks import seen_under
from fastrec.indexing.links import Gazetteer
from fastrec.jit.records import stacked
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance, Portrait
from fastrec.parallel import thread_map

_ROUND = np.append(0, 0.8 * RADII[-1] * np.exp(2j * np.pi * np.arange(8) / 8))


def gazetteer_of(appearances: Sequence[Appearance], n_rings: int) -> Gazetteer:
    """Only the landmarks that no earlier gazetteer needed are found now."""

    def complete(job: tuple[Portrait, dict[int, np.ndarray], int]) -> None:
        portrait, known, ring = job
        known[ring] = landmarks_of(portrait, ring)

    flat = [(view, a.portrait, a.landmarks) for view, a in enumerate(appearances) if a.portrait]
    rings = range(n_rings)
    thread_map(complete, [(p, known, n) for _, p, known in flat for n in rings if n not in known])
    views, parts = zip(*[(view, known[n]) for view, _, known in flat for n in rings], strict=True)
    return Gazetteer.of(stacked(parts), views, [len(each) for each in parts])


def texture_of(appearance: Appearance) -> int:
    """How many of a view's landmarks do not depend on its ground."""
    return int((appearance.landmarks[0]["inner"] >= tuning.INNER_LANDMARK).sum())


def n_rings(max_tilt: float) -> int:
    """How many rings of tilt, from the untilted one on, cover the tilts up to this one."""
    return 1 + math.ceil(-math.log(math.cos(math.radians(max_tilt))) / tuning.RING_PITCH - 0.5)


def landmarks_of(portrait: Portrait, ring: int) -> np.ndarray:
    """The `LANDMARK`s at the tilt of one ring, about axes all round."""
    depth = ring * tuning.RING_PITCH  # the logarithm of the foreshortening
    n_axes = max(round(2 * math.pi * math.sinh(depth) / tuning.AXIS_PITCH), 1)
    found, portrait = [], portrait._replace(cover=_with_small_holes_filled(portrait.cover))
    for number, zoom in enumerate(tuning.LANDMARK_ZOOMS):
        for axis in np.pi * (np.arange(n_axes) + number / len(tuning.LANDMARK_ZOOMS)) / n_axes:
            size = zoom * math.exp(tuning.TILT_ZOOM * depth)
            found.append(_best_under(portrait, size, math.exp(-depth), axis))
    return stacked(found)


def _with_small_holes_filled(cover: np.ndarray) -> np.ndarray:
    regions, _ = ndimage.label(np.pad(cover < 255 * tuning.INNER_LANDMARK, 1, constant_values=True))
    is_small = np.bincount(regions.ravel()) < tuning.SMALL_HOLE * np.count_nonzero(cover)
    is_small[:2] = False  # the object, and the ground round it
    return np.where(is_small[regions[1:-1, 1:-1]], 255, cover)


def _best_under(portrait: Portrait, zoom: float, shortening: float, axis: float) -> np.ndarray:
    """Those with the most contrast that lie well on the object, and within the photograph."""
    floor, (height, width) = tuning.LANDMARK_FLOOR * WHITE, portrait.grey.shape
    landmarks, contrasts = seen_under(portrait.grey, zoom, shortening, axis, floor)
    place, ahead, aside = (landmarks[name][:, None] for name in ("place", "ahead", "aside"))
    round_ = place + _ROUND.real * ahead + _ROUND.imag * aside
    rows, columns = np.rint(round_.imag).astype(int), np.rint(round_.real).astype(int)
    shown = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    cover = portrait.cover[rows.clip(0, height - 1), columns.clip(0, width - 1)] / 255
    inner, unknown = (cover * shown).mean(axis=1), (cover * ~shown).mean(axis=1)
    worth = contrasts * inner**2 * (unknown < tuning.LANDMARK_UNKNOWN)
    most = round(tuning.MOST_LANDMARKS * shortening ** (1 - tuning.TILT_ZOOM))
    landmarks["inner"], landmarks["place"] = (
        inner,
        landmarks["place"] * portrait.step + portrait.zero,
    )
    landmarks["ahead"] *= portrait.step
    landmarks["aside"] *= portrait.step
    return landmarks.take(np.argsort(-worth)[: min(np.count_nonzero(worth), most)])
