"""Poses all round a proposal that only its relief has placed.

An outline in relief is good to a pixel or two, which may be half a period of the pattern. Refining
would then fail, or settle a period aside. A round outline does not even give an angle.
"""

import math
from collections.abc import Iterator

import numpy as np

from fastrec.geometry.motion import matrix_of
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.hypotheses import shortlist


def other_phases(library: Library, proposals: np.ndarray) -> Iterator[np.ndarray]:
    """For the best of those that are in relief."""
    views = proposals["view_number"]
    is_clear = library.in_relief[views] & (proposals["agreement"] > tuning.CLEAR_RELIEF)
    for view in np.unique(views[is_clear]).tolist():
        own, is_round = proposals.compress(is_clear & (views == view)), _is_round(library, view)
        per_place = 1 if is_round else tuning.PHASED_PER_PLACE
        best = own.take(shortlist(own, library.radii, per_place, tuning.OUTCLASSED_PHASES))
        nudges = _nudges(library, view, is_round)
        nudged = np.repeat(best, len(nudges))
        nudged["matrix"] = (best["matrix"][:, None] @ nudges).reshape(-1, 3, 3)
        yield nudged


def _is_round(library: Library, view: int) -> bool:
    points = library.stack.edge_points[view]
    spread = np.hypot(points["x"], points["y"]).std()
    return bool(spread < tuning.ROUND_RELIEF * library.voting_steps[view])


def _nudges(library: Library, view: int, is_round: bool) -> np.ndarray:
    """Matrices in the view's frame, a step of its coarse layer apart at its rim."""
    step, radius = library.steps.item(view, 1), library.radii.item(view)
    n_shifts, n_turns = tuning.PHASE_SHIFTS, tuning.PHASE_TURNS
    if is_round:
        n_shifts, n_turns = tuning.ROUND_PHASE_SHIFTS, math.ceil(math.pi * radius / step)
    shifts = step * np.arange(-n_shifts, n_shifts + 1)
    turns = np.exp(1j * step / radius * np.arange(-n_turns, n_turns + 1))
    shifted = np.array([matrix_of(complex(x, y), 1) for x in shifts for y in shifts])
    return (shifted[:, None] @ [matrix_of(0j, turn) for turn in turns]).reshape(-1, 3, 3)
