"""Section 5: the three-stage search for the pose of maximum likelihood."""

from typing import NamedTuple

import numpy as np

from fastrec.jit import kernel, simd, subroutine
from fastrec.jit.maths import clip
from fastrec.jit.simd import LANES
from fastrec.mixture.density import (
    COUNT,
    LEVEL,
    X,
    Y,
    log_likelihood,
    marginal_log_likelihood,
    tabulate_marginal,
)
from fastrec.mixture.poses import ANGLE_STEP, N_ANGLES, N_SHIFTS, Limits, beyond, shift_at

N_STARTS = 6
TABLE_SIZE = 128
SPAN = 3.0  # outliers in a marginal cover this many object radii
_ROW = 80  # N_SHIFTS in whole vectors
_BEYOND_COST = 1e4  # nats for each radian out of range
_SIMPLEX = 1 / 24  # radii, at its start
_GRID = N_ANGLES * _ROW
_ROWS, _COLUMNS, _FULL = range(3)  # the objective of each stage


class Problem(NamedTuple):
    """One object in one scene."""

    mixtures: np.ndarray
    points: np.ndarray
    columns: np.ndarray
    rows: np.ndarray
    radius: float
    limits: Limits


@kernel
def tabulate(mixtures: np.ndarray, radii: np.ndarray, tables: np.ndarray) -> None:
    """Fill (objects, N_ANGLES, levels, TABLE_SIZE) with the log marginals of y."""
    for index in range(len(mixtures)):
        for angle in range(N_ANGLES):
            radius, table = radii[index], tables[index, angle]
            tabulate_marginal(mixtures[index], angle * ANGLE_STEP, radius, SPAN * radius, table)


@subroutine
def _cost(problem: Problem, stage: int, pose: np.ndarray) -> float:
    mixtures, points, columns, rows, radius, limits = problem
    angle, ty, tx = pose[0], pose[1], pose[2]
    if stage == _ROWS:
        value = marginal_log_likelihood(mixtures, rows, np.intp(Y), angle, ty, SPAN * radius)
    elif stage == _COLUMNS:
        value = marginal_log_likelihood(mixtures, columns, np.intp(X), angle, tx, SPAN * radius)
    else:
        value = log_likelihood(mixtures, points, angle, tx, ty)
    return _BEYOND_COST * beyond(angle, limits) - value


@subroutine
def _mix(target: np.ndarray, origin: np.ndarray, towards: np.ndarray, share: float) -> None:
    for axis in range(3):
        target[axis] = origin[axis] + share * (towards[axis] - origin[axis])


@subroutine
def _downhill_simplex(
    problem: Problem, stage: int, pose: np.ndarray, size: float, tolerance: float, work: np.ndarray
) -> float:
    """Nelder and Mead's method on the axes that `stage` frees; `work` holds poses and costs."""
    first, n = (2, 1) if stage == _COLUMNS else (0, 2 if stage == _ROWS else 3)
    centre, trial, further = work[4], work[5], work[6]
    for vertex in range(n + 1):
        _mix(work[vertex], pose, pose, 0.0)
        if vertex < n:
            work[vertex, first + vertex] += size / problem.radius if first + vertex == 0 else size
        work[vertex, 3] = _cost(problem, stage, work[vertex])
    best = 0
    for _ in range(200):
        worst, n_worse = 0, 0
        for vertex in range(n + 1):
            best = vertex if work[vertex, 3] < work[best, 3] else best
            worst = vertex if work[vertex, 3] > work[worst, 3] else worst
        if work[worst, 3] - work[best, 3] < tolerance:
            break
        for axis in range(3):
            centre[axis] = (work[: n + 1, axis].sum() - work[worst, axis]) / n
        _mix(trial, centre, work[worst], -1.0)
        cost = _cost(problem, stage, trial)
        for vertex in range(n + 1):
            n_worse += work[vertex, 3] > cost
        if n_worse < 2 or n_worse > n:  # contract or expand
            _mix(further, centre, trial, (-0.5, 0.5, 2.0)[min(n_worse, 2)])
            other = _cost(problem, stage, further)
            if other < cost:
                cost = other
                _mix(trial, further, further, 0.0)
        if cost < work[worst, 3]:
            _mix(work[worst], trial, trial, 0.0)
            work[worst, 3] = cost
        else:
            for vertex in range(n + 1):
                _mix(work[vertex], work[best], work[vertex], 0.5)
                work[vertex, 3] = _cost(problem, stage, work[vertex])
    _mix(pose, work[best], work[best], 0.0)
    return -work[best, 3]


