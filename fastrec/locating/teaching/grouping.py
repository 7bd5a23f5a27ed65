"""Which lessons of a label show the same look.

Each is sought by the views that the label has so far. A close fit is pooled into that view. A fair
fit becomes a view of its own in the same frame. One that does not fit starts a frame of its own.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.geometry.poses import Pose
from fastrec.lessons import Lesson, Material
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.library import Library
from fastrec.locating.search import search
from fastrec.locating.teaching.describing import appearance_of
from fastrec.locating.teaching.outlining import footprint, narrowed, outlined
from fastrec.locating.teaching.pooling import pooled
from fastrec.locating.teaching.template import Template
from fastrec.parallel.batches import blamed_on, stream, study
from fastrec.protocols import SearchOptions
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
    score: float
    covered: np.ndarray


def extended(known: Views, materials: Sequence[Material]) -> Views:
    """A repertoire with more lessons. A refused one raises a `LessonError`."""
    first = len(known.lessons)
    labels = {each.label for each in known.lessons.values() if each.viewpoint is None}
    jobs = []
    for number, material in enumerate(materials, first):
        flat = material.viewpoint is None
        jobs.append((number, material, not (flat and material.label in labels)))
        labels |= {material.label} if flat else set()
    known = known.joined(study(_studied, jobs))
    families = known.families(known.lessons.keys() - known.roles.keys())
    return known.joined(stream(functools.partial(_grouped, first=first), families))


def _studied(job: tuple[int, Material, bool]) -> Views:
    """One lesson, and its view if there is no other that it might join."""
    number, material, is_first = job
    lesson = outlined(material.read())
    if not is_first:
        return Repertoire({number: lesson})
    appearance = appearance_of(Template.of(lesson, lesson.own_pose), lesson.viewpoint is not None)
    role = Role(number, number, lesson.own_pose)
    return Repertoire({number: lesson}, {number: role}, {number: appearance})


def _grouped(family: Views, first: int) -> Views:
    """One label's lessons, after each that had no role has been given one."""
    lessons, roles = dict(family.lessons), dict(family.roles)
    seeds, changed = list(family.features), dict[int, list[int]]()

    @functools.cache
    def seed_of(number: int) -> Seed:
        template = Template.of(lessons[number], roles[number].pose)
        return Seed(number, template, appearance_of(template))

    for number in (each for each in lessons if each not in family.roles):
        half = tuning.MOST_VIEWS_TRIED // 2
        tried = [seed_of(each) for each in dict.fromkeys(seeds[:half] + seeds[-half:])]
        with blamed_on(number - first):
            lessons[number], roles[number] = _placed(number, lessons[number], tried, roles)
            if roles[number].seed == number:
                seeds.append(seed_of(number).number)
        changed |= {roles[number].seed: [], roles[number].source: []}
    for number, role in roles.items():
        for seed in {role.seed, role.source} & changed.keys():
            changed[seed].append(number)
    features = {}
    for seed, (_, *others) in changed.items():
        template = seed_of(seed).template
        for number in others:
            template = pooled(template, lessons[number], roles[number].pose)
        features[seed] = appearance_of(template) if others else seed_of(seed).appearance
    return Repertoire(lessons, roles, features)


def _placed(
    number: int, lesson: Lesson, seeds: list[Seed], roles: dict[int, Role]
) -> tuple[Lesson, Role]:
    """A lesson's role, and the lesson without whatever else its image shows."""
    if fit := _best_fit(lesson, seeds):
        lesson, source = narrowed(lesson, fit.covered), roles[fit.seed.number].source
        if fit.score >= tuning.POOL_SCORE:
            return lesson, Role(fit.seed.number, source, lesson.pose or fit.pose)
        if lesson.pose or source == fit.seed.number:  # loose fits are not chained
            return lesson, Role(number, source, lesson.pose or fit.pose)
    elif lesson.pose:
        lesson = narrowed(lesson, footprint(seeds[0].template, lesson, lesson.pose))
    return lesson, Role(number, number, lesson.own_pose)


def _best_fit(lesson: Lesson, seeds: list[Seed]) -> Fit | None:
    """The best match that agrees with the lesson's mask, and with its pose if it has one."""
    grey, mask, options = lesson.picture().grey, np.asarray(lesson.mask), SearchOptions()
    if lesson.pose:
        x, y, angle, _ = lesson.pose.shifted(-lesson.corner)
        near, turn = tuning.POSE_PIXELS, tuning.POSE_DEGREES
        box = x - near, y - near, x + near, y + near
        options = SearchOptions(angles=(angle - turn, angle + turn), box=box)
    library = Library([seed.appearance for seed in seeds])
    for found in search(library, grey, options, np.zeros(len(seeds))):
        seed, pose = seeds[found.view], found.pose.shifted(lesson.corner)
        covered = footprint(seed.template, lesson, pose)
        smaller = min(np.count_nonzero(covered), np.count_nonzero(mask))
        if np.count_nonzero(covered & mask) > tuning.MIN_OVERLAP * smaller:
            return Fit(seed, pose, found.score, covered)
    return None
