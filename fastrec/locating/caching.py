"""A library as the arrays of a model file, and back."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastrec.cache import FAR, Arrays, Cache, require
from fastrec.geometry.poses import Pose
from fastrec.imaging.colour import Channel
from fastrec.imaging.pyramid import STEPS
from fastrec.imaging.reading import frozen
from fastrec.indexing.landmarks import landmark_arrays, restored_landmarks
from fastrec.jit.records import stacked
from fastrec.jit.simd import LANES
from fastrec.locating.appearance import (
    BLOCK,
    COARSE_BLOCKS,
    EDGE_POINTS,
    FINE_BLOCKS,
    GIST,
    GIST_POINTS,
    GIST_WIDTH,
    LAYOUT,
    MAX_REACH,
    N_PATCHES,
    SNAPSHOT,
    SNAPSHOT_POINTS,
    SWATCHES,
    VOTERS,
    Appearance,
    Layers,
    Portrait,
)
from fastrec.locating.library import Library, Stack

_VIEW = np.dtype(
    [
        ("step", "i8"),
        ("in_relief", "i8"),
        ("origin", "f8", 3),
        ("own_votes", "f8"),
        ("channel", "i8"),
        ("symmetry", "i8"),
    ]
)
_PORTRAIT = np.dtype([("height", "i8"), ("width", "i8"), ("step", "i8"), ("zero", "f8", 2)])
_STEPS = [step for step in STEPS if step <= 1024]


def arrays_of(library: Library) -> Arrays:
    """Everything in a library that takes time to derive."""
    views = [
        (each.step, each.in_relief, each.origin[:3], each.own_votes, each.channel, each.symmetry)
        for each in library.appearances
    ]
    fine = [each.fine for each in library.appearances if each.fine]
    none = Layers(np.zeros(0, LAYOUT), np.zeros((0, FINE_BLOCKS), BLOCK))
    portraits = [each.portrait for each in library.appearances if each.portrait]
    frames = [(*p.grey.shape, p.step, (p.zero.real, p.zero.imag)) for p in portraits]
    images = [image.ravel() for each in portraits for image in (each.grey, each.cover)]
    landmarks = [each.landmarks[0] for each in library.appearances]
    snapshots = [each.snapshot for each in library.appearances if each.snapshot is not None]
    return {
        **landmark_arrays(landmarks),
        "snapshots/views": np.flatnonzero(library.in_album).astype(np.int64),
        "snapshots/all": stacked([np.zeros(0, SNAPSHOT), *snapshots]),
        "gists": library.stack.gists,
        "swatches": library.stack.swatches,
        "portraits/frames": np.array(frames, _PORTRAIT),
        "portraits/images": np.concatenate([np.zeros(0, np.uint8), *images]),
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
    known = np.isin(views["channel"], list(Channel)) & np.isin(views["symmetry"], range(13))
    swatches = cache.array("swatches", SWATCHES, (count,), -FAR, FAR)
    require(known.all() and (swatches["patch"].view(np.uint8) < N_PATCHES).all(), "a view is wrong")
    coarse = _layers(cache, "coarse", count, COARSE_BLOCKS)
    stack = Stack(voters, edge_points, _gists(cache, count), swatches, coarse)
    layouts, blocks = _layers(cache, "fine", n_flat := count - sum(solid), FINE_BLOCKS)
    fine = map(Layers, layouts[:, None], blocks[:, None], strict=True)
    portraits = _portraits(cache, n_flat)
    landmarks, snapshots = restored_landmarks(cache, count), _snapshots(cache, count)
    rows = zip(*(views[name].tolist() for name in _VIEW.names or ()), strict=True)
    appearances = [
        Appearance(
            step,
            bool(in_relief),
            Pose(*origin),
            votes,
            **stack.entry(n),
            fine=None if solid[n] else next(fine),
            portrait=None if solid[n] else next(portraits),
            channel=channel,
            symmetry=symmetry,
            landmarks={0: landmarks[n]},
            snapshot=snapshots.get(n),
        )
        for n, (step, in_relief, origin, votes, channel, symmetry) in enumerate(rows)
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
    n_patches = layouts["n_patches"]
    size = layouts["patch_blocks"]
    weights = layouts["patch_weight"]
    sound = (
        (n_patches >= 1) & (n_patches <= N_PATCHES) & (size >= 1) & (n_patches * size <= capacity)
    )
    sound &= np.isin(layouts["step"], _STEPS) & (layouts["grain"] >= 0)
    sound &= (layouts["radius"] > 0) & (layouts["radius"] < FAR)
    require(sound.all() and ((weights >= 0) & (weights <= 1)).all(), f"{name}/layouts is wrong")
    return Layers(layouts, cache.array(f"{name}/blocks", BLOCK, (count, capacity)))


def _gists(cache: Cache, count: int) -> np.ndarray:
    gists = cache.array("gists", GIST, (count,), -FAR, FAR)
    width, n_points = gists["width"], gists["n_points"]
    sound = (width > 0) & (width <= GIST_WIDTH) & np.isin(gists["step"], _STEPS)
    sound &= (n_points > 0) & (n_points <= GIST_POINTS) & (n_points % LANES == 0)
    for name in "arm", "mass", "edge_energy", "n_elements", "least_deviations", "least_agreement":
        sound &= gists[name] > 0
    require(sound.all(), "a gist is wrong")
    return gists


def _snapshots(cache: Cache, count: int) -> dict[int, np.ndarray]:
    views = cache.array("snapshots/views", np.int64, (None,), 0, count - 1)
    snapshots = cache.array("snapshots/all", SNAPSHOT, views.shape, -FAR, FAR)
    n_points, bar = snapshots["n_points"], snapshots["bar"]
    sound = (n_points > 0) & (n_points <= SNAPSHOT_POINTS) & (n_points % LANES == 0)
    sound &= np.isin(snapshots["step"], _STEPS) & (bar > 0) & (bar < 1)
    sound &= np.abs(np.log(snapshots["size"].clip(1) / snapshots["step"].clip(1))) < 10
    require(sound.all(), "a snapshot is wrong")
    return dict(zip(views.tolist(), snapshots[:, None], strict=True))


def _portraits(cache: Cache, count: int) -> Iterator[Portrait]:
    frames = cache.array("portraits/frames", _PORTRAIT, (count,), -FAR, FAR)
    sound = (frames["height"] > 1) & (frames["width"] > 1) & np.isin(frames["step"], _STEPS)
    require(sound.all(), "a portrait is wrong")
    sizes = 2 * frames["height"] * frames["width"]
    images = np.split(cache.array("portraits/images", np.uint8, (sizes.sum(),)), sizes.cumsum())
    for (height, width, step, zero), both in zip(frames.tolist(), images, strict=False):
        grey, cover = map(frozen, both.reshape(2, height, width))
        yield Portrait(grey, cover, step, complex(*zero))
