"""Running stage three on a table of candidates."""

from typing import NamedTuple

import numpy as np

from fastrec.jit import thread_count, thread_map
from fastrec.mixture.gradients import alignment, scoring
from fastrec.mixture.gradients.alignment import N_FACTS, N_PATCHES, STEP
from fastrec.mixture.gradients.candidates import (
    AT_X,
    AT_Y,
    BLUR,
    MERIT,
    N_COLUMNS,
    VIEW,
    XX,
    YX,
    at_of,
    row_of,
    shortlist,
    turn_of,
)
from fastrec.mixture.gradients.library import Library
from fastrec.mixture.gradients.scene import Scene

_WORTH_A_THREAD = 12  # candidates
_FOLLOWERS_A_ROUND = 12
_PARALLAX = -0.33, -0.2, -0.07, 0.07, 0.2, 0.33  # in radii of the object


class Checked(NamedTuple):
    """Aligned candidates, whose merit is now their score."""

    table: np.ndarray
    facts: np.ndarray  # (n, N_FACTS, N_PATCHES)
    shares: np.ndarray  # (n, N_PATCHES): how surely each patch shows the object

    def joined(self, other: "Checked") -> "Checked":
        """These candidates and then the others."""
        return Checked(*map(np.concatenate, zip(self, other, strict=True)))


class Checker(NamedTuple):
    """`n_free` is 3 for a rigid pose, or 4 with scale."""

    library: Library
    scene: Scene
    n_free: int
    min_score: float

    def check(self, table: np.ndarray) -> Checked:
        """Align and score on the coarse layer, each candidate in the plane that suits its scale."""
        library, scene, count = self.library, self.scene, len(table)
        facts = np.empty((count, N_FACTS, N_PATCHES), np.float32)
        checked = Checked(table, facts, np.empty((count, N_PATCHES), np.float32))
        views = table[:, VIEW].astype(np.intp)
        wanted = library.frames[views, STEP] * np.hypot(table[:, XX], table[:, YX])
        groups: dict[int, list[int]] = {}
        for index, step in enumerate(wanted.tolist()):
            groups.setdefault(scene.pyramid.step_near(step), []).append(index)
        planes = [
            (np.array(rows), scene.pyramid.plane(step), step) for step, rows in groups.items()
        ]

        def align(part: slice) -> None:
            for rows, plane, step in planes:
                mine = rows[part].copy()
                how = plane, step, scene.noise(step), self.n_free, 0.05, self.min_score**2
                layers = library.points, library.frames, views
                alignment.align(*layers, mine, *how, table, facts, np.empty((4, 4)))
                scoring.score(mine, library.weights, library.solid, *checked)

        n_parts = max(min(count // _WORTH_A_THREAD, thread_count()), count // 1000, 1)
        thread_map(align, [slice(part, None, n_parts) for part in range(n_parts)])
        return checked

    def with_followers(self, checked: Checked) -> Checked:
        """Add the views that the best leaders stand for: a sample, then those near its best."""
        hopeful = checked.table[checked.table[:, MERIT] >= 0.8 * self.min_score]
        leaders = shortlist(hopeful, self.library.radii, 3, 0.85)
        runs = [(leader, self.library.followers[int(leader[VIEW])]) for leader in leaders]
        while runs := [(leader, run) for leader, run in runs if len(run) > 1]:
            strides = [-(-len(run) // _FOLLOWERS_A_ROUND) for _, run in runs]
            tables = [
                self._stand_ins(leader, run[stride // 2 :: stride])
                for (leader, run), stride in zip(runs, strides, strict=True)
            ]
            more = self.check(np.concatenate(tables))
            checked = checked.joined(more)
            scores = np.split(
                more.table[:, MERIT], np.cumsum([len(each) for each in tables[:-1]], dtype=int)
            )
            for n, ((leader, run), stride) in enumerate(zip(runs, strides, strict=True)):
                best = stride // 2 + stride * int(scores[n].argmax())
                runs[n] = leader, run[max(best - stride + 1, 0) : best + stride]
        return checked

    def with_neighbours(self, checked: Checked) -> Checked:
        """Add the views on either side of the best ones, whose features lie some way sideways."""
        hopeful = checked.table[checked.table[:, MERIT] >= 0.9 * self.min_score]
        tables = []
        for row in shortlist(hopeful, self.library.radii, 1, 1.0):
            view = int(row[VIEW])
            sideways = (
                turn_of(row) * self.library.features[view].origin.turn * self.library.radii[view]
            )
            for shift in _PARALLAX if view in self.library.neighbours else ():
                tables.append(self._stand_ins(row, list(self.library.neighbours[view])))
                tables[-1][:, [AT_X, AT_Y]] += shift * sideways.real, shift * sideways.imag
        return checked.joined(self.check(np.concatenate(tables))) if tables else checked

    def polish(self, row: np.ndarray) -> np.ndarray:
        """Align a row on its view's fine layer, in place; returns the information on its pose."""
        layer = self.library.features[int(row[VIEW])].polish
        step = self.scene.pyramid.step_near(layer.frame[STEP] * abs(turn_of(row)))
        facts, information = np.empty((1, N_FACTS, N_PATCHES), np.float32), np.empty((4, 4))
        first, row[BLUR] = np.zeros(1, np.intp), 0
        how = self.scene.pyramid.plane(step), step, self.scene.noise(step), self.n_free, 0.02, 0.0
        layers = layer.points[None], layer.frame[None], first
        alignment.align(*layers, first, *how, row[None], facts, information)
        return information[: self.n_free, : self.n_free]

    def _stand_ins(self, leader: np.ndarray, views: list[int]) -> np.ndarray:
        """Candidates for `views` that have the object where `leader` has it."""
        old, table = (
            self.library.features[int(leader[VIEW])].origin,
            np.zeros((len(views), N_COLUMNS)),
        )
        for row, view in zip(table, views, strict=True):
            new = self.library.features[view].origin
            at = at_of(leader) + turn_of(leader) * old.to_image(new.to_object(0))
            row[:8] = row_of(view, 0, at, turn_of(leader) * old.turn / new.turn)
        return table
