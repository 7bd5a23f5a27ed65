"""From the patches of aligned candidates to scores, and to one match for each object."""

import math

import numpy as np

from fastrec.jit import inline, kernel, simd
from fastrec.jit.maths import exp2
from fastrec.jit.simd import Vector
from fastrec.mixture.gradients.alignment import (
    CENTRE_X,
    CENTRE_Y,
    LIKENESS,
    N_PATCHES,
    RADIUS,
    SPACING,
)
from fastrec.mixture.gradients.candidates import AT_X, AT_Y, MERIT, VIEW, XX, XY, YX, YY

_UNHIDDEN = 0.8  # a match with this score explains even those of its patches that fit poorly


@inline
def _patches(table: np.ndarray, row: int) -> Vector:
    return simd.load(table, row * N_PATCHES, N_PATCHES)


@kernel
def score(
    rows: np.ndarray,
    weights: np.ndarray,
    solid: np.ndarray,
    table: np.ndarray,
    facts: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Set the merit of these rows to their score, and fill in how surely each patch matches.

    What hides an object is one connected thing, so a patch counts in full only if its neighbours
    match too. A look-alike matches here and there.
    """
    for candidate in rows:
        view = int(table[candidate, VIEW])
        own, weight = facts[candidate], _patches(weights, view)
        x, y = _patches(own, CENTRE_X), _patches(own, CENTRE_Y)
        present = simd.where(weight > 0, 1, 0)
        likeness = _patches(own, LIKENESS)
        # From a little to the side nothing matches exactly, so a solid is judged more mildly.
        alone = likeness * likeness * likeness
        if not solid[view]:
            alone *= likeness
        falloff = -11.5 * simd.total(present) / (simd.total(x * x + y * y) + 1e-6)
        around = mass = simd.full(1e-20, np.float32, N_PATCHES)
        simd.store(shares[candidate], 0, alone)
        for patch in range(int(simd.total(present))):
            dx, dy = x - own[CENTRE_X, patch], y - own[CENTRE_Y, patch]
            squared = dx * dx + dy * dy
            near = exp2(simd.where(squared > 0, simd.maximum(squared * falloff, -40), -30))
            around, mass = around + near * shares[candidate, patch], mass + near
        share = simd.sqrt(alone * around / mass) * present
        simd.store(shares[candidate], 0, share)
        table[candidate, MERIT] = min(math.sqrt(simd.total(share * weight)), 1)


@inline
def _in_scene(state: np.ndarray, facts: np.ndarray) -> tuple[Vector, Vector]:
    u, v = _patches(facts, CENTRE_X), _patches(facts, CENTRE_Y)
    return u * state[XX] + v * state[XY] + state[AT_X], u * state[YX] + v * state[YY] + state[AT_Y]


@kernel
def explain_away(
    order: np.ndarray,  # the candidates that may win, best first
    frames: np.ndarray,
    table: np.ndarray,
    facts: np.ndarray,
    shares: np.ndarray,
    owners: np.ndarray,  # out: (2, n); first the row that explains each, or itself, then the kept
) -> None:
    """Keep a candidate unless better matches explain half of what it sees.

    Parts that cross or interlock share few patches, however much their boxes overlap.
    """
    n_winners, centres = 0, simd.scratch(128, np.float32)
    winners = owners[1]
    for rank in range(len(order)):
        candidate = order[rank]
        state, share = table[candidate], _patches(shares, candidate)
        x, y = _in_scene(state, facts[candidate])
        free, most, owner = share, 0.0, candidate
        for winner in winners[:n_winners]:
            other = table[winner]
            reach = 1.5 * frames[int(other[VIEW]), RADIUS] * (abs(other[XX]) + abs(other[XY]))
            reach += 1.5 * frames[int(state[VIEW]), RADIUS] * (abs(state[XX]) + abs(state[XY]))
            if abs(other[AT_X] - state[AT_X]) > reach or abs(other[AT_Y] - state[AT_Y]) > reach:
                continue
            other_x, other_y = _in_scene(other, facts[winner])
            simd.store(centres, 0, other_x)
            simd.store(centres, N_PATCHES, other_y)
            limit = frames[int(other[VIEW]), SPACING] ** 2 * (other[XX] ** 2 + other[XY] ** 2)
            left, visible = share, 0.2 * simd.largest(_patches(shares, winner))
            for patch in range(N_PATCHES):
                if shares[winner, patch] > (0 if other[MERIT] > _UNHIDDEN else visible):
                    dx, dy = x - centres[patch], y - centres[N_PATCHES + patch]
                    left = simd.where(dx * dx + dy * dy < limit, 0, left)
            free, taken = simd.minimum(free, left), simd.total(share - left)
            if taken > most:
                most, owner = taken, winner
        if simd.total(free) >= 0.5 * simd.total(share):
            owner, winners[n_winners] = candidate, candidate
            n_winners += 1
        owners[0, rank] = owner
