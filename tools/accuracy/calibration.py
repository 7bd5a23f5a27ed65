"""Whether `probability` is as often right as it says, on camera frames that are hard to read."""

import numpy as np
from scipy import ndimage

from fastrec.synthetic import photographed
from tools.accuracy import camera
from tools.accuracy.jobs import fitted

BINS = (0, 0.7, 0.9, 0.99, 1)
SPOILERS = [(0, 0), (1, 12), (1.5, 20), (2, 8), (2.5, 16), (3, 6), (1, 30), (2, 24)]  # blur, noise


def answers(data, seed=0):
    """(probability, whether the label is right) for the stamped letters, as they are and spoilt."""
    (job,), rng = camera.jobs("Stamped letters", data), np.random.default_rng(seed)
    locator, ((page, targets),) = fitted(job.taught), job.scenes
    places = np.array([target.places[0][0] for target in targets])
    for blur, noise in SPOILERS:
        spoilt = photographed(0.6 * ndimage.gaussian_filter(page * 1.0, blur) + 40, noise, rng)
        for match in locator.locate(spoilt, **job.options):
            distances = np.abs(places - complex(match.x, match.y))
            if distances.min() < 15:
                yield match.probability, match.label == targets[distances.argmin()].label


def table(data, seed=0):
    """For each range of probabilities: its answers, their mean probability and the share right."""
    said, right = np.array(list(answers(data, seed))).T
    numbers = np.digitize(said, BINS[1:-1])
    return [
        (
            f"{BINS[n]} to {BINS[n + 1]}",
            int(chosen.sum()),
            said[chosen].mean(),
            right[chosen].mean(),
        )
        for n in np.unique(numbers)
        for chosen in [numbers == n]
    ]
