"""Points at which an object's colour is plain enough to be checked."""

import numpy as np
from scipy import ndimage

from fastrec.imaging.colour import chromaticity
from fastrec.imaging.pyramid import Pyramid, from_plane
from fastrec.imaging.reading import value_range
from fastrec.locating import tuning
from fastrec.locating.appearance import N_SWATCHES, SWATCHES, Layers
from fastrec.locating.teaching.template import Template


def swatches_of(template: Template, centroid: complex, coarse: Layers) -> np.ndarray:
    """An array of one `SWATCHES`, which has no weight if the template has no colour."""
    swatches = np.zeros(1, SWATCHES)
    if template.colours is None:
        return swatches
    layout, colours = coarse.layouts[0], template.colours.astype(np.float32)
    step, limits = int(layout["step"]), (0, value_range(colours.max(axis=2))[1])
    planes = np.dstack([Pyramid(colours[..., n], limits).values(step) for n in range(3)])
    tints = chromaticity(*np.moveaxis(planes + tuning.DARK_SHARE, 2, 0))
    unrest = ndimage.morphological_gradient(tints.real, 3) + ndimage.morphological_gradient(
        tints.imag, 3
    )
    cover = ndimage.uniform_filter(template.mask[::step, ::step].astype(np.float32), 3)
    rows, columns = np.nonzero(cover >= min(cover.max(), 0.99))
    if not len(rows):
        return swatches
    # The calmest pixel of each run, so that the swatches spread over the object.
    runs = np.resize(np.arange(len(rows)), (N_SWATCHES, -(-len(rows) // N_SWATCHES)))
    runs = runs[:, :: max(runs.shape[1] // 6, 1)] if len(rows) >= N_SWATCHES else runs
    chosen = np.take_along_axis(runs, unrest[rows[runs], columns[runs]].argmin(axis=1)[:, None], 1)[
        :, 0
    ]
    picked = rows[chosen], columns[chosen]
    at = from_plane(picked[1] + 1j * picked[0], step) - centroid
    level = planes[picked].mean() + 1e-3
    centres = (layout["patch_x"] + 1j * layout["patch_y"])[: layout["n_patches"]]
    swatches["x"], swatches["y"] = at.real, at.imag
    swatches["colours"], swatches["white"] = planes[picked] / level, 1 / level
    swatches["weight"] = 1 / (1 + (unrest[picked] / tuning.SAME_COLOUR) ** 2)
    swatches["patch"] = np.abs(at[:, None] - centres).argmin(axis=1)
    return swatches
