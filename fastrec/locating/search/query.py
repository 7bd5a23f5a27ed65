"""What every stage of one search needs to know."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import (
    Matrix,
    Motion,
    place_of,
    pose_under,
    sizes_of,
    tilted_pose,
    turn_of,
)
from fastrec.geometry.poses import Pose
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.scene import Level, Scene
from fastrec.parallel import thread_count, thread_map
from fastrec.protocols import SearchOptions


class Batch(NamedTuple):
    """Some of an array of hypotheses, and the levels of the scene that suit them all."""

    hypotheses: np.ndarray
    indices: np.ndarray
    gist_level: Level
    coarse_level: Level


class Query(NamedTuple):
    """A library, the scene in which it is sought, and on what terms."""

    library: Library
    scene: Scene
    options: SearchOptions
    motion: Motion
    min_score: float

    @property
    def min_agreement(self) -> float:
        """The share of a proposal's edges that must agree."""
        return tuning.MIN_AGREEMENT * min(self.min_score / tuning.MIN_SCORE, 1)

    @property
    def keeps_size(self) -> bool:
        """Whether objects are sought at their taught size alone."""
        return self.options.scales == (1, 1) and not self.options.max_tilt

    @property
    def is_in_a_hurry(self) -> bool:
        """Whether a few clear matches may end the search.

        Those of solids are never so clear, and a pattern may be so at a wrong pose.
        """
        library = self.library
        is_unsure = library.albums or library.neighbours or library.has_patterns
        return bool(self.options.max_matches) and not is_unsure

    def allows(self, view: int, matrix: Matrix) -> tuple[bool, bool]:
        """Whether a hypothesis is within the ranges, and whether also within the region."""
        pose, tilt = self._placed(view, matrix)
        return (is_allowed := self.options.allows(pose, tilt)), is_allowed and self.options.covers(
            pose
        )

    def pose_of(self, view: int, matrix: Matrix) -> Pose:
        """The object's pose in the whole image, under a hypothesis."""
        return self._placed(view, matrix)[0]

    def _placed(self, view: int, matrix: Matrix) -> tuple[Pose, float]:
        origin, corner = self.library.appearances[view].origin, self.scene.corner
        if self.options.max_tilt:
            return tilted_pose(np.asarray(matrix), origin, corner)
        return pose_under(place_of(matrix) + corner, turn_of(matrix), origin), 0.0

    def in_batches(
        self,
        hypotheses: np.ndarray,
        chosen: np.ndarray,
        work: Callable[[Batch], object],
        cost: int = 1,
    ) -> None:
        """Work on the chosen hypotheses, on every thread if that many refinements are worth it."""
        load, common = cost * len(chosen), self.common_levels()
        groups = [(chosen, *common)] if common else self._grouped(hypotheses, chosen)
        n_parts = min(load // tuning.HYPOTHESES_A_THREAD, thread_count())
        n_parts = max(n_parts, load // tuning.HYPOTHESES_A_CALL, 1)

        def work_on(part: int) -> None:
            for indices, gist_level, coarse_level in groups:
                work(Batch(hypotheses, indices[part::n_parts].copy(), gist_level, coarse_level))

        thread_map(work_on, range(n_parts))

    def common_levels(self) -> tuple[Level, Level] | None:
        """Those for gist and points, if the same suit every hypothesis."""
        if not (self.library.common_steps and self.keeps_size) or self.options.polarity == "any":
            return None
        gist_step, coarse_step, channel = self.library.common_steps
        step_near = self.scene.pyramid.step_near
        return self._levels(step_near(gist_step), step_near(coarse_step), channel)

    def _levels(self, gist_step: int, coarse_step: int, channel: int) -> tuple[Level, Level]:
        return self.scene.level(gist_step, channel), self.scene.level(coarse_step, channel)

    def _grouped(
        self, hypotheses: np.ndarray, chosen: np.ndarray
    ) -> list[tuple[np.ndarray, Level, Level]]:
        """The chosen, by the levels that suit their gist and their points."""
        library, pyramid = self.library, self.scene.pyramid
        wanted = library.steps[hypotheses["view_number"][chosen]]
        if not self.keeps_size:
            wanted = wanted * sizes_of(hypotheses["matrix"][chosen])[:, None]
        keys = np.column_stack([pyramid.steps_near(wanted), hypotheses["channel"][chosen]])
        codes = keys @ (1 << 32, 1 << 16, 1)
        members = [(codes == code).nonzero()[0] for code in set(codes.tolist())]
        return [(chosen[each], *self._levels(*keys[each[0]].tolist())) for each in members]
