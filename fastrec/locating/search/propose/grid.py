"""The angles and scales at which each leading view votes."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import nearest_step
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.propose.ranges import nearest_in_range
from fastrec.locating.search.propose.voting import MAX_ANGLES, MAX_VOTES

# One view at one scale, over evenly spaced angles in radians.
SWEEP = np.dtype(
    [
        ("view_number", "i8"),
        ("scale", "f8"),
        ("first_angle", "f8"),
        ("angle_step", "f8"),
        ("n_angles", "i8"),
        ("min_votes", "i8"),
        ("sure_votes", "i8"),  # a peak with these is snapped, however many there are
        ("is_round", "i8"),
    ]
)
_MOST_KEPT = 8  # ranges whose grids a library remembers


class Grid(NamedTuple):
    """The sweeps that share a plane, and how many cells their voters reach."""

    step: int
    channel: int
    sweeps: np.ndarray
    halo: int


def grids_for(
    library: Library, angles: tuple[float, float], scales: tuple[float, float]
) -> list[Grid]:
    """The sweeps that cover these ranges, plane by plane."""
    if (grids := library.grids.get((angles, scales))) is None:
        kept = library.grids if len(library.grids) < _MOST_KEPT else {}
        grids = _laid_out(library, angles, scales)
        library.grids = kept | {(angles, scales): grids}  # a new dict, as threads may be reading
    return grids


def _laid_out(
    library: Library, angles: tuple[float, float], scales: tuple[float, float]
) -> list[Grid]:
    sweeps: dict[tuple[int, int], list[tuple[float, ...]]] = {}
    halos: dict[tuple[int, int], int] = {}
    turn, growth = math.radians(angles[1] - angles[0]), math.log(scales[1] / scales[0])
    for view in library.followers:
        appearance = library.appearances[view]
        arms, cell = np.hypot(appearance.voters["x"], appearance.voters["y"]), 2 * appearance.step
        pitch = tuning.GRID_PITCH * cell / max(np.sqrt(np.mean(arms**2)), appearance.step)
        n_angles = min(max(math.ceil(turn / pitch), 1), MAX_ANGLES)
        first = math.radians(angles[0] - appearance.origin.angle) + turn / n_angles / 2
        if is_round := appearance.symmetry == 0:
            n_angles, first = 1, math.radians(nearest_in_range(0, angles) - appearance.origin.angle)
        votes = [
            int(share * appearance.own_votes * MAX_VOTES)
            for share in (tuning.MIN_VOTES, tuning.SURE_VOTES)
        ]
        n_scales = max(math.ceil(growth / pitch), 1)
        for number in range(n_scales):
            scale = scales[0] * math.exp(growth * (number + 0.5) / n_scales)
            key = nearest_step(appearance.step * scale), appearance.channel
            sweep = view, scale, first, turn / n_angles, n_angles, *votes, is_round
            sweeps.setdefault(key, []).append(sweep)
            halos[key] = max(halos.get(key, 0), int(arms.max() * scale / (2 * key[0])) + 2)
    return [Grid(*key, np.array(sweeps[key], SWEEP), halos[key]) for key in sorted(sweeps)]
