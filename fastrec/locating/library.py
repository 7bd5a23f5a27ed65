"""The appearances of all views, stacked for the kernels."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastrec.indexing.links import Gazetteer
from fastrec.jit.records import stacked
from fastrec.lessons import label_numbers
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance, Layers
from fastrec.locating.landmarks import gazetteer_of, n_rings, texture_of
from fastrec.repertoire import View

_MOST_PLANS = 16


class Turntables(NamedTuple):
    """What links the views of solids. A flat view leads itself, and has no viewpoint."""

    leaders: np.ndarray  # for each view, the one that votes in its stead
    rings: list[list[int]]  # each solid's views, in the order of their viewpoints
    viewpoints: dict[int, float]  # of the views on a ring


class Album(NamedTuple):
    """The views of one label that are snapshots, with each one's own angle in radians."""

    views: np.ndarray
    angles: np.ndarray
    snapshots: np.ndarray


class Stack(NamedTuple):
    """The arrays of `Appearance`, with one entry a view."""

    voters: np.ndarray
    edge_points: np.ndarray
    gists: np.ndarray
    swatches: np.ndarray
    coarse: Layers

    @classmethod
    def of(cls, appearances: Sequence[Appearance]) -> Stack:
        """These views' arrays."""
        parts = [(a.voters, a.edge_points, a.gist, a.swatches, *a.coarse) for a in appearances]
        voters, edge_points, gists, swatches, *coarse = map(stacked, zip(*parts, strict=True))
        return cls(voters, edge_points, gists, swatches, Layers(*coarse))

    def entry(self, view: int) -> dict:
        """One view's fields of `Appearance`, in this memory."""
        own = slice(view, view + 1)
        return {
            "voters": self.voters[own],
            "edge_points": self.edge_points[own],
            "gist": self.gists[own],
            "swatches": self.swatches[own],
            "coarse": Layers(self.coarse.layouts[own], self.coarse.blocks[own]),
        }


class Library:
    """Everything that a search reads, and the plans that it has laid out lately."""

    def __init__(
        self,
        appearances: Sequence[Appearance],
        turntables: Turntables | None = None,
        stack: Stack | None = None,
        views: Sequence[View] = (),
    ) -> None:
        self.turntables = turntables or Turntables(np.arange(len(appearances)), [], {})
        self.stack = stack or Stack.of(appearances)
        self.appearances = [
            each if stack else each._replace(**self.stack.entry(view))
            for view, each in enumerate(appearances)
        ]
        self.solid = np.array([each.fine is None for each in appearances])
        self.labels = label_numbers(view.label for view in views) or [0] * len(appearances)
        self.n_labels = max(self.labels) + 1
        self.sources = [view.source for view in views] or list(range(len(appearances)))
        self.channels = np.array([each.channel for each in appearances])
        self.in_relief = np.array([each.in_relief for each in appearances])
        self.round = np.array([each.symmetry == 0 for each in appearances])
        self.steps = np.column_stack([self.stack.gists["step"], self.stack.coarse.layouts["step"]])
        kinds = set(map(tuple, np.column_stack([self.steps, self.channels]).tolist()))
        self.common_steps = kinds.pop() if len(kinds) == 1 else None  # and channel
        lengths = np.zeros(len(appearances))
        np.maximum.at(lengths, self.labels, self.stack.gists["edge_energy"] * self.steps[:, 0])
        self.edge_lengths = lengths[self.labels].tolist()  # the most that each view's label has
        self.radii = self.stack.coarse.layouts["radius"].copy()
        self.reach = max(
            abs(each.origin.place) + radius + tuning.REGION_MARGIN * each.step
            for each, radius in zip(appearances, self.radii.tolist(), strict=True)
        )
        leaders = self.turntables.leaders.tolist()
        self.followers: dict[int, list[int]] = {leader: [] for leader in sorted(set(leaders))}
        self.neighbours: dict[int, tuple[int, int]] = {}
        for ring in self.turntables.rings:
            for n, view in enumerate(ring):
                self.followers[leaders[view]].append(view)
                self.neighbours[view] = ring[n - 1], ring[(n + 1) % len(ring)]
        self.origin_turns = np.array([each.origin.turn for each in appearances])
        self.voting_steps = np.array([each.step for each in appearances])
        self.patterned = self.in_relief | (self.steps[:, 0] > tuning.PATTERNED * self.voting_steps)
        self.has_patterns = bool(self.patterned.any())
        self.textures = np.array([texture_of(each) for each in appearances])
        # A pattern's landmarks are all alike, and do not say where it lies.
        self.textured = (self.textures >= tuning.TEXTURED) & ~self.in_relief
        self.albums = _albums(appearances, self.labels)
        self.in_album = np.array([each.snapshot is not None for each in appearances])
        self.rehearsed = False
        self._plans: dict[Hashable, Any] = {}
        self._gazetteers: dict[int, Gazetteer] = {}

    def remembered[Plan](self, ranges: Hashable, lay_out: Callable[[], Plan]) -> Plan:
        """What `lay_out` makes for some ranges of pose. It depends on no scene."""
        if (plan := self._plans.get(ranges)) is None:
            kept, plan = self._plans if len(self._plans) < _MOST_PLANS else {}, lay_out()
            self._plans = kept | {ranges: plan}  # a new dict, as threads may be reading
        return plan

    def gazetteer(self, max_tilt: float) -> Gazetteer:
        """The landmarks at tilts up to this one."""
        if (count := n_rings(max_tilt)) not in self._gazetteers:
            self._gazetteers[count] = gazetteer_of(self.appearances, count)
        return self._gazetteers[count]


def _albums(appearances: Sequence[Appearance], labels: list[int]) -> list[Album]:
    pages: dict[int, list[tuple[int, float, np.ndarray]]] = {}
    for view, each in enumerate(appearances):
        if each.snapshot is not None:
            pages.setdefault(labels[view], []).append((view, each.origin.angle, each.snapshot))
    columns = (zip(*each, strict=True) for each in pages.values())
    return [
        Album(np.array(views), np.radians(angles), stacked(own)) for views, angles, own in columns
    ]
