"""A library as the arrays of a model file, and back."""

from collections.abc import Sequence

import numpy as np

from fastrec.cache import FAR, Arrays, Cache, require
from fastrec.geometry.poses import Pose
from fastrec.imaging.pyramid import STEPS
from fastrec.locating.appearance import (
    BLOCK,
    COARSE_BLOCKS,
    EDGE_POINTS,
    FINE_BLOCKS,
    LAYOUT,
    MAX_REACH,
    N_PATCHES,
    VOTERS,
    Appearance,
    Layers,
)
from fastrec.locating.library import Library, Stack, stacked

_VIEW = np.dtype([("step", "i8"), ("origin", "f8", 3), ("own_votes", "f8")])
_STEPS = [step for step in STEPS if step <= 1024]


def arrays_of(library: Library) -> Arrays:
    """Everything in a library that takes time to derive."""
    views = [(each.step, each.origin[:3], each.own_votes) for each in library.appearances]
    fine = [each.fine for each in library.appearances if each.fine]
    none = Layers(np.zeros(0, LAYOUT), np.zeros((0, FINE_BLOCKS), BLOCK))
    return {
        "views": np.array(views, _VIEW),
        "leaders": library.turntables.leaders.astype(np.int64),
        "voters": library.stack.voters,
        "edge_points": library.stack.edge_points,
        "coarse/layouts": library.stack.coarse.layouts,
        "coarse/blocks": library.stack.coarse.blocks,
        "fine/layouts": stacked([each.layouts for each in (none, *fine)]),
        "fine/blocks": stacked([each.blocks for each in (none, *fine)]),
    }


def appearances_in(cache: Cache, solid: Sequence[bool]) -> tuple[list[Appearance], Stack]:
    """The appearance of each view, and the arrays that they share."""
    count = len(solid)
    views = cache.array("views", _VIEW, (count,), -FAR, FAR)
    voters = cache.array("voters", VOTERS, (count,), -FAR, FAR)
    require(np.isin(views["step"], _STEPS).all(), "a step is not one of the pyramid's")
    require((abs(views["own_votes"] - 0.5) <= 0.51).all(), "a share of votes is out of range")
    reach = np.hypot(voters["x"], voters["y"]).max(axis=1) / views["step"]
    require(reach.max() <= MAX_REACH, "a voter lies far outside its object")
    edge_points = cache.array("edge_points", EDGE_POINTS, (count,), -FAR, FAR)
    stack = Stack(voters, edge_points, _layers(cache, "coarse", count, COARSE_BLOCKS))
    layouts, blocks = _layers(cache, "fine", count - sum(solid), FINE_BLOCKS)
    fine = map(Layers, layouts[:, None], blocks[:, None])
    rows = zip(*(views[name].tolist() for name in ("step", "origin", "own_votes")), strict=True)
    appearances = [
        Appearance(
            step, Pose(*origin), votes, **stack.entry(n), fine=None if solid[n] else next(fine)
        )
        for n, (step, origin, votes) in enumerate(rows)
    ]
    return appearances, stack


def leaders_in(cache: Cache, rings: list[list[int]], count: int) -> np.ndarray:
    """Each view's leader, which is itself or on its own ring."""
    leaders, solids = cache.array("leaders", np.int64, (count,), 0, count - 1), np.arange(count)
    for ring in rings:
        solids[ring] = ring[0]
    require((solids[leaders] == solids).all(), "a view follows another object's")
    return leaders


def _layers(cache: Cache, name: str, count: int, capacity: int) -> Layers:
    layouts = cache.array(f"{name}/layouts", LAYOUT, (count,), -1e13, 1e13)
    n_patches, size, weights = (
        layouts["n_patches"],
        layouts["patch_blocks"],
        layouts["patch_weight"],
    )
    sound = (
        (n_patches >= 1) & (n_patches <= N_PATCHES) & (size >= 1) & (n_patches * size <= capacity)
    )
    sound &= np.isin(layouts["step"], _STEPS) & (layouts["grain"] >= 0)
    sound &= (layouts["radius"] > 0) & (layouts["radius"] < FAR)
    require(sound.all() and ((weights >= 0) & (weights <= 1)).all(), f"{name}/layouts is wrong")
    return Layers(layouts, cache.array(f"{name}/blocks", BLOCK, (count, capacity)))
