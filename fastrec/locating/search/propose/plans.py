"""Which poses are sought by voting and which by matching features. Users never choose.

Voting is the surer, but costs a pass for each view, scale and tilt. Matching costs the same for any
number of them, but needs texture. So matching takes over only where voting would be far slower.
A plain part has features too, as long as its ground is calm; many of them are matched first.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import STEPS, nearest_step
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.propose.grid import Grid, grids_of, sweeps_of
from fastrec.protocols import SearchOptions


class Plan(NamedTuple):
    """The grids that vote, and the (step, channel) of the planes whose features are matched."""

    grids: list[Grid]
    planes: list[tuple[int, int]]
    reserve: list[Grid]  # these vote only if the others leave edges unexplained


def plan_for(library: Library, options: SearchOptions, has_colour: bool) -> Plan:
    """How to cover the ranges of a search."""
    uses_albums = has_colour and bool(library.albums)
    ranges = options.angles, options.scales, options.max_tilt, uses_albums
    return library.remembered(ranges, lambda: _planned(library, options, uses_albums))


def _planned(library: Library, options: SearchOptions, uses_albums: bool) -> Plan:
    upright = sweeps_of(library, np.array(list(library.followers)), options._replace(max_tilt=0))
    in_album = library.in_album[upright["view_number"]] & uses_albums
    if _cost_of(upright[in_album]) > tuning.ALBUM_COST:
        upright, in_album = upright[~in_album], in_album[~in_album]
    is_matchable = _is_matchable(library, upright)
    planes = _planes_for(library, upright[is_matchable], options, min(tuning.LANDMARK_ZOOMS))
    is_cheap = _are_cheap(upright[is_matchable], planes)
    if not options.max_tilt:
        voting = upright[~is_matchable | is_cheap]
        is_plain = ~library.solid[voting["view_number"]] & ~(
            library.textured[voting["view_number"]] & is_cheap
        )
        whole = _planes_for(library, voting[is_plain], options, min(tuning.WHOLE_ZOOMS))
        planes = [] if is_cheap else planes
        if _are_cheap(voting[is_plain], whole):
            return Plan(grids_of(library, voting), planes, [])
        return Plan(
            grids_of(library, voting[~is_plain]),
            sorted({*planes, *whole}),
            grids_of(library, voting[is_plain]),
        )
    plain = sweeps_of(
        library, np.unique(upright["view_number"][~is_matchable & ~in_album]), options
    )
    sweeps = (
        plain[~_is_matchable(library, plain)],
        upright[np.where(is_matchable, is_cheap, in_album)],
    )
    return Plan(grids_of(library, np.concatenate(sweeps)), planes, [])


def _is_matchable(library: Library, sweeps: np.ndarray) -> np.ndarray:
    """Whether a view has texture, and at that scale enough pixels to show it."""
    views = sweeps["view_number"]
    zoom = library.steps[views, 1] * sweeps["scale"]
    return library.textured[views] & (zoom >= min(tuning.LANDMARK_ZOOMS) / tuning.ZOOM_REACH)


def _planes_for(
    library: Library, sweeps: np.ndarray, options: SearchOptions, least_zoom: float
) -> list[tuple[int, int]]:
    """The planes in which these sweeps' views have the sizes of their landmarks."""
    planes, views = set[tuple[int, int]](), sweeps["view_number"]
    for channel in np.unique(library.channels[views]).tolist():
        sizes = (library.steps[views, 1] * sweeps["scale"])[library.channels[views] == channel]
        finest = nearest_step(
            sizes.min()
            / max(tuning.LANDMARK_ZOOMS)
            * math.cos(math.radians(options.max_tilt)) ** tuning.TILT_ZOOM
        )
        coarsest = nearest_step(sizes.max() / least_zoom)
        planes |= {(step, channel) for step in STEPS if finest <= step <= coarsest}
    return sorted(planes)


def _are_cheap(sweeps: np.ndarray, planes: list[tuple[int, int]]) -> bool:
    return _cost_of(sweeps) <= tuning.MATCHING_COST * sum(step**-2 for step, _ in planes)


def _cost_of(sweeps: np.ndarray) -> float:
    """The votes that are cast for each pixel of a scene."""
    return float((sweeps["n_angles"] / (2 * sweeps["step"]) ** 2).sum())
