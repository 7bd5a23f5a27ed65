"""The angles, scales and tilts at which views vote."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import nearest_step
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.propose.ranges import nearest_in_range
from fastrec.locating.search.propose.voting import MAX_ANGLES, MAX_VOTES
from fastrec.protocols import SearchOptions

# One view at one scale and tilt, over evenly spaced angles in radians.
SWEEP = np.dtype(
    [
        ("view_number", "i8"),
        ("scale", "f8"),
        ("bend", "c16"),  # before it is turned and scaled, z goes to (1 - |bend|) z + bend conj(z)
        ("step", "i8"),  # of the plane
        ("halo", "i8"),  # cells that its voters reach
        ("first_angle", "f8"),
        ("angle_step", "f8"),
        ("n_angles", "i8"),
        ("min_votes", "i8"),
        ("sure_votes", "i8"),  # a peak with these is snapped, however many there are
        ("peak_share", "f8"),  # of the usual quota
    ]
)


class Grid(NamedTuple):
    """The sweeps that share a plane, and how many cells their voters reach."""

    step: int
    channel: int
    in_relief: bool
    sweeps: np.ndarray
    halo: int


def grids_of(library: Library, sweeps: np.ndarray) -> list[Grid]:
    """Sweeps, plane by plane."""
    views, grids = sweeps["view_number"], []
    planes = np.column_stack([sweeps["step"], library.channels[views], library.in_relief[views]])
    for step, channel, in_relief in np.unique(planes, axis=0).tolist():
        own = sweeps[(planes == (step, channel, in_relief)).all(axis=1)]
        grids.append(Grid(step, channel, bool(in_relief), own, int(own["halo"].max())))
    return grids


def sweeps_of(library: Library, views: np.ndarray, options: SearchOptions) -> np.ndarray:
    """The sweeps that cover a search's ranges, for these views."""
    voters = library.stack.voters
    arms = np.hypot(voters["x"][views], voters["y"][views])
    typical, longest = np.sqrt(np.mean(arms**2, axis=1)), arms.max(axis=1)
    rows = zip(views.tolist(), typical.tolist(), longest.tolist(), strict=True)
    return np.array([each for row in rows for each in _sweeps(library, options, *row)], SWEEP)


def _sweeps(
    library: Library, options: SearchOptions, view: int, typical_arm: float, longest_arm: float
) -> Iterator[tuple]:
    appearance, angles, scales = library.appearances[view], options.angles, options.scales
    turn, growth = math.radians(angles[1] - angles[0]), math.log(scales[1] / scales[0])
    cell = 2 * appearance.step
    pitch = tuning.GRID_PITCH * cell / max(typical_arm, appearance.step)
    max_tilt = 0 if library.solid[view] else options.max_tilt
    # Only plain parts vote under tilt, and their few edges stay apart in larger cells,
    # unless the part is thin.
    coarsening = 1.0
    if max_tilt:
        spread = np.cov(appearance.voters["x"][0], appearance.voters["y"][0])
        thickness = math.sqrt(max(np.linalg.eigvalsh(spread)[0], 0)) / cell
        coarsening = max(min(tuning.TILT_CELLS, tuning.WIDEST_PITCH / pitch, thickness), 1)
    pitch *= coarsening
    n_angles = min(max(math.ceil(turn / pitch), 1), MAX_ANGLES)
    first = math.radians(angles[0] - appearance.origin.angle) + turn / n_angles / 2
    if appearance.symmetry == 0:
        n_angles, first = 1, math.radians(nearest_in_range(0, angles) - appearance.origin.angle)
    votes = [
        int(part * appearance.own_votes * MAX_VOTES)
        for part in (tuning.MIN_VOTES, tuning.SURE_VOTES)
    ]
    share = tuning.SOLID_PEAKS if library.solid[view] else 1.0
    turning = first, turn / n_angles, n_angles
    n_scales = max(math.ceil(growth / pitch), 1)
    for bend in _bends(max_tilt, tuning.TILT_PITCH * pitch):
        for number in range(n_scales):
            scale = scales[0] * math.exp(growth * (number + 0.5) / n_scales)
            step = nearest_step(coarsening * appearance.step * scale * math.sqrt(1 - 2 * abs(bend)))
            halo = int(longest_arm * scale / (2 * step)) + 2
            yield view, scale, bend, step, halo, *turning, *votes, share


def _bends(max_tilt: float, pitch: float) -> Iterator[complex]:
    """Rings of tilts. The cells shrink as the root of the foreshortening, and so does the pitch."""
    yield 0j
    root, least = 1.0, math.sqrt(math.cos(math.radians(max_tilt)))
    while root - pitch / 3 > least:
        root = max(root - pitch * 2 / 3, least)
        size = (1 - root * root) / 2
        count = max(round(2 * math.pi * size / (pitch * root)), 3)
        yield from (cmath.rect(size, 2 * math.pi * n / count) for n in range(count))