@subroutine
def _fill_grid(problem: Problem, table: np.ndarray, grid: np.ndarray) -> None:
    rows, radius, limits = problem.rows, problem.radius, problem.limits
    per_pixel = (TABLE_SIZE - 1) / (2 * radius)
    for angle in range(N_ANGLES):
        allowed = beyond(angle * ANGLE_STEP, limits) <= ANGLE_STEP / 2
        for first in range(0, _ROW, LANES):
            ty = shift_at(simd.lane_numbers() + first, limits.height)
            value = simd.full(0 if allowed else -np.inf, np.float32, LANES)
            for sample in range(rows.shape[1]):
                entry = clip((rows[Y, sample] + radius - ty) * per_pixel + 0.5, 0.0, TABLE_SIZE - 1)
                line = table[angle, int(rows[LEVEL, sample])]
                looked_up = simd.gather(line, simd.convert(entry, np.int32), np.float32)
                value += looked_up * rows[COUNT, sample]
            simd.store(grid, angle * _ROW + first, value)


@subroutine
def _take_peak(grid: np.ndarray) -> tuple[int, int]:
    """The best cell of the grid, which is then struck out with its neighbours."""
    best = 0
    for angle in range(N_ANGLES):
        for cell in range(angle * _ROW, angle * _ROW + N_SHIFTS):
            best = cell if grid[cell] > grid[best] else best
    angle, shift = divmod(best, _ROW)
    for near in range(angle - 1, angle + 2):
        start = near % N_ANGLES * _ROW
        grid[start + max(shift - 3, 0) : start + shift + 4] = -np.inf
    return angle, shift


@kernel
def three_stage_search(
    mixtures: np.ndarray,  # (objects, levels, 6, components)
    tables: np.ndarray,  # (objects, ...) from `tabulate`
    radii: np.ndarray,
    points: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    limits: Limits,
    work: np.ndarray,  # (7, 4)
    found: np.ndarray,  # out: (objects, N_STARTS, 4), poses and their log-likelihoods
) -> None:
    """Local maxima of the likelihood for each object."""
    grid = simd.scratch(_GRID, np.float32)
    for index in range(len(mixtures)):
        problem = Problem(mixtures[index], points, columns, rows, radii[index], limits)
        size = radii[index] * _SIMPLEX
        _fill_grid(problem, tables[index], grid)
        for start in range(N_STARTS):
            pose = found[index, start]
            angle, shift = _take_peak(grid)
            pose[0], pose[2] = angle * ANGLE_STEP, 0
            pose[1] = shift_at(shift, limits.height)
            _downhill_simplex(problem, np.intp(_ROWS), pose, size, 0.1, work)
            lowest, best_tx = np.inf, 0.0
            for shift in range(N_SHIFTS):
                pose[2] = shift_at(shift, limits.width)
                cost = _cost(problem, np.intp(_COLUMNS), pose)
                if cost < lowest:
                    lowest, best_tx = cost, pose[2]
            pose[2] = best_tx
            _downhill_simplex(problem, np.intp(_COLUMNS), pose, size, 0.1, work)
            pose[3] = _downhill_simplex(problem, np.intp(_FULL), pose, size, 0.01, work)
