"""Which poses are sought by voting, by matching features and by anchoring. Users never choose.

Voting is the surer, but costs a pass for each view, scale and tilt. Matching costs the same for any
number of them, but needs texture. So matching takes over only where voting would be far slower.
Plain parts have no texture, and many of them are sought by anchoring.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import STEPS, nearest_step, nearest_steps
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.propose.anchoring import Fleet, fleets_of
from fastrec.locating.search.propose.grid import Grid, grids_of, sweeps_of
from fastrec.protocols import SearchOptions


class Plan(NamedTuple):
    """What votes, the (step, channel) of the planes that are matched, and what is anchored."""

    grids: list[Grid]
    planes: list[tuple[int, int]]
    fleets: list[Fleet]


def plan_for(library: Library, options: SearchOptions, has_colour: bool) -> Plan:
    """How to cover the ranges of a search."""
    uses_albums = has_colour and bool(library.albums)
    ranges = options.angles, options.scales, options.max_tilt, uses_albums
    return library.remembered(ranges, lambda: _planned(library, options, uses_albums))


def _planned(library: Library, options: SearchOptions, uses_albums: bool) -> Plan:
    untilted = sweeps_of(library, np.array(list(library.followers)), options._replace(max_tilt=0))
    in_album = library.in_album[untilted["view_number"]] & uses_albums
    if _cost_of(untilted[in_album]) > tuning.ALBUM_COST:
        untilted = untilted[~in_album]
    is_matchable = _is_matchable(library, untilted)
    if not options.max_tilt and is_matchable.any():
        is_matchable &= ~_need_a_plane_alone(library, untilted, is_matchable)
    textured, others = untilted[is_matchable], untilted[~is_matchable]
    planes = _planes_for(library, textured, options)
    spared = not _are_cheap(textured, planes)
    if options.max_tilt:
        voting = textured[:0] if spared else textured
        tilted = sweeps_of(library, np.unique(others["view_number"]), options)
        tilted = tilted[tilted["bend"] != 0]
        sweeps = np.concatenate([voting, others, tilted[~_is_matchable(library, tilted)]])
        return Plan(grids_of(library, sweeps), planes, [])
    is_rich = library.textures[untilted["view_number"]] >= tuning.RICHLY_TEXTURED
    poor = ~(is_matchable & is_rich)
    fleets, is_anchored = _anchored(library, untilted, poor, options)
    votes = ~is_anchored & ~(is_matchable & spared)
    return Plan(grids_of(library, untilted[votes]), planes if spared else [], fleets)


def _anchored(
    library: Library, sweeps: np.ndarray, chosen: np.ndarray, options: SearchOptions
) -> tuple[list[Fleet], np.ndarray]:
    """Fleets of the chosen that are many at one size, and the sweeps that they replace."""
    views, fleets, is_anchored = sweeps["view_number"], list[Fleet](), np.zeros(len(sweeps), bool)
    is_fit = library.radii >= tuning.ANCHORED_RADIUS * library.voting_steps
    is_fit &= (library.voting_steps > 1) & ~(library.solid | library.round | library.in_relief)
    kinds = np.column_stack([library.voting_steps, library.channels])[views]
    for kind in np.unique(kinds, axis=0):
        own = (kinds == kind).all(axis=1) & is_fit[views] & chosen
        if own.any():
            more = fleets_of(library, np.unique(views[own]), options.scales)
            if sweeps["n_angles"][own].sum() > tuning.FLEET_COST * len(more):
                fleets, is_anchored = fleets + more, is_anchored | own
    return fleets, is_anchored


def _is_matchable(library: Library, sweeps: np.ndarray) -> np.ndarray:
    """Whether a view has texture, and at that scale enough pixels to show it."""
    views = sweeps["view_number"]
    zoom = library.steps[views, 1] * sweeps["scale"]
    return library.textured[views] & (zoom >= min(tuning.LANDMARK_ZOOMS) / tuning.ZOOM_REACH)


def _need_a_plane_alone(library: Library, sweeps: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The smallest of the chosen, if they are so few that voting beats matching in their plane."""
    sizes = library.steps[sweeps["view_number"], 1] * sweeps["scale"]
    step = nearest_step(sizes[chosen].min())
    smallest = chosen & (nearest_steps(sizes) == step)
    is_worth_it = _cost_of(sweeps[smallest]) * step**2 > tuning.MATCHING_COST
    return smallest & (not is_worth_it and (chosen & ~smallest).any())


def _planes_for(
    library: Library, sweeps: np.ndarray, options: SearchOptions
) -> list[tuple[int, int]]:
    """The planes in which these sweeps' views have the sizes of their landmarks."""
    planes, views = set[tuple[int, int]](), sweeps["view_number"]
    shortening = math.cos(math.radians(options.max_tilt))
    greatest_zoom = max(tuning.LANDMARK_ZOOMS) / shortening**tuning.TILT_ZOOM
    for channel in np.unique(library.channels[views]).tolist():
        sizes = (library.steps[views, 1] * sweeps["scale"])[library.channels[views] == channel]
        finest = nearest_step(sizes.min() / greatest_zoom)
        coarsest = nearest_step(sizes.max() / min(tuning.LANDMARK_ZOOMS))
        planes |= {(step, channel) for step in STEPS if finest <= step <= coarsest}
    return sorted(planes)


def _are_cheap(sweeps: np.ndarray, planes: list[tuple[int, int]]) -> bool:
    matching = tuning.MATCHING_COST * sum(step**-2 for step, _ in planes)
    return _cost_of(sweeps) <= tuning.VOTING_FAVOUR * matching


def _cost_of(sweeps: np.ndarray) -> float:
    """The votes that are cast for each pixel of a scene."""
    return float((sweeps["n_angles"] / (2 * sweeps["step"]) ** 2).sum())
