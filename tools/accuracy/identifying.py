"""Recognising in colour and on real backdrops, and telling strangers from what was taught."""

import functools
import json
import time
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data as photographs

from fastrec import Recognizer
from fastrec.datasets import load_coil
from fastrec.imaging.backdrop import content_of

MARGIN = 24  # pixels of a new backdrop round a turntable view


class Examples(NamedTuple):
    images: list
    labels: list

    @classmethod
    def of(cls, pairs):
        return cls(*map(list, zip(*pairs, strict=True)))

    def only(self, labels):
        return self.of(pair for pair in zip(*self, strict=True) if pair[1] in labels)

    def changed(self, change, rng):
        return Examples([change(image, rng) for image in self.images], self.labels)


class Answers(NamedTuple):
    """Arrays with an entry for each question."""

    right: np.ndarray
    probability: np.ndarray
    known: np.ndarray
    milliseconds: float


def answers(taught, asked):
    recognizer = Recognizer().fit(*taught)
    recognizer.identify(asked.images[0])
    start = time.perf_counter()
    found = [recognizer.identify(image) for image in asked.images]
    milliseconds = 1e3 * (time.perf_counter() - start) / len(found)
    labels, probability, known = (
        np.array([getattr(each, name) for each in found])
        for name in ("label", "probability", "known")
    )
    return Answers(labels == asked.labels, probability, known, milliseconds)


def known_shares(taught, asked):
    """The shares of right answers and of strangers that are `known`, as each half is taught."""
    names, right, strangers = sorted(set(taught.labels)), [], []
    for half in names[::2], names[1::2]:
        found = answers(taught.only(half), asked)
        right.extend(found.known[found.right])
        strangers.extend(found.known[~np.isin(asked.labels, half)])
    return np.mean(right), np.mean(strangers)


@functools.cache
def _coil(data, name):
    return load_coil(data / name, colour=name == "coil-100")


def turntable(count, data, rng, change=None, name="coil-100"):
    """`count` views evenly round each object, from a random start; a third of the rest ask."""
    objects = _coil(data, name)
    n_views = objects.shape[1]
    taught = (rng.integers(n_views) + np.arange(count) * n_views // count) % n_views
    asked = np.setdiff1d(range(n_views), taught)[1::3]
    taught, asked = (
        Examples.of((views[n], label) for label, views in enumerate(objects) for n in chosen)
        for chosen in (taught, asked)
    )
    return taught, asked.changed(change, rng) if change else asked


def under_another_lamp(image, rng):
    gains = rng.uniform(0.6, 1.1) * np.exp(rng.uniform(-0.25, 0.25) * np.array([1, 0, -1]))
    return (image * gains).clip(0, 255).astype(np.uint8)


def _gradient(cover, rng):
    slope = np.tensordot(rng.uniform(-0.6, 0.6, 2), np.indices(cover.shape) / len(cover) - 0.5, 1)
    return 1 + slope


def _two_tones(cover, rng):
    return np.where(np.indices(cover.shape)[0] > rng.uniform(0.4, 0.75) * len(cover), 1, 0.6)


def _shadow(cover, rng):
    cast = ndimage.shift(cover, (rng.uniform(4, 12), rng.uniform(-14, 14)), order=1)
    return 1 - 0.45 * ndimage.gaussian_filter(cast, 3)


SHADINGS = _gradient, _two_tones, _shadow


def pasted(image, ground, rng):
    """A view on a backdrop, which `ground` makes from the object's cover."""
    inside = ndimage.binary_erosion(ndimage.binary_fill_holes(content_of(image)))
    cover = ndimage.gaussian_filter(np.pad(inside, MARGIN) * 1.0, 0.7)
    wide = np.pad(image, [(MARGIN, MARGIN)] * 2 + [(0, 0)], "edge")
    mixed = (behind := ground(cover)) + cover[..., None] * (wide - behind)
    return (mixed + rng.normal(0, 2, mixed.shape)).clip(0, 255).astype(np.uint8)


def on_a_shaded_backdrop(image, rng):
    colour, shading = rng.uniform(90, 200) * rng.uniform(0.85, 1.15, 3), rng.choice(SHADINGS)
    return pasted(image, lambda cover: shading(cover, rng)[..., None] * colour, rng)


def on_a_photograph(image, rng):
    photograph = rng.choice([photographs.astronaut, photographs.coffee, photographs.rocket])()
    top, left = rng.integers(0, 200, 2)
    return pasted(image, lambda c: photograph[top:, left:][: len(c), : len(c)] * 1.0, rng)


def _read(path):
    return np.asarray(Image.open(path))


def shop(count, data, rng):
    """Cartons on shelves and in the hand; the questions were photographed on other visits."""
    folder = data / "field/shop"
    products = (sorted(each.iterdir()) for each in sorted((folder / "teach").iterdir()))
    taught = [path for paths in products for path in rng.permutation(paths)[:count]]
    return tuple(
        Examples.of((_read(path), path.parent.name) for path in paths)
        for paths in (taught, sorted(folder.glob("ask/*/*")))
    )


def desk(count, data, rng):
    """Boxes round plain solids on a crowded desk, seen from above and from all sides."""
    folder, taught, asked = data / "field/desk", {}, []
    for name, objects in json.loads((folder / "truth.json").read_text("utf-8")).items():
        frame = _read(folder / name)
        for label, x, y, width, height, in_view in objects:
            if in_view >= 0.85 and min(x, y) >= 6:
                pair = frame[y - 6 : y + height + 6, x - 6 : x + width + 6].copy(), label
                (taught.setdefault(label, []) if name.startswith("ask") else asked).append(pair)
    chosen = (pairs[n] for pairs in taught.values() for n in rng.permutation(len(pairs))[:count])
    return Examples.of(chosen), Examples.of(asked)


# name: what makes the taught and the asked examples, from the data folder and a generator
SETS = {
    "Colour, 1 view": functools.partial(turntable, 1),
    "Colour, 4 views": functools.partial(turntable, 4),
    "Colour, 9 views": functools.partial(turntable, 9),
    "Another lamp, 4 views": functools.partial(turntable, 4, change=under_another_lamp),
    "Shaded backdrops, 4 views": functools.partial(turntable, 4, change=on_a_shaded_backdrop),
    "On photographs, 4 views": functools.partial(turntable, 4, change=on_a_photograph),
    "Grey, 4 views": functools.partial(turntable, 4, name="coil-20"),
    "Grey, 8 views": functools.partial(turntable, 8, name="coil-20"),
    "Cartons, 4 photographs": functools.partial(shop, 4),
    "Cartons, 16 photographs": functools.partial(shop, 16),
    "Desk, 16 boxes": functools.partial(desk, 16),
}
