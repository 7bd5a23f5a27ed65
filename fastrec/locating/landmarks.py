"""A flat view's local features, as cameras would see them from several distances and tilts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.imaging.features import RADII, features_of
from fastrec.imaging.interpolation import bilinear
from fastrec.imaging.lexicon import Lexicon
from fastrec.imaging.pyramid import WHITE, Plane
from fastrec.jit import kernel, simd
from fastrec.jit.simd import LANES, padded, zeros
from fastrec.locating import tuning
from fastrec.locating.appearance import LANDMARK, Appearance, Portrait
from fastrec.parallel import thread_map

_SITE = np.dtype([("view_number", "i4")] + [(name, "c8") for name in ("place", "ahead", "aside")])
_ROUND = np.append(0, 0.8 * RADII[-1] * np.exp(2j * np.pi * np.arange(8) / 8))
_MARGIN = 6  # pixels round a drawing, for the features on its outline


class Gazetteer(NamedTuple):
    """The landmarks of all views: their descriptions, their `_SITE`s and each view's own turn."""

    lexicon: Lexicon
    sites: np.ndarray
    origin_turns: np.ndarray

    @classmethod
    def of(cls, appearances: Sequence[Appearance], n_rings: int) -> "Gazetteer":
        """Only the landmarks that no earlier gazetteer needed are found now."""

        def complete(job: tuple[Portrait, dict[int, np.ndarray], int]) -> None:
            portrait, known, ring = job
            known[ring] = landmarks_of(portrait, ring)

        flat = [(view, a.portrait, a.landmarks) for view, a in enumerate(appearances) if a.portrait]
        rings = range(n_rings)
        thread_map(
            complete, [(p, known, n) for _, p, known in flat for n in rings if n not in known]
        )
        parts = [(view, known[ring]) for view, _, known in flat for ring in rings]
        landmarks = np.concatenate([each.view(np.uint8) for _, each in parts]).view(LANDMARK)
        sites = np.empty(len(landmarks), _SITE)
        sites["view_number"] = np.repeat(
            [view for view, _ in parts], [len(each) for _, each in parts]
        )
        for name in "place", "ahead", "aside":
            sites[name] = landmarks[name]
        turns = np.array([each.origin.turn for each in appearances])
        return cls(Lexicon.of(landmarks["values"]), sites, turns)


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
            found.append(_seen_under(portrait, size, math.exp(-depth), axis))
    return np.concatenate([each.view(np.uint8) for each in found]).view(LANDMARK)


def _with_small_holes_filled(cover: np.ndarray) -> np.ndarray:
    regions, _ = ndimage.label(np.pad(cover < 255 * tuning.INNER_LANDMARK, 1, constant_values=True))
    is_small = np.bincount(regions.ravel()) < tuning.SMALL_HOLE * np.count_nonzero(cover)
    is_small[:2] = False  # the object, and the ground round it
    return np.where(is_small[regions[1:-1, 1:-1]], 255, cover)


def _seen_under(portrait: Portrait, zoom: float, shortening: float, axis: float) -> np.ndarray:
    """The axis of the tilt is drawn along x, so a point p of the drawing shows start + back(p)."""
    along = complex(math.cos(axis), math.sin(axis)) / zoom
    across = 1j * along / shortening
    height, width = portrait.grey.shape
    corners = np.array([0, width - 1, 1j * (height - 1), width - 1 + 1j * (height - 1)])
    x, y = (corners / along).real, (corners / across).real
    start = (round(x.min()) - _MARGIN) * along + (round(y.min()) - _MARGIN) * across
    drawing = np.empty((int(np.ptp(y)) + 2 * _MARGIN, padded(int(np.ptp(x)) + 2 * _MARGIN)), "u2")
    _draw(portrait.grey, start, along, across, drawing)
    drawing.flags.writeable = False
    features = features_of(Plane(drawing.view(np.uint8), 2), tuning.LANDMARK_FLOOR * WHITE)
    round_ = features["place"][:, None] + _ROUND
    round_ = start + round_.real * along + round_.imag * across
    rows, columns = np.rint(round_.imag).astype(int), np.rint(round_.real).astype(int)
    shown = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    cover = portrait.cover[rows.clip(0, height - 1), columns.clip(0, width - 1)] / 255
    inner, unknown = (cover * shown).mean(axis=1), (cover * ~shown).mean(axis=1)
    worth = features["contrast"] * inner**2 * (unknown < tuning.LANDMARK_UNKNOWN)
    best = np.argsort(-worth)[
        : min(
            np.count_nonzero(worth),
            round(tuning.MOST_LANDMARKS * shortening ** (1 - tuning.TILT_ZOOM)),
        )
    ]
    landmarks, direction = np.empty(len(best), LANDMARK), features["direction"][best]
    landmarks["place"] = round_[best, 0] * portrait.step + portrait.zero
    landmarks["ahead"] = (direction.real * along + direction.imag * across) * portrait.step
    landmarks["aside"] = (direction.real * across - direction.imag * along) * portrait.step
    landmarks["inner"], landmarks["values"] = inner[best], features["values"][best]
    return landmarks


@kernel
def _draw(
    grey: np.ndarray, start: complex, along: complex, across: complex, drawing: np.ndarray
) -> None:
    """Each pixel is a mean over its footprint, lest a foreshortened one be aliased."""
    n_along, n_across = math.ceil(abs(along) - 0.01), math.ceil(abs(across) - 0.01)
    for y in range(len(drawing)):
        for x in range(0, drawing.shape[1], LANES):
            total = zeros()
            for i in range(n_along):
                for j in range(n_across):
                    at = start + (x + (i + 0.5) / n_along - 0.5) * along
                    at += (y + (j + 0.5) / n_across - 0.5) * across
                    u, v = simd.lane_numbers() * along.real, simd.lane_numbers() * along.imag
                    total += bilinear(Plane(grey, 1), u + at.real, v + at.imag)[0]
            pixels = simd.convert(total * (1 / (n_along * n_across)), np.int32)
            simd.store(drawing, y * drawing.shape[1] + x, simd.convert(pixels, np.uint16))
