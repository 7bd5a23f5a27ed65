"""Images and models of any size, from scikit-image's photographs."""

import functools

import numpy as np

from fastrec import Pose
from fastrec.synthetic import (
    BACKDROP,
    Cutout,
    photographed,
    sample_objects,
    sample_photograph,
    sample_print,
    sample_solid,
)

PART = sample_objects()["page"]
SOLIDS = "rocket", "camera", "coins", "text"
_TILE = 600, 800


def shape_of(megapixels):
    height = round((0.75e6 * megapixels) ** 0.5)
    return height, height * 4 // 3


def scene_of(cutout, megapixels, ground="chelsea"):
    """One part, on a photograph that repeats so that the clutter stays as dense."""
    height, width = shape_of(megapixels)
    tile = sample_photograph(ground, _TILE) if ground else np.full(_TILE, BACKDROP)
    scene = np.pad(tile, [(0, height), (0, width)], "symmetric")[:height, :width].copy()
    cutout.paste(scene, Pose(width / 2, height / 2, 8))
    return photographed(scene, noise=3)


def tinted(grey):
    """Bright parts are warm, and dark ones cool."""
    return np.dstack([grey, grey // 2 + 50, 160 - grey // 2])


def ring(side):
    distances = np.hypot(*(np.indices((side + 16,) * 2) - (side + 15) / 2))
    cover = (side / 4 - np.abs(distances - side / 3) * 1.5).clip(0, 1)
    return Cutout(np.full(cover.shape, 220.0), cover)


def grille(side):
    """Its holes are too fine for the plane in which it votes."""
    rows, columns = np.indices((side, side)) % 6 < 3
    return Cutout.of(210.0 - 150 * (rows & columns), np.ones((side, side), bool))


def dots(megapixels):
    """A calibration grid, ten dots high."""
    y, x = np.indices(shape := shape_of(megapixels)) * 10 / shape[0] % 1 - 0.5
    return photographed(30 + 190 * ((np.hypot(x, y) - 0.25) * 60).clip(0, 1), noise=2)


@functools.lru_cache(2)
def turntable(count):
    """Images, labels and viewpoints, spread over four solids."""
    sides = [(SOLIDS[n % len(SOLIDS)], 360 * n / count) for n in range(count)]
    return [sample_solid(*each).image for each in sides], *zip(*sides, strict=True)


@functools.lru_cache(2)
def prints(count):
    """The same for different flat objects."""
    return [sample_print(n).image for n in range(count)], range(count), None


def framed_prints(count):
    """The same on a plain backdrop."""
    return (
        [np.pad(each, 32, constant_values=BACKDROP) for each in prints(count)[0]],
        range(count),
        None,
    )


def taught(maker, lessons):
    images, labels, viewpoints = lessons
    return maker().fit(images, labels, viewpoints=viewpoints)


def frames_of(n_steps, n_states, n_dims):
    rng = np.random.default_rng(0)
    states = rng.integers(n_states, size=n_steps // 10).repeat(10)
    return rng.normal(size=(n_steps, n_dims)) + 2 * rng.normal(size=(n_states, n_dims))[states]
