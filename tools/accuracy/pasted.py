"""Jobs whose scenes hold copies of the taught pixels, at exactly known poses."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastrec import Pose
from fastrec.synthetic import (
    BACKDROP,
    Cutout,
    photographed,
    sample_objects,
    sample_photograph,
    sample_solid,
)
from tools.accuracy.jobs import Job, Target, Taught, centre_of

GROUNDS = "brick", "grass", "gravel", "rocket", "moon", "immunohistochemistry", "clock"
PRINTS = "astronaut", "chelsea", "coffee", "camera", "rocket", "coins"
ARMS = np.array([-30, 30])  # from an object's centre to its marks
SPACING = 150  # pixels between the centres of objects of the usual size


class Stock(NamedTuple):
    """Objects of about 128 pixels: `flat(number)`, and `side(number, degrees round it)`."""

    count: int
    flat: Callable[[int], Cutout]
    side: Callable[[int, int], Cutout]


def samples():
    """Objects that need no data."""
    objects = list(sample_objects().values())
    side = functools.cache(lambda number, at: sample_solid(PRINTS[number], at))
    return Stock(len(objects), objects.__getitem__, side)


def turntable(views):
    """Objects from `load_coil`."""
    side = functools.cache(lambda number, at: Cutout.of(views[number, at * views.shape[1] // 360]))
    return Stock(len(views), lambda number: side(number, 0), side)


class Setting(NamedTuple):
    shape: tuple[int, int] = (480, 640)
    n_scenes: int = 120
    n_targets: int = 1
    n_strangers: int = 2
    cluttered: bool = True  # a photograph as the ground, under uneven light
    hidden: float = 0  # the share of each target that a stranger covers
    size: int = 1
    scales: tuple[float, float] = (1, 1)
    together: bool = False  # one model knows every object
    view_step: int = 0  # degrees between taught sides; the scenes show the sides between


SETTINGS = {
    "Plain, 320x240": Setting((240, 320), n_strangers=0, cluttered=False),
    "Clutter, 640x480": Setting(),
    "40 % hidden": Setting(hidden=0.4),
    "Absent": Setting(n_targets=0, n_strangers=4),
    "Scale 0.7 to 1.4": Setting(n_scenes=60, scales=(0.7, 1.4)),
    "8 in 1280x1024": Setting((1024, 1280), 20, n_targets=8, n_strangers=8),
    "5 megapixels": Setting((1944, 2592), 6, n_targets=3, size=3),
    "3 of all objects": Setting(n_scenes=40, n_targets=3, n_strangers=0, together=True),
    "Between 18 sides": Setting(
        n_scenes=60, n_targets=3, n_strangers=0, together=True, view_step=20
    ),
}


def jobs(setting, stock, seed=0):
    rng, everything = np.random.default_rng(seed), list(range(stock.count))
    groups = [everything] if setting.together else [[n] for n in everything[: setting.n_scenes]]
    options = {} if setting.scales == (1, 1) else {"scale_range": setting.scales}
    for known in groups:
        taught = [each for number in known for each in _lessons(setting, stock, number, rng)]
        count = setting.n_scenes // len(groups)
        yield Job(taught, [_scene(setting, stock, known, rng) for _ in range(count)], options)


def _lessons(setting, stock, number, rng):
    for at in range(0, 360, setting.view_step) if setting.view_step else [None]:
        cutout = _cutout(setting, stock, number, at)
        mask = cutout.alpha > 0.5 if setting.cluttered else None
        image = photographed(cutout.image, 1, rng)
        yield Taught(image, number, centre_of(image) + ARMS, mask, at)


def _cutout(setting, stock, number, at=None):
    cutout = stock.flat(number) if at is None else stock.side(number, at)
    return cutout if setting.size == 1 else cutout.zoomed(setting.size)


def _scene(setting, stock, known, rng):
    scene = np.full(setting.shape, BACKDROP)
    if setting.cluttered:
        scene = sample_photograph(rng.choice(GROUNDS), setting.shape)
    others, targets = np.setdiff1d(range(stock.count), known), []
    for n, place in enumerate(_places(setting, rng)):
        pose = Pose(place.real, place.imag, rng.uniform(-180, 180), rng.uniform(*setting.scales))
        if n < setting.n_strangers:
            _cutout(setting, stock, rng.choice(others)).paste(scene, pose)
            continue
        number, step = int(rng.choice(known)), setting.view_step
        at = int(rng.choice([at for at in range(0, 360, 5) if at % step])) if step else None
        (cutout := _cutout(setting, stock, number, at)).paste(scene, pose)
        if setting.hidden:
            _hide(scene, cutout, pose, stock.flat(rng.choice(others)), setting.hidden, rng)
        pixels, degrees = (8, 10) if step else (2 * setting.size, 2)
        targets.append(Target(number, (pose.to_image(ARMS),), pixels, degrees))
    if setting.cluttered:
        scene *= np.linspace(*rng.uniform(0.45, 1.1, 2), setting.shape[1])
    return photographed(scene, 4 if setting.cluttered else 2, rng), targets


def _places(setting, rng):
    """Random points, each in a cell of its own of a grid."""
    spacing = SPACING * setting.size * setting.scales[1]
    n_rows, n_columns = (int(side // spacing) for side in setting.shape)
    height, width = setting.shape[0] / n_rows, setting.shape[1] / n_columns
    for cell in rng.permutation(n_rows * n_columns)[: setting.n_strangers + setting.n_targets]:
        row, column = divmod(cell, n_columns)
        x, y = spacing / 2 + rng.random(2) * (width - spacing, height - spacing)
        yield complex(column * width + x, row * height + y)


def _hide(scene, cutout, pose, cover, share, rng):
    """Paste a cover at the greatest distance from which it hides `share` of the cutout."""
    rows, columns = np.nonzero(cutout.alpha > 0.5)
    points = pose.to_image(columns + 1j * rows - centre_of(cutout.alpha))
    direction, angle = np.exp(2j * np.pi * rng.random()), rng.uniform(-180, 180)
    for distance in range(SPACING, -1, -2):
        at = complex(pose.x, pose.y) + distance * direction
        over = Pose(at.real, at.imag, angle)
        under = np.round(over.to_object(points) + centre_of(cover.alpha))
        where = np.ravel_multi_index(
            (under.imag.astype(int), under.real.astype(int)), cover.alpha.shape, "clip"
        )
        if cover.alpha.flat[where].mean() >= share:
            break
    cover.paste(scene, over)
