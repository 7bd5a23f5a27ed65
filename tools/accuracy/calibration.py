"""Whether `probability` is as often right as it says, on photographs that are hard to read."""

import itertools

import numpy as np
from scipy import ndimage

from fastrec import Locator
from fastrec.datasets import load_coil
from fastrec.synthetic import photographed
from tools.accuracy import camera
from tools.accuracy.jobs import fitted

BINS = (0, 0.7, 0.9, 0.99, 1)
SPOILERS = [(0, 0), (1, 12), (1.5, 20), (2, 8), (2.5, 16), (3, 6), (1, 30), (2, 24)]  # blur, noise
NEAR = 15  # pixels from an object, for a match to be an answer about it


def letters(data, seed=0):
    """(probability, whether the label is right) for the stamped letters, as they are and spoilt."""
    (job,), rng = camera.jobs("Stamped letters", data), np.random.default_rng(seed)
    locator, ((page, targets),) = fitted(job.taught), job.scenes
    places = np.array([target.places[0][0] for target in targets])
    for blur, noise in SPOILERS:
        spoilt = photographed(0.6 * ndimage.gaussian_filter(page * 1.0, blur) + 40, noise, rng)
        for match in locator.locate(spoilt, **job.options):
            distances = np.abs(places - complex(match.x, match.y))
            if distances.min() < NEAR:
                yield match.probability, match.label == targets[distances.argmin()].label


def turned_away(data, seed=0):
    """The same for COIL-100's objects, taught from one side and seen up to 60 degrees from it."""
    objects, rng = load_coil(data / "coil-100"), np.random.default_rng(seed)
    n_views = objects.shape[1]
    for side in n_views // 4, 3 * n_views // 4:
        locator = Locator().fit(objects[:, side], range(len(objects)))
        for label, aside in itertools.product(range(len(objects)), (-6, -4, -2, 2, 4, 6)):
            scene = np.pad(objects[label, side + aside * n_views // 36], 20, "edge")
            for match in locator.locate(photographed(scene, 2, rng)):
                yield match.probability, match.label == label


SETS = {"Stamped letters": letters, "Solids turned away": turned_away}


def table(answers):
    """For each range of probabilities: its answers, their mean probability and the share right."""
    said, right = np.array(list(answers)).T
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
