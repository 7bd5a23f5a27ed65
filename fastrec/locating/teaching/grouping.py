"""Which lessons of a label show the same look.

Each is sought by the views that the label has so far. A close fit is pooled into that view. A fair
fit becomes a view of its own in the same frame. One that does not fit starts a frame of its own.
"""

import contextlib
import functools
import itertools
import operator
from collections.abc import Hashable, Iterable, Sized
from typing import Any, NamedTuple

import numpy as np

from fastrec.errors import BadImage, blamed_on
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
from fastrec.locating.teaching.snapshots import Figures, figures_of, masked, snapshots_of
from fastrec.locating.teaching.template import Template
from fastrec.locating.teaching.variation import agreement_with, with_bars_for
from fastrec.parallel.batches import stream
from fastrec.parallel.processes import in_processes
from fastrec.parallel.studying import study
from fastrec.protocols import Photograph, SearchOptions
from fastrec.repertoire import Repertoire, Role

Views = Repertoire[Appearance]
_WORTH_PROCESSES = 300  # lessons; they take twice as long as processes do to start


class Job(NamedTuple):
    """A lesson that is yet to be read."""

    number: int
    material: Material
    is_first: bool  # of its family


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


def extended(known: Views, materials: Iterable[Material], colour: bool) -> Views:
    """A repertoire with more lessons. A refused one raises a `LessonError`."""
    first, studied = len(known.lessons), functools.partial(_studied, colour=colour)
    labels = {each.label for each in known.lessons.values() if each.viewpoint is None}
    given: list[Hashable] = []

    def job_for(material: Material) -> Job:
        is_first = material.viewpoint is not None or material.label not in labels
        labels.update([material.label] if material.viewpoint is None else [])
        given.append(material.label)
        return Job(first + len(given) - 1, material._replace(label=None), is_first)

    # Threads queue for Python's lock, so many lessons go to processes. Of a stream, the rest do.
    jobs, is_stream = map(job_for, materials), not isinstance(materials, Sized)
    parts = study(studied, itertools.islice(jobs, _WORTH_PROCESSES)) if is_stream else []
    is_long = operator.length_hint(parts if is_stream else materials) >= _WORTH_PROCESSES
    with in_processes() if is_long else contextlib.nullcontext():
        rest = (e._replace(material=e.material.portable()) if is_long else e for e in jobs)
        parts += study(studied, rest if is_stream else list(rest), len(parts))
        return regrouped(
            _labelled(known.joined(parts), dict(enumerate(given, first))), colour, first
        )


def regrouped(views: Views, colour: bool, first: int = 0) -> Views:
    """With a role for every lesson. A refusal counts the lessons from `first`."""
    nameless = [_labelled(each, dict.fromkeys(each.lessons)) for each in views.ungrouped()]
    grouped = views.joined(
        stream(functools.partial(_grouped, first=first, colour=colour), nameless)
    )
    return _labelled(grouped, {number: lesson.label for number, lesson in views.lessons.items()})


def _labelled(views: Views, labels: dict[int, Any]) -> Views:
    """Labels stay behind while their lessons travel, since a copy of one need not equal it."""
    lessons = {
        number: views.lessons[number]._replace(label=label) for number, label in labels.items()
    }
    return views.joined([Repertoire(lessons)])


def _studied(job: Job, colour: bool) -> Views:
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
    seeds, changed = list(family.features), set[int]()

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
        changed |= {roles[number].seed, roles[number].source}
    placed = Repertoire(lessons, roles, family.features)
    if colour and (figures := figures_of([lessons[seed] for seed in seeds])):
        features = _as_snapshots(placed, seeds, figures)
    else:
        changed |= {seed for seed, each in family.features.items() if each.snapshot is not None}
        features = family.features | {
            seed: _pooled(placed, seed, seed_of(seed).template) or seed_of(seed).appearance
            for seed in sorted(changed)
        }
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


def _pooled(family: Views, seed: int, template: Template) -> Appearance | None:
    """A seed's appearance with the lessons that are aligned to it, if there are any."""
    others = [
        n for n, role in family.roles.items() if n != seed and seed in (role.seed, role.source)
    ]
    for number in others:
        template = pooled(template, family.lessons[number], family.roles[number].pose)
    return appearance_of(template) if others else None


def _as_snapshots(family: Views, seeds: list[int], figures: Figures) -> dict[int, Appearance]:
    """All of a label's appearances afresh, as each one's mask depends on the others."""
    appearances, centroids = [], []
    for seed, figure in zip(seeds, figures.masks, strict=True):
        lesson, pose = family.lessons[seed], family.roles[seed].pose
        try:
            template = Template.of(masked(lesson, figure, figures.step), pose, colour=True)
            appearances.append(_pooled(family, seed, template) or appearance_of(template))
        except BadImage:  # the figure is too plain by itself
            appearances.append(appearance_of(Template.of(lesson, pose, colour=True)))
        centroids.append(pose.place - appearances[-1].origin.place)
    pages = snapshots_of(figures, [family.lessons[seed] for seed in seeds], centroids)[:, None]
    return {
        seed: a._replace(snapshot=page)
        for seed, a, page in zip(seeds, appearances, pages, strict=True)
    }


def _photograph_of(lesson: Lesson) -> Photograph:
    pixels = np.asarray(lesson.pixels)
    return Photograph(grey_of(pixels), pixels if pixels.ndim == 3 else None)


def _placed(
    number: int, lesson: Lesson, seeds: list[Seed], roles: dict[int, Role]
) -> tuple[Lesson, Role]:
    """A lesson's role, and the lesson without whatever else its image shows."""
    if not seeds:
        return lesson, Role(number, number, lesson.own_pose)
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
