"""Which lessons of a label show the same look.

Each is sought by the views that the label has so far. A close fit is pooled into that view. A fair
fit becomes a view of its own in the same frame. One that does not fit starts a frame of its own.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.errors import blamed_on
from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import grey_of
from fastrec.lessons import Lesson, Material
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.library import Library
from fastrec.locating.search import search
from fastrec.locating.teaching.describing import appearance_of
from fastrec.locating.teaching.outlining import (
    check_shows_one_object,
    footprint,
    narrowed,
    outlined,
)
from fastrec.locating.teaching.pooling import pooled
from fastrec.locating.teaching.template import Template
from fastrec.locating.teaching.variation import agreement_with, with_bars_for
from fastrec.parallel.batches import stream, study
from fastrec.protocols import Photograph, SearchOptions
from fastrec.repertoire import Repertoire, Role

Views = Repertoire[Appearance]


class Seed(NamedTuple):
    """The first lesson of a view, by itself. Aligning to it lets no error add up."""

    number: int
    template: Template
    appearance: Appearance


class Fit(NamedTuple):
    """Where a seed's object lies in another lesson."""

    seed: Seed
    pose: Pose
    closeness: float  # its fit as a copy
    covered: np.ndarray


def extended(known: Views, materials: Sequence[Material], colour: bool) -> Views:
    """A repertoire with more lessons. A refused one raises a `LessonError`."""
    first = len(known.lessons)
    labels = {each.label for each in known.lessons.values() if each.viewpoint is None}
    jobs = []
    for number, material in enumerate(materials, first):
        flat = material.viewpoint is None
        jobs.append((number, material, not (flat and material.label in labels)))
        labels |= {material.label} if flat else set()
    known = known.joined(study(functools.partial(_studied, colour=colour), jobs))
    families = known.families(known.lessons.keys() - known.roles.keys())
    return known.joined(stream(functools.partial(_grouped, first=first, colour=colour), families))


def _studied(job: tuple[int, Material, bool], colour: bool) -> Views:
    """One lesson, and its view if there is no other that it might join."""
    number, material, is_first = job
    lesson = outlined(material.read())
    if not is_first:
        return Repertoire({number: lesson})
    check_shows_one_object(lesson)
    appearance = appearance_of(
        Template.of(lesson, lesson.own_pose, colour), lesson.viewpoint is not None
    )
    role = Role(number, number, lesson.own_pose)
    return Repertoire({number: lesson}, {number: role}, {number: appearance})


def _grouped(family: Views, first: int, colour: bool) -> Views:
    """One label's lessons, after each that had no role has been given one."""
    lessons, roles = dict(family.lessons), dict(family.roles)
    seeds, changed = list(family.features), dict[int, list[int]]()

    @functools.cache
    def seed_of(number: int) -> Seed:
        template = Template.of(lessons[number], roles[number].pose, colour)
        return Seed(number, template, appearance_of(template))

    for number in (each for each in lessons if each not in family.roles):
        half = tuning.MOST_VIEWS_TRIED // 2
        tried = [seed_of(each) for each in dict.fromkeys(seeds[:half] + seeds[-half:])]
        with blamed_on(number - first):
            lessons[number], roles[number] = _placed(number, lessons[number], tried, roles)
            if roles[number].seed == number:
                check_shows_one_object(lessons[number])
                seeds.append(seed_of(number).number)
        changed |= {roles[number].seed: [], roles[number].source: []}
    for number, role in roles.items():
        for seed in {role.seed, role.source} & changed.keys():
            changed[seed].append(number)
    features = dict(family.features)
    for seed, (_, *others) in changed.items():
        template = seed_of(seed).template
        for number in others:
            template = pooled(template, lessons[number], roles[number].pose)
        features[seed] = appearance_of(template) if others else seed_of(seed).appearance
    few = seeds[: tuning.FEW_VIEWS]
    agreements = [
        agreement_with(
            _photograph_of(lessons[seed]), [seed_of(each).appearance for each in few[:n]]
        )
        for n, seed in enumerate(few[1:], 1)
    ]
    least = min(agreements, default=1.0)
    features = {seed: with_bars_for(each, least, len(seeds)) for seed, each in features.items()}
    return Repertoire(lessons, roles, features)


def _photograph_of(lesson: Lesson) -> Photograph:
    pixels = np.asarray(lesson.pixels)
    return Photograph(grey_of(pixels), pixels if pixels.ndim == 3 else None)


def _placed(
    number: int, lesson: Lesson, seeds: list[Seed], roles: dict[int, Role]
) -> tuple[Lesson, Role]:
    """A lesson's role, and the lesson without whatever else its image shows."""
    if fit := _best_fit(lesson, seeds):
        lesson, source = narrowed(lesson, fit.covered), roles[fit.seed.number].source
        if fit.closeness >= tuning.POOL_FIT:
            return lesson, Role(fit.seed.number, source, lesson.pose or fit.pose)
        # Alignments are not chained, lest their errors add up.
        if lesson.pose or (source == fit.seed.number and fit.closeness >= tuning.FRAME_FIT):
            return lesson, Role(number, source, lesson.pose or fit.pose)
    elif lesson.pose:
        lesson = narrowed(lesson, footprint(seeds[0].template, lesson, lesson.pose))
    return lesson, Role(number, number, lesson.own_pose)


def _best_fit(lesson: Lesson, seeds: list[Seed]) -> Fit | None:
    """The best match that agrees with the lesson's mask, and with its pose if it has one."""
    mask, options = np.asarray(lesson.mask), SearchOptions()
    if lesson.pose:
        x, y, angle, _ = lesson.pose.shifted(-lesson.corner)
        near, turn = tuning.POSE_PIXELS, tuning.POSE_DEGREES
        box = x - near, y - near, x + near, y + near
        options = SearchOptions(angles=(angle - turn, angle + turn), box=box)
    library = Library([seed.appearance for seed in seeds])
    for found in search(library, _photograph_of(lesson), options, np.zeros(len(seeds))):
        seed, pose = seeds[found.view], found.pose.shifted(lesson.corner)
        covered = footprint(seed.template, lesson, pose)
        smaller = min(np.count_nonzero(covered), np.count_nonzero(mask))
        if np.count_nonzero(covered & mask) > tuning.MIN_OVERLAP * smaller:
            return Fit(seed, pose, found.fit, covered)
    return None
