"""How a locator's lessons form views. A view is one look of an object, and is what is sought."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fastrec.cache import FAR, Arrays, Cache, require
from fastrec.geometry.poses import Pose
from fastrec.lessons import Lesson

_ROLE = np.dtype([("seed", "i8"), ("source", "i8"), ("pose", "f8", 3)])


class Role(NamedTuple):
    """What became of a lesson. Lessons are numbered in teaching order."""

    seed: int  # the first lesson of the view that it is pooled into
    source: int  # the lesson in whose terms a match of that view is reported
    pose: Pose  # of the object in its own whole image


class View(NamedTuple):
    """One look of an object, with its `source` image's `shape` and the object's `pose` there."""

    label: Hashable
    viewpoint: float | None
    shape: tuple[int, int]
    pose: Pose
    source: int
    seed: int


@dataclass(frozen=True)
class Repertoire[Features]:
    """Lessons and their roles by number, and each view's features by the number of its seed."""

    lessons: dict[int, Lesson] = field(default_factory=dict)
    roles: dict[int, Role] = field(default_factory=dict)
    features: dict[int, Features] = field(default_factory=dict)

    @classmethod
    def restored(cls, lessons: Sequence[Lesson], cache: Cache) -> Repertoire[Any]:
        """The inverse of `arrays`, with `None` for each view's features."""
        rows = cache.array("roles", _ROLE, (len(lessons),), -FAR, FAR)
        seeds, numbers = rows["seed"], np.arange(len(rows))
        ordered = ((rows["source"] >= 0) & (rows["source"] <= seeds) & (seeds <= numbers)).all()
        require(ordered and (seeds[seeds] == seeds).all(), "a lesson belongs to no view")
        columns = (rows[name].tolist() for name in Role._fields)
        roles = [
            Role(seed, source, Pose(*pose)) for seed, source, pose in zip(*columns, strict=True)
        ]
        features = dict.fromkeys(np.unique(seeds).tolist())
        return Repertoire(dict(enumerate(lessons)), dict(enumerate(roles)), features)

    def with_features(self, features: Iterable[Features]) -> Repertoire[Features]:
        """The same views with these features, in order."""
        return replace(self, features=dict(zip(self.features, features, strict=True)))

    def arrays(self) -> Arrays:
        """The roles, for a model file."""
        return role_arrays(self.roles.values())

    def views(self) -> list[View]:
        """The views, in the order of `features`."""
        views = []
        for seed in self.features:
            lesson, source = self.lessons[seed], self.roles[seed].source
            shape, pose = self.lessons[source].shape, self.roles[source].pose
            views.append(View(lesson.label, lesson.viewpoint, shape, pose, source, seed))
        return views

    def joined(self, others: Iterable[Repertoire[Features]]) -> Repertoire[Features]:
        """These entries, replaced by or followed by the others', in teaching order."""
        lessons, roles, features = dict(self.lessons), dict(self.roles), dict(self.features)
        for other in others:
            lessons |= other.lessons
            roles |= other.roles
            features |= other.features
        return Repertoire(_in_order(lessons), _in_order(roles), _in_order(features))

    def families(self, numbers: Iterable[int]) -> list[Repertoire[Features]]:
        """These lessons, each with those that it might be pooled with: its label's flat ones."""
        members: dict[Hashable, list[int]] = {self._family_of(number): [] for number in numbers}
        for number in self.lessons if members else ():
            members.get(self._family_of(number), []).append(number)
        return [self._part({number: number for number in each}) for each in members.values()]

    def only(self, kept: Sequence[int]) -> Repertoire[Features]:
        """These lessons, numbered afresh. A family that loses one loses its roles and views too."""
        broken = set(map(self._family_of, self.lessons.keys() - set(kept)))
        whole = [number for number in kept if self._family_of(number) not in broken]
        roles, seeds = {n: self.roles[n] for n in whole}, filter(self.features.__contains__, whole)
        left = Repertoire(self.lessons, roles, {n: self.features[n] for n in seeds})
        return left._part({old: new for new, old in enumerate(kept)})

    def ungrouped(self) -> list[Repertoire[Features]]:
        """The families that hold a lesson with no role."""
        return self.families(self.lessons.keys() - self.roles.keys())

    def _family_of(self, number: int) -> Hashable:
        lesson = self.lessons[number]
        return lesson.label, None if lesson.viewpoint is None else number

    def _part(self, renamed: dict[int, int]) -> Repertoire[Features]:
        part: Repertoire[Features] = Repertoire()
        for old, new in renamed.items():
            part.lessons[new] = self.lessons[old]
            if role := self.roles.get(old):
                part.roles[new] = Role(renamed[role.seed], renamed[role.source], role.pose)
            if old in self.features:
                part.features[new] = self.features[old]
        return part


def role_arrays(roles: Iterable[Role]) -> Arrays:
    """Roles as `Repertoire.restored` reads them."""
    return {"roles": np.array([(seed, source, pose[:3]) for seed, source, pose in roles], _ROLE)}


def _in_order[Features](entries: dict[int, Features]) -> dict[int, Features]:
    return {number: entries[number] for number in sorted(entries)}
