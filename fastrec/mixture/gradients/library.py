"""The features of all views, stacked for the kernels, and the trials that search for them."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from fastrec.mixture.gradients import alignment, voting
from fastrec.mixture.gradients.features import Features
from fastrec.mixture.gradients.layers import Layer
from fastrec.mixture.gradients.turntable import followers_of
from fastrec.mixture.pyramid import nearest_step

_GRID_PITCH = 0.95  # cells that a typical voter moves from one angle or scale to the next
_MIN_VOTES = 0.25  # of those that the template itself gets


class Trials(NamedTuple):
    """Rows for `scanning` that share a plane, and how many cells their voters reach."""

    step: int
    rows: np.ndarray
    halo: int


class Library:
    """Arrays with one entry a view."""

    def __init__(self, features: list[Features]) -> None:
        self.solid = np.array([each.side is not None for each in features])
        self.voters = np.stack([each.voters for each in features])
        self.edge_points = np.stack([each.edge_points for each in features])
        self.points, self.frames, self.weights = map(
            np.stack, zip(*(each.check for each in features), strict=True)
        )
        self.features = [self._sharing_memory(view, each) for view, each in enumerate(features)]
        self.radii = self.frames[:, alignment.RADIUS].copy()
        self.reach = max(
            math.hypot(*each.origin[:2]) + each.check.frame[alignment.RADIUS] + 12 * each.step
            for each in features
        )
        self.followers, self.neighbours = self._turntables()
        self.rehearsed = False
        self._plans: dict[tuple, list[Trials]] = {}

    def trials(self, angles: tuple[float, float], scales: tuple[float, float]) -> list[Trials]:
        """A grid over these ranges for every leading view."""
        plans = self._plans if len(self._plans) < 8 else {}
        if (angles, scales) not in plans:
            self._plans = plans = plans | {(angles, scales): self._lay_out(angles, scales)}
        return plans[angles, scales]

    def _sharing_memory(self, view: int, features: Features) -> Features:
        check = Layer(self.points[view], self.frames[view], self.weights[view])
        return features._replace(
            voters=self.voters[view],
            edge_points=self.edge_points[view],
            check=check,
            polish=check if features.side else features.polish,
        )

    def _turntables(self) -> tuple[dict[int, list[int]], dict[int, tuple[int, int]]]:
        """The views that each leader stands for, and each view's neighbours round its object."""
        followers = {view: [view] for view, each in enumerate(self.features) if not each.side}
        sides = sorted((each.side, view) for view, each in enumerate(self.features) if each.side)
        neighbours: dict[int, tuple[int, int]] = {}
        for _, group in itertools.groupby(sides, lambda entry: entry[0].solid):
            ring = [view for _, view in group]
            followers |= followers_of(self.features, ring)
            neighbours |= {
                view: (ring[n - 1], ring[(n + 1) % len(ring)]) for n, view in enumerate(ring)
            }
        return followers, neighbours

    def _lay_out(self, angles: tuple[float, float], scales: tuple[float, float]) -> list[Trials]:
        rows: dict[int, list[tuple[float, ...]]] = {}
        halos: dict[int, int] = {}
        turn, growth = math.radians(angles[1] - angles[0]), math.log(scales[1] / scales[0])
        for view in self.followers:
            each = self.features[view]
            arms = np.hypot(each.voters[voting.X], each.voters[voting.Y])
            pitch = _GRID_PITCH * 2 * each.step / max(np.sqrt(np.mean(arms**2)), each.step)
            n_angles = min(max(math.ceil(turn / pitch), 1), voting.MAX_ANGLES)
            first = math.radians(angles[0] - each.origin.angle) + turn / n_angles / 2
            least = _MIN_VOTES * each.votes * voting.MAX_VOTES
            n_scales = max(math.ceil(growth / pitch), 1)
            for number in range(n_scales):
                scale = scales[0] * math.exp(growth * (number + 0.5) / n_scales)
                step = nearest_step(each.step * scale)
                row = view, scale, first, turn / n_angles, n_angles, least
                rows.setdefault(step, []).append(row)
                halos[step] = max(halos.get(step, 0), int(arms.max() * scale / (2 * step)) + 2)
        return [Trials(step, np.array(rows[step]), halos[step]) for step in sorted(rows)]
