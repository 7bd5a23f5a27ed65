"""The appearances of all views, stacked for the kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance, Layers


class Turntables(NamedTuple):
    """What links the views of solids. A flat view leads itself, and has no viewpoint."""

    leaders: np.ndarray  # for each view, the one that votes in its stead
    rings: list[list[int]]  # each solid's views, in the order of their viewpoints
    viewpoints: dict[int, float]  # of the views on a ring


class Stack(NamedTuple):
    """The arrays of `Appearance`, with one entry a view."""

    voters: np.ndarray
    edge_points: np.ndarray
    coarse: Layers

    @classmethod
    def of(cls, appearances: Sequence[Appearance]) -> "Stack":
        """These views' arrays."""
        parts = [(each.voters, each.edge_points, *each.coarse) for each in appearances]
        voters, edge_points, layouts, blocks = map(stacked, zip(*parts, strict=True))
        return cls(voters, edge_points, Layers(layouts, blocks))

    def entry(self, view: int) -> dict:
        """One view's fields of `Appearance`, in this memory."""
        own = slice(view, view + 1)
        coarse = Layers(self.coarse.layouts[own], self.coarse.blocks[own])
        return {"voters": self.voters[own], "edge_points": self.edge_points[own], "coarse": coarse}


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
    ) -> None:
        self.turntables = turntables or Turntables(np.arange(len(appearances)), [], {})
        self.stack = stack or Stack.of(appearances)
        self.appearances = [
            each if stack else each._replace(**self.stack.entry(view))
            for view, each in enumerate(appearances)
        ]
        self.solid = np.array([each.fine is None for each in appearances])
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
