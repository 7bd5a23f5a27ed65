"""The default method: shortlist views and turns by their sketches, then match them cell by cell."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from fastrec.cache import Arrays, Cache
from fastrec.errors import BadImage
from fastrec.estimation.peaks import parabola_peak
from fastrec.imaging.backdrop import content_of
from fastrec.imaging.reading import Picture
from fastrec.lessons import Lesson, Material
from fastrec.parallel.batches import study
from fastrec.recognition import matching
from fastrec.recognition.framing import Framed
from fastrec.recognition.looks import N_CHANNELS, SIDE
from fastrec.recognition.sketches import all_round, likeness_of, sketches_of

GRID = N_CHANNELS, SIDE, SIDE
_N_TURNS = 24
_TURN = 2 * math.pi / _N_TURNS
_N_UPRIGHT, _N_PEAKS, _N_TURNED, _N_COVERED = 32, 3, 12, 64  # the lengths of the shortlists
_DOUBT = 0.02  # off the score of a match that needs a turn or a cover
_CLEAR = 0.88  # a score that leaves no reason to suspect a cover
_SHARPNESS = 20.0  # nats for each factor e in the unexplained share


@dataclass(frozen=True)
class ElasticViews:
    """A `RecognisingMethod` with each view's cells: on its object, and over its whole frame."""

    name: ClassVar[str] = "elastic"
    features_version: ClassVar[int] = 1
    known_score: ClassVar[float] = 0.86

    lessons: Sequence[Lesson] = ()
    objects: np.ndarray = field(default_factory=lambda: np.zeros((0, *GRID), np.uint8))
    frames: np.ndarray = field(default_factory=lambda: np.zeros((0, *GRID), np.uint8))
    options: dict[str, Any] = field(default_factory=dict)

    def taught(self, materials: Iterable[Material]) -> Self:
        lessons, objects, frames = zip(*study(_view, materials), strict=True)
        stacks = np.vstack([self.objects, objects]), np.vstack([self.frames, frames])
        return type(self)((*self.lessons, *lessons), *stacks)

    def only(self, kept: Sequence[int]) -> Self:
        lessons = [self.lessons[number] for number in kept]
        return type(self)(lessons, self.objects.take(kept, 0), self.frames.take(kept, 0))

    def features(self) -> Arrays:
        return {"objects": self.objects, "frames": self.frames}

    def restored(self, lessons: Sequence[Lesson], cache: Cache) -> Self:
        shape = len(lessons), *GRID
        objects, frames = (cache.array(name, np.uint8, shape) for name in ("objects", "frames"))
        return type(self)(lessons, objects, frames)

    def compare(self, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
        """For each view, a score from 0 to 1 and a log-likelihood up to a constant.

        A view that makes no shortlist scores zero.
        """
        query, scores = Framed(picture), np.zeros(len(self.objects))

        def verify(cells: np.ndarray, chosen: np.ndarray, doubt: float, covered: bool) -> None:
            found = np.empty(len(chosen))
            matching.match(cells, self.frames if covered else self.objects, chosen, covered, found)
            scores[chosen] = np.maximum(scores[chosen], found - doubt)

        grids = query.object_cells([n * _TURN for n in range(_N_TURNS // 4)])
        likeness = likeness_of(all_round(sketches_of(grids)), self._sketches[0])
        verify(grids[0], _best(likeness[0], _N_UPRIGHT), 0, False)
        if peaks := _promising_turns(likeness):
            turned = query.object_cells([angle for _, angle in peaks])
            for (turn, _), cells in zip(peaks, turned, strict=True):
                verify(cells, _best(likeness[turn], _N_TURNED), _DOUBT, False)
        if query.is_crop and scores.max() < _CLEAR:
            cells = query.frame_cells()
            verify(
                cells,
                _best(likeness_of(sketches_of(cells), self._sketches[1])[0], _N_COVERED),
                _DOUBT,
                True,
            )
        return scores, -_SHARPNESS * np.log(1.02 - scores)

    @functools.cached_property
    def _sketches(self) -> tuple[np.ndarray, np.ndarray]:
        return sketches_of(self.objects), sketches_of(self.frames)


def _view(material: Material) -> tuple[Lesson, np.ndarray, np.ndarray]:
    """A lesson, less most of a wide backdrop, and its two grids of cells."""
    lesson = material.read()
    framed = Framed(picture := lesson.picture())
    if picture.grey.min() == picture.grey.max():
        raise BadImage("it has no contrast")
    if lesson.is_whole and not framed.is_crop:
        kept = picture.opaque
        lesson = lesson.around(content_of(np.asarray(lesson.pixels)) if kept is None else kept)
        framed = Framed(lesson.picture())
    return lesson, framed.object_cells([0.0])[0], framed.frame_cells()


def _best(values: np.ndarray, count: int) -> np.ndarray:
    return (
        np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    )


def _promising_turns(likeness: np.ndarray) -> list[tuple[int, float]]:
    """The peaks over turns that rival the upright query, each with its interpolated angle."""
    top, peaks = likeness.max(axis=1).tolist(), []
    for turn in sorted(range(_N_TURNS), key=lambda turn: -top[turn]):
        around = [turn - 1, turn, (turn + 1) % _N_TURNS]
        if top[turn] >= max(top[around[0]], top[around[2]], top[0] - 0.01):
            offset = parabola_peak(*likeness[around, likeness[turn].argmax()].tolist())
            peaks.append((turn, (turn + offset) * _TURN))
        if len(peaks) == _N_PEAKS:
            break
    return peaks
