"""A part that is all fine pattern, as a grille is, looks blank in the plane in which it votes.

On ground of its mean grey it would vanish. So it votes and snaps by its relief.
"""

import numpy as np
from scipy import ndimage

from fastrec.imaging.pyramid import STEPS
from fastrec.imaging.relief import relief_of, smoothed
from fastrec.locating import tuning
from fastrec.locating.teaching.sheets import Sheets

_RIM = 5  # a window in which an outline's relief fades, in steps


def telling_relief(sheets: Sheets, step: int) -> np.ndarray | None:
    """That of a plane, if it is all that the object's inside shows, and ends within the image."""
    usable, covered = sheets.usable(step, 1) > 0, sheets.covered(step, 0.5)
    inside = usable & ndimage.minimum_filter(covered, _RIM, mode="constant")
    if 2 * inside.sum() <= covered.sum():  # the relief of a thin part is that of its outline
        return None
    greys = smoothed(sheets.grey.values(step))[inside]
    broad = np.quantile(np.abs(greys - np.median(greys)), 0.75)
    relief = relief_of(sheets.grey, step)
    usual, least = np.median(relief[inside]), np.quantile(relief[usable], 0.05)
    if usual < max(tuning.LEAST_RELIEF, tuning.RELIEF_OVER_GREY * broad, 2 * least):
        return None
    # The taught ground adds a ridge along the outline, which another ground would not.
    most = usual * smoothed(1 - sheets.ground.values(step)).clip(max=tuning.LEVEL_RELIEF)
    return np.asarray(np.minimum(relief, most))


def step_showing_pattern(sheets: Sheets, coarsest: int) -> int:
    """The coarsest plane that keeps enough of its contrast."""

    def contrast(step: int) -> float:
        inside = sheets.ground.values(step) < tuning.SOME_GROUND
        return float(sheets.grey.values(step)[inside].std())

    least = tuning.PATTERN_KEPT * contrast(1)
    return max(step for step in STEPS if step <= coarsest and contrast(step) >= least)
