"""A locating job with known answers, and how a locator does on it."""

import math
from collections.abc import Hashable
from time import perf_counter
from typing import NamedTuple

import numpy as np

from fastrec import Locator


class Taught(NamedTuple):
    """A teaching image, and points x + iy on it by which a match is judged."""

    image: np.ndarray
    label: Hashable
    marks: np.ndarray
    mask: np.ndarray | None = None
    viewpoint: float | None = None


class Target(NamedTuple):
    """An object in a scene.

    `places` holds where its marks lie, once for each way in which it fits on itself; with none,
    any match of the label will do. An `optional` one is neither missed nor false.
    """

    label: Hashable
    places: tuple[np.ndarray, ...] = ()
    pixels: float = math.inf  # how far the middle of the marks may be off
    degrees: float = math.inf
    optional: bool = False


class Job(NamedTuple):
    """What one model is taught, its scenes with their targets, and the options of `locate`."""

    taught: list[Taught]
    scenes: list[tuple[np.ndarray, list[Target]]]
    options: dict | None = None


class Figures(NamedTuple):
    found: float  # per cent of the targets
    false: float  # matches in 100 scenes
    pixels: float  # RMS, over the targets that were found
    degrees: float
    milliseconds: float


def centre_of(image):
    return complex(image.shape[1] - 1, image.shape[0] - 1) / 2


def mapped(matrix, points):
    x, y, w = np.asarray(matrix) @ [points.real, points.imag, np.ones(len(points))]
    return (x + 1j * y) / w


def fitted(taught):
    images, labels, _, masks, viewpoints = zip(*taught, strict=True)
    return Locator().fit(images, labels, masks=masks, viewpoints=viewpoints)


def fastrec_finder(job, teach=fitted):
    """A function from a scene to the label and marks of each match."""
    locator = teach(job.taught)
    return lambda scene: [
        (match.label, mapped(match.transform.params, job.taught[match.source].marks))
        for match in locator.locate(scene, **job.options or {})
    ]


def error_between(marks, places):
    """The shift and the turn in degrees from one set of marks to another; NaN if they have none."""
    arms = np.vdot(places - places.mean(), marks - marks.mean())
    turn = abs(np.angle(arms, deg=True)) if len(marks) > 1 else math.nan
    return abs(marks.mean() - places.mean()), turn


def judged(targets, answers):
    """The errors of the targets that have an answer, and the number of answers that have none."""
    errors, spare = [], dict(enumerate(answers))
    for target in sorted(targets, key=lambda each: each.optional):
        fits = [
            (number, error)
            for number, (label, marks) in spare.items()
            if label == target.label
            for error in [error_between(marks, each) for each in target.places] or [(math.nan,) * 2]
            if not (error[0] > target.pixels or error[1] > target.degrees)
        ]
        if fits:
            number, error = fits[0]
            del spare[number]
            errors += [] if target.optional else [error]
    return errors, len(spare)


def measure(jobs, finder=fastrec_finder):
    """The figures over all scenes of these jobs. NaN stands for what they cannot show."""
    errors, seconds, n_targets, n_false = [], [], 0, 0
    for job in jobs:
        find = finder(job)
        find(job.scenes[0][0][::-1])  # loads the kernels
        for scene, targets in job.scenes:
            start = perf_counter()
            answers = find(scene)
            seconds.append(perf_counter() - start)
            hits, n_spare = judged(targets, answers)
            errors, n_false = errors + hits, n_false + n_spare
            n_targets += sum(not each.optional for each in targets)
    pixels, degrees = np.sqrt(np.mean(np.square(errors or [(math.nan,) * 2]), axis=0)).tolist()
    found = 100 * len(errors) / n_targets if n_targets else math.nan
    return Figures(found, 100 * n_false / len(seconds), pixels, degrees, 1e3 * np.mean(seconds))
