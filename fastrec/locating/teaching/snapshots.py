"""Boxes round a solid in ordinary frames: its pixels are those whose colours the boxes share.

By turns, the colours within the masks give a palette, and the palette gives better masks. A colour
must recur to count: the palette is the square of the mean root of the snapshots' histograms.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from fastrec.imaging.backdrop import without_specks
from fastrec.imaging.impressions import SHADES, Impression, softened
from fastrec.imaging.pyramid import from_plane, nearest_step
from fastrec.jit.simd import padded
from fastrec.lessons import Lesson
from fastrec.locating import tuning
from fastrec.locating.appearance import SNAPSHOT, SNAPSHOT_POINTS
from fastrec.locating.library import Album
from fastrec.locating.search.albums import best_likeness

_RARE = 2e-5  # the frequency of a shade that was never seen


class Palette(NamedTuple):
    """How often each shade occurs on the object, and round it."""

    own: np.ndarray
    ground: np.ndarray


class Figures(NamedTuple):
    """One label's snapshots in the plane of `step`, with how surely each pixel is the object's."""

    step: int
    palette: Palette
    impressions: list[Impression]
    masks: list[np.ndarray]


def figures_of(lessons: list[Lesson]) -> Figures | None:
    """If these views are enough boxes in clutter, and colour tells the object from its grounds."""
    if len(lessons) < tuning.FEWEST_SNAPSHOTS or any(len(e.pixels.shape) < 3 for e in lessons):
        return None
    if np.mean([np.all(each.mask) for each in lessons]) < tuning.CLUTTERED_SHARE:
        return None
    step = nearest_step(float(np.median([_size_of(e) for e in lessons])) / tuning.SNAPSHOT_ACROSS)
    impressions = [Impression.of(np.asarray(each.pixels), step) for each in lessons]
    palette, masks = _figures([each.shades for each in impressions])
    is_distinct = np.sqrt(palette.own * palette.ground).sum() <= tuning.SHARED_COLOURS
    return Figures(step, palette, impressions, masks) if is_distinct else None


def masked(lesson: Lesson, figure: np.ndarray, step: int) -> Lesson:
    """A snapshot with its figure for a mask, lest its ground be found in its stead."""
    height, width = lesson.pixels.shape[:2]
    mask = (
        ndimage.zoom(figure, step, order=1, mode="nearest", grid_mode=True)[:height, :width] > 0.5
    )
    mask = ndimage.binary_fill_holes(without_specks(mask)) & np.asarray(lesson.mask)
    return (
        lesson._replace(mask=mask, outlined=False) if mask.mean() > tuning.LEAST_FIGURE else lesson
    )


def _size_of(lesson: Lesson) -> float:
    return float(np.sqrt(lesson.pixels.shape[0] * lesson.pixels.shape[1]))


def snapshots_of(figures: Figures, lessons: list[Lesson], centroids: list[complex]) -> np.ndarray:
    """A `SNAPSHOT` for each lesson, whose view has its centroid there in the whole image."""
    (step, palette, impressions, masks), sizes = figures, [_size_of(each) for each in lessons]
    snapshots = np.zeros(len(lessons), SNAPSHOT)
    shares = palette.own / (palette.own + tuning.GROUND_ODDS * palette.ground + _RARE)
    snapshots["palette"], snapshots["step"], snapshots["size"] = np.round(255 * shares), step, sizes
    for n, (lesson, centroid) in enumerate(zip(lessons, centroids, strict=True)):
        centre = lesson.corner + from_plane(_fill(snapshots[n], impressions[n], masks[n]), step)
        snapshots["centre"][n] = (centre - centroid).real, (centre - centroid).imag
    tried = np.unique(np.linspace(0, len(lessons) - 1, tuning.SNAPSHOTS_TRIED).astype(int)).tolist()
    album = Album(np.arange(len(lessons)), np.zeros(len(lessons)), snapshots)
    usual = np.quantile(
        best_likeness(album, {n: impressions[n] for n in tried}), tuning.USUAL_LIKENESS
    )
    snapshots["bar"] = tuning.SNAPSHOT_BAR + tuning.BAR_FOLLOWS * (usual - tuning.SNAPSHOT_BAR)
    return snapshots


def _figures(shades: list[np.ndarray]) -> tuple[Palette, list[np.ndarray]]:
    """The palette, and for each snapshot the probability that each pixel is the object's."""
    masks = priors = [_prior(each.shape) for each in shades]
    for _ in range(tuning.PALETTE_ROUNDS):
        own = np.mean(
            [np.sqrt(_histogram(*each)) for each in zip(shades, masks, strict=True)], axis=0
        )
        ground = np.mean([_histogram(s, 1 - m) for s, m in zip(shades, masks, strict=True)], axis=0)
        palette = Palette(own**2 / (own**2).sum(), ground)
        odds = np.log((palette.own + _RARE / 20) / (ground + _RARE)).clip(*tuning.COLOUR_ODDS)
        masks = [
            special.expit(
                tuning.MASK_SHARPNESS
                * (softened(odds[each], 1.0) + tuning.BOX_SAY * special.logit(prior))
            )
            for each, prior in zip(shades, priors, strict=True)
        ]
    return palette, masks


