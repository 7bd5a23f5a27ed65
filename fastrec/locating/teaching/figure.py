"""Telling an object from its ground in a photograph that comes without a mask."""

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops
from skimage.segmentation import clear_border

from fastrec.imaging.backdrop import content_of, object_mask, without_specks
from fastrec.imaging.gradients import slopes_of
from fastrec.imaging.noise import noise_level
from fastrec.imaging.pyramid import Pyramid, nearest_step
from fastrec.imaging.reading import frozen, grey_of, value_range
from fastrec.locating import tuning
from fastrec.locating.teaching.template import EDGE_SPAN, has_structure


def figure_of(pixels: np.ndarray) -> np.ndarray:
    """What stands out from a plain backdrop, less its soft shadow; all of it, if there is none."""
    mask = content_of(pixels)
    if _is_glint(pixels, mask):
        mask = content_of(
            pixels := pixels.clip(*value_range(np.atleast_2d(pixels[~mask]).astype(np.float32)))
        )
    if mask.all() or np.count_nonzero(mask) < tuning.MIN_AREA:
        return mask
    channels = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    step = nearest_step(np.sqrt(np.count_nonzero(mask)) / tuning.OUTLINE_PIXELS)
    heights = [np.abs(grey - np.median(grey[~mask][::step])) for grey in map(grey_of, channels)]
    height = np.max(heights, axis=0).astype(np.float32)
    limits = value_range(height)
    steep = np.max([_steepness(each.astype(np.float32), limits, step) for each in heights], axis=0)
    if _is_textured(~mask[::step, ::step], steep) or _is_a_neighbour(pixels, mask):
        return np.ones_like(mask)
    # A shadow is dark, faint and smooth, and reaches the backdrop without crossing an edge.
    smooth = steep < tuning.SHADOW_SLOPE * np.quantile(
        steep[mask[::step, ::step]], tuning.STEEPEST_EDGES
    )
    smooth = smooth.repeat(step, 0).repeat(step, 1)[: len(mask), : mask.shape[1]]
    faint = height < tuning.SHADOW_DEPTH * np.quantile(height[mask], tuning.FULL_DEPTH)
    darker = (grey := grey_of(pixels)) < np.median(grey[~mask][::step])
    regions, _ = ndimage.label(~mask | (smooth & faint & darker))
    is_ground = np.bincount(regions[~mask], minlength=regions.max() + 1) > 0
    return without_specks(~is_ground[regions])


def has_dark_rim(grey: np.ndarray) -> bool:
    """Whether an outline is only a frame's lit field, with something small on its plain ground."""
    if min(grey.shape) < tuning.FRAME_SIDE:
        return False
    low, high = value_range(np.asarray(grey, np.float32))
    dark = grey < low + tuning.RIM_GREY * (high - low)
    regions, _ = ndimage.label(dark)
    corners = regions[[0, 0, -1, -1], [0, -1, 0, -1]]
    field = ~np.isin(regions, corners)
    is_cut = field[[0, -1]].any() or field[:, [0, -1]].any()
    if not corners.all() or field.mean() < (tuning.CUT_FIELD if is_cut else tuning.WHOLE_FIELD):
        return False
    inner = ndimage.minimum_filter(field, min(grey.shape) // 20)
    inside = object_mask(np.where(inner, grey, np.median(grey[inner]))) if inner.any() else inner
    return bool(0 < np.count_nonzero(inside) < tuning.SMALL_IN_FIELD * np.count_nonzero(field))


def _is_glint(pixels: np.ndarray, mask: np.ndarray) -> bool:
    """Whether all that stands out is a speck, so bright that it dwarfs the rest of a picture."""
    if not 0 < np.count_nonzero(mask) < min(tuning.GLINT_AREA, mask.size / 4):
        return False
    grey, rest = grey_of(pixels).astype(np.float32), ~ndimage.maximum_filter(mask, 2 * EDGE_SPAN)
    is_deep = pixels.dtype != np.uint8
    return is_deep and bool(rest.any()) and has_structure(grey, rest)


def _is_a_neighbour(pixels: np.ndarray, mask: np.ndarray) -> bool:
    """Whether what stands out only juts into a crop: over a fainter texture, or as a sliver."""
    if min(mask.shape) >= tuning.FRAME_SIDE or 2 * clear_border(mask).sum() > mask.sum():
        return False
    if _off_centre(mask) < tuning.OFF_CENTRE:
        return False
    outline = mask & ~ndimage.binary_erosion(mask)
    is_sliver = outline[1:-1, 1:-1].sum() < (1 - tuning.SLIVER_CUT) * outline.sum()
    return is_sliver or _has_detail_beside(pixels, mask)


def _off_centre(mask: np.ndarray) -> float:
    """How far out its blobs lie, in the image's sides. Opposite ones do not cancel."""
    blobs = regionprops(ndimage.label(mask)[0])
    offsets = np.abs(np.divide([blob.centroid for blob in blobs], mask.shape) - 0.5).max(axis=1)
    return float(np.average(offsets, weights=[blob.area for blob in blobs]))


def _has_detail_beside(pixels: np.ndarray, mask: np.ndarray) -> bool:
    """Whether most of the supposed backdrop shows more than noise, shading or paper would."""
    grey, rest = grey_of(pixels).astype(np.float32), ~ndimage.maximum_filter(mask, 5 * EDGE_SPAN)
    detail = np.abs(ndimage.gaussian_laplace(grey, tuning.DETAIL_BLUR))[rest]
    least = max(tuning.DETAIL_NOISE * noise_level(frozen(grey)), tuning.FAINT_DETAIL * np.ptp(grey))
    return bool(2 * np.count_nonzero(detail > least) > detail.size)


def _steepness(height: np.ndarray, limits: tuple[float, float], step: int) -> np.ndarray:
    return np.abs(slopes_of(Pyramid(height, limits).plane(step)))


def _is_textured(ground: np.ndarray, steep: np.ndarray) -> bool:
    """Whether the supposed backdrop holds so many edges that it must belong to the object."""
    away = ndimage.minimum_filter(ground, 5)
    if not away.any() or ground.all():
        return False
    strong, noise = (
        np.quantile(steep[~ground], tuning.STRONG_EDGES) + 1e-9,
        2 * np.median(steep[away]),
    )
    edges = np.minimum(steep / strong, 1) ** 2 * (steep > max(tuning.FAINT_EDGE * strong, noise))
    return bool(edges[away].sum() > tuning.BACKDROP_EDGES * edges.sum())
