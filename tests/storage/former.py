"""Jobs whose models fastrec saved in format 1, at commit 44db073, and how those models did then."""

import numpy as np

from fastrec.synthetic import sample_photograph, sample_solid
from tools.accuracy import pasted

TURNTABLE_FOUND, TURNTABLE_PIXELS = 100, 0.761
# Each recognizer was taught `views(form, [0, 120, 240])`.
RECOGNISED = {"plain": 91.67, "white": 91.67, "wide": 90.74, "framed": 93.52, "masked": 92.13}


def turntable_jobs():
    setting = pasted.SETTINGS["Between 18 sides"]
    return pasted.jobs(setting, pasted.samples()._replace(count=3))


def view_of(name, viewpoint, form):
    side = sample_solid(name, viewpoint, 112)
    if form == "masked":
        grey = np.where(side.alpha > 0.5, side.image, sample_photograph("gravel", side.grey.shape))
        return np.dstack([grey, side.alpha])
    return {
        "plain": side.image,
        "white": 255 - side.image,
        "wide": side.image[24:104],
        "framed": np.pad(side.image, [(5, 150), (90, 300)], "edge"),
    }[form]


def views(form, viewpoints):
    """Images and labels."""
    sides = [(name, at) for name in pasted.PRINTS for at in viewpoints]
    return [view_of(*side, form) for side in sides], [name for name, _ in sides]


def per_cent_right(recognizer, form):
    return 100 * recognizer.score(*views(form, range(5, 360, 10)))