def _prior(shape: tuple[int, ...]) -> np.ndarray:
    """An object fills the middle of its box, and stops short of the border."""
    y, x = (np.abs(np.linspace(-1, 1, side)) for side in shape)
    outwards = (y[:, None] ** tuning.BOX_SQUARENESS + x**tuning.BOX_SQUARENESS) ** tuning.BOX_POWER
    prior = (tuning.BOX_PEAK - tuning.BOX_FALL * outwards).clip(*tuning.BOX_CHANCES)
    return np.where(np.maximum(y[:, None], x) < 1 - tuning.BOX_MARGIN, prior, tuning.MARGIN_CHANCE)


def _histogram(shades: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = np.bincount(shades.ravel(), weights.ravel() / weights.sum(), np.prod(SHADES))
    return np.asarray(ndimage.gaussian_filter(counts.reshape(SHADES), tuning.SHADE_BLUR).ravel())


def _fill(snapshot: np.void, impression: Impression, mask: np.ndarray) -> complex:
    """Fill in a snapshot's points, and return the pixel of its plane that they count from."""
    margin = 2 * tuning.AROUND_BLUR
    shares = softened(snapshot["palette"][impression.shades] / 255, tuning.SHARE_BLUR)
    mask, shares = np.pad(mask, margin), np.pad(shares * mask, margin)
    fields = {
        "inside": mask**2,
        "near": tuning.NEAR_GAIN * softened(mask, tuning.NEAR_BLUR),
        "around": tuning.AROUND_GAIN * softened(mask, tuning.AROUND_BLUR),
        "share": shares,
    }
    for name in "doubled_x", "doubled_y", "shading":
        fields[name] = np.pad(getattr(impression, name) / 127 - 128 / 127, margin, "edge")
    counts = fields["around"] > min(tuning.LEAST_AROUND, fields["around"].max() / 2)
    skip = max(
        2, int(np.sqrt(np.count_nonzero(counts) / SNAPSHOT_POINTS)) + 1, max(mask.shape) // 250 + 1
    )
    rows, columns = (each[:SNAPSHOT_POINTS] for each in np.nonzero(counts[::skip, ::skip]))
    middle = [side // (2 * skip) for side in mask.shape]
    for name, field in fields.items():
        snapshot[name][: len(rows)] = np.round(127 * field[skip * rows, skip * columns].clip(-1, 1))
    snapshot["row"][: len(rows)] = rows - middle[0]
    snapshot["column"][: len(rows)] = columns - middle[1]
    snapshot["n_points"], snapshot["pitch"] = padded(len(rows)), skip * snapshot["step"]
    return complex(skip * middle[1] - margin, skip * middle[0] - margin)
