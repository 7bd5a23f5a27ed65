"""The default method: shortlist views and turns by their sketches, then match them cell by cell."""

import functools
import math
from dataclasses import dataclass, field

import numpy as np

from fastrec.batches import study
from fastrec.images import ImageLike, Picture, read_image
from fastrec.mixture.cells import matching
from fastrec.mixture.cells.framing import Framed
from fastrec.mixture.cells.looks import N_CHANNELS, SIDE
from fastrec.mixture.cells.sketches import all_round, likeness_of, sketches_of
from fastrec.recognition.thumbnails import no_thumbnails, thumbnail

GRID = N_CHANNELS, SIDE, SIDE
_N_TURNS = 24
_TURN = 2 * math.pi / _N_TURNS
_N_UPRIGHT, _N_PEAKS, _N_TURNED, _N_COVERED = 32, 3, 12, 64  # the lengths of the shortlists
_DOUBT = 0.02  # off the score of a match that needs a turn or a cover
_CLEAR = 0.88  # a score that leaves no reason to suspect a cover
_SHARPNESS = 20.0  # nats for each factor e in the unexplained share


@dataclass(frozen=True)
class ElasticViews:
    """The cells of each view, as bytes: on its object, and over its whole frame."""

    objects: np.ndarray = field(default_factory=lambda: np.zeros((0, *GRID), np.uint8))
    frames: np.ndarray = field(default_factory=lambda: np.zeros((0, *GRID), np.uint8))
    thumbnails: np.ndarray = field(default_factory=no_thumbnails)

    known_score = 0.86

    def taught(self, images: list[ImageLike]) -> "ElasticViews":
        """These views and some more."""
        old, new = (
            (self.objects, self.frames, self.thumbnails),
            zip(*study(_view, images), strict=True),
        )
        return ElasticViews(*map(np.vstack, zip(old, new, strict=True)))

    def only(self, kept: np.ndarray) -> "ElasticViews":
        """The views with these numbers."""
        return ElasticViews(self.objects[kept], self.frames[kept], self.thumbnails[kept])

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


def _view(image: ImageLike) -> tuple[np.ndarray, ...]:
    picture = read_image(image)
    framed = Framed(picture)
    if picture.grey.min() == picture.grey.max():
        raise ValueError("it has no contrast")
    return (
        framed.object_cells([0.0])[0],
        framed.frame_cells(),
        thumbnail(picture.grey, framed.centre, 2.2 * framed.radius),
    )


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
            before, peak, after = likeness[around, likeness[turn].argmax()].tolist()
            offset = 0.5 * (after - before) / (2 * peak - before - after + 1e-9)
            peaks.append((turn, (turn + offset) * _TURN))
        if len(peaks) == _N_PEAKS:
            break
    return peaks
