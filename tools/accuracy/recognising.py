"""Recognising turntable views that were not taught: from few views, or spoilt."""

import numpy as np
from scipy import ndimage

from fastrec import Recognizer
from fastrec.synthetic import photographed, sample_solid
from tools.accuracy.pasted import PRINTS
from tools.bicego import flat, occluded


def sample_views():
    """Solids that need no data, laid out as `load_coil` lays out its own."""
    sides = [[sample_solid(name, at, 112).image for at in range(0, 360, 5)] for name in PRINTS]
    return np.array(sides)


def _covered(image, rng):
    return occluded(image, 64, rng.integers(0, 256, image.shape), rng)


def _turned(image, rng):
    return ndimage.rotate(image, rng.uniform(0, 360), reshape=False, order=1, cval=image[0, 0])


def _shrunk(image, rng):
    small = ndimage.zoom(image, rng.uniform(0.7, 1), order=1)
    gap = len(image) - len(small)
    return np.pad(small, (gap // 2, gap - gap // 2), constant_values=image[0, 0])


def _dim_and_noisy(image, rng):
    return photographed(0.6 * image + 20, 6, rng)


# name: (views taught of each object, what is done to a query)
TRIALS = {
    "18 views": (18, None),
    "8 views": (8, None),
    "4 views": (4, None),
    "2 views": (2, None),
    "64 px cover": (36, _covered),
    "Turned": (36, _turned),
    "Shrunk": (36, _shrunk),
    "Dim and noisy": (36, _dim_and_noisy),
}


def fastrec_predictor(images, labels):
    return Recognizer().fit(images, labels).predict


def per_cent_right(name, views, seed=0, predictor=fastrec_predictor):
    (count, spoil), rng = TRIALS[name], np.random.default_rng(seed)
    taught = np.arange(count) * views.shape[1] // count
    queries, labels = flat(np.delete(views, taught, axis=1))
    if spoil:
        queries = [spoil(image, rng) for image in queries]
    return 100 * float(np.mean(predictor(*flat(views[:, taught]))(queries) == labels))
