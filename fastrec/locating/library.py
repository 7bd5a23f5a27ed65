"""The appearances of all views, stacked for the kernels."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance, Layers
from fastrec.repertoire import View


class Turntables(NamedTuple):
    """What links the views of solids. A flat view leads itself, and has no viewpoint."""

    leaders: np.ndarray  # for each view, the one that votes in its stead
    rings: list[list[int]]  # each solid's views, in the order of their viewpoints
    viewpoints: dict[int, float]  # of the views on a ring


class Stack(NamedTuple):
    """The arrays of `Appearance`, with one entry a view."""

    voters: np.ndarray
    edge_points: np.ndarray
    gists: np.ndarray
    swatches: np.ndarray
    coarse: Layers

    @classmethod
    def of(cls, appearances: Sequence[Appearance]) -> "Stack":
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


def stacked(records: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` for arrays of one record type, without its slow comparison of the types."""
    if len(filled := [each for each in records if len(each)]) < 2:
        return (filled or records)[0]
    return np.concatenate([each.view(np.uint8) for each in filled]).view(filled[0].dtype)


class Library:
    """Everything that a search reads, and the grids of poses that it has laid out lately."""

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
        numbers: dict[Hashable, int] = {}
        labels = [numbers.setdefault(view.label, len(numbers)) for view in views]
        self.labels = labels or [0] * len(appearances)
        self.sources = [view.source for view in views] or list(range(len(appearances)))
        self.coloured = self.stack.swatches["white"] > 0
        self.channels = np.array([each.channel for each in appearances])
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
        self.grids: dict[tuple, list] = {}
        self.rehearsed = False
