"""A template's portrait, on which rivals are compared, and the turns that leave it as it is."""

import numpy as np
from scipy import ndimage

from fastrec.imaging.reading import frozen
from fastrec.imaging.warping import sampled
from fastrec.locating import tuning
from fastrec.locating.appearance import Portrait
from fastrec.locating.teaching.sheets import Sheets

_ORDERS = range(12, 1, -1)
_NO_FRACTION = 2.39996  # radians; no low multiple of it is a whole turn


def portrait_of(sheets: Sheets, step: int) -> Portrait:
    """The grey and the cover of a plane, as bytes."""
    window, zero = sheets.window(step, 2, photographed=True)
    grey, cover = (
        window(each, "edge") for each in (sheets.grey.values(step), 1 - sheets.ground.values(step))
    )
    grey, cover = (frozen(np.round(255 * each).astype(np.uint8)) for each in (grey, cover))
    return Portrait(grey, cover, step, zero)


def symmetry_of(portrait: Portrait, is_pattern: bool) -> int:
    """How many turns about its centroid look alike: 1 for most objects, and 0 for a round one."""
    blur = tuning.SYMMETRY_BLUR
    near = 5 if portrait.step == 1 else 3  # an edge may be off by two pixels, or by one step
    if is_pattern:  # with any slack, it would look alike at every angle
        blur, near = blur / 2, 1
    grey = ndimage.gaussian_filter(portrait.grey.astype(np.float32), blur)
    rows, columns = np.nonzero(portrait.cover > 64)
    allowed = tuning.SYMMETRY_CONTRAST * np.ptp(
        grey[ndimage.maximum_filter(portrait.cover, 5) > 64]
    )
    low = ndimage.minimum_filter(grey, near)[rows, columns] - allowed
    high = ndimage.maximum_filter(grey, near)[rows, columns] + allowed
    centre = -portrait.zero / portrait.step
    arms = columns + 1j * rows - centre

    def survives(angle: float) -> bool:
        for skip in 16, 1:  # most objects fail on a few points
            turned = sampled(grey, arms[::skip] * np.exp(1j * angle) + centre)
            if ((turned < low[::skip]) | (turned > high[::skip])).any():
                return False
        return True

    if survives(_NO_FRACTION) and survives(_NO_FRACTION / 3):
        return 0
    alike = (n for n in _ORDERS if all(survives(2 * np.pi * k / n) for k in {1, n // 2}))
    return next(alike, 1)
