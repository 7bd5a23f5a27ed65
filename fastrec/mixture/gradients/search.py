"""The three stages in turn, from a scene to its matches."""

import cmath
import math

import numpy as np

from fastrec.jit import even_slices, thread_count, thread_map
from fastrec.mixture.gradients import alignment, scoring, turntable
from fastrec.mixture.gradients.candidates import (
    MERIT,
    N_COLUMNS,
    VIEW,
    at_of,
    row_of,
    shortlist,
    turn_of,
)
from fastrec.mixture.gradients.checking import Checked, Checker
from fastrec.mixture.gradients.library import Library
from fastrec.mixture.gradients.scanning import scan_band
from fastrec.mixture.gradients.scene import Scene
from fastrec.mixture.poses import Found, Pose, Search, wrapped
from fastrec.mixture.uncertainty import standard_errors

MIN_SCORE, MIN_SCALED_SCORE = 0.52, 0.57  # a free scale gives look-alikes more chances
_SURE = 0.9
_OUT_OF_RANGE = 0.08  # off a score, so that a symmetric part is reported at an angle in range
_MIN_AGREEMENT = 0.25  # of edges, at the default minimum score
_CELLS_PER_PEAK = 64  # that one object may pass on from voting; more in a large library
_BAND_CELLS = 10_000
_CELLS_A_CALL = 2_000_000  # some tens of milliseconds, so that Ctrl-C is seen
_EVIDENCE = 60.0  # nats for each unit of squared score
# Neighbouring errors are alike, more so in a shrunken plane, so points are worth this much less.
_CORRELATION, _SHRUNKEN_CORRELATION = 2.3, 4.5
_PIXELATION = 3e-4  # the share of information that a disc's pixels feign about its angle


def search(
    library: Library, grey: np.ndarray, options: Search, log_priors: np.ndarray
) -> list[Found]:
    """Every instance of the library's views, best first."""
    scene = Scene(grey, library, options)
    if min(scene.pyramid.shape) < 4:
        return []
    rigid = options.scales[0] == options.scales[1]
    usual = MIN_SCORE if rigid else MIN_SCALED_SCORE
    min_score = usual if options.min_score is None else options.min_score
    checker = Checker(library, scene, 3 if rigid else 4, min_score)
    if not library.rehearsed:
        _rehearse(checker)
    checked = _checked(checker, options)
    matches = _matches(checker, checked, options, log_priors)
    if options.angles[1] - options.angles[0] < 360 and matches and matches[-1][0][MERIT] < _SURE:
        # A middling match may be part of an object that lies at an angle outside the range.
        wider = _checked(checker, options._replace(angles=Search().angles))
        matches = _matches(checker, checked.joined(wider), options, log_priors)
    matches = matches[: options.max_matches]
    parts = even_slices(len(matches)) if len(matches) > 15 else [slice(None)]
    done = thread_map(lambda part: [_finish(checker, rows) for rows in matches[part]], parts)
    return [found for part in done for found in part]


def _checked(checker: Checker, options: Search) -> Checked:
    library = checker.library
    checked = checker.check(shortlist(_propose(checker, options), library.radii, 4, 0.7))
    return (
        checker.with_neighbours(checker.with_followers(checked)) if library.neighbours else checked
    )


def _rehearse(checker: Checker) -> None:
    """Load the later stages' kernels on the first scene, so that the first match is not slow."""
    table = np.zeros((1, N_COLUMNS))
    table[0, :8] = row_of(0, 0, 0, 1)
    _finish(checker, list(checker.check(table).table))
    checker.library.rehearsed = True


def _propose(checker: Checker, options: Search) -> np.ndarray:
    """Stages one and two. The bands do not depend on the threads, so neither does the result."""
    (library, scene, n_free, min_score), jobs = checker, []
    for step, trials, halo in library.trials(options.angles, options.scales):
        plane, floor = scene.pyramid.plane(step), scene.gradient_floor(step)
        height, width = (-(-side // (2 * step)) for side in scene.pyramid.shape)
        n_bands = 2 * round(height * width / _BAND_CELLS / 2 + 0.1)
        n_bands = max(min(n_bands, height // (2 * halo)), 1)
        n_parts = len(trials) * height * width // (n_bands * _CELLS_A_CALL)
        split = n_parts > 1 or n_bands % thread_count()
        for band in range(n_bands):
            cells = slice(height * band // n_bands, height * (band + 1) // n_bands)
            for part in even_slices(len(trials), n_parts) if split else [slice(None)]:
                jobs.append((plane, step, cells, halo, floor, trials[part]))
    least = _MIN_AGREEMENT * min(min_score / MIN_SCORE, 1)
    cells_per_peak = int(_CELLS_PER_PEAK * math.sqrt(max(len(library.followers) / 16, 1)))
    common = library.voters, library.edge_points, n_free, least, cells_per_peak
    return np.concatenate(thread_map(lambda job: scan_band(*job, *common), jobs))


def _matches(
    checker: Checker, checked: Checked, options: Search, log_priors: np.ndarray
) -> list[list[np.ndarray]]:
    """For each match, best first: its row, then the rows of the rivals that it explains."""
    table, poses, odds = checked.table, {}, {}
    for n, (view, score) in enumerate(table[:, : MERIT + 1].tolist()):
        if score >= 0.5 * checker.min_score:
            pose = _pose(checker, table[n])
            if options.allows(pose.angle, pose.scale):
                poses[n] = pose
            else:
                score -= _OUT_OF_RANGE
            odds[n] = _EVIDENCE * score**2 + log_priors[int(view)]
    order = sorted(odds, key=lambda n: -odds[n])
    owners = np.empty((2, len(order)), np.intp)
    scoring.explain_away(np.array(order, np.intp), checker.library.frames, *checked, owners)
    matches: dict[int, list[np.ndarray]] = {}
    # The limits come last, lest a poor copy within them stand in for an object beyond them.
    for n, owner in zip(order, owners[0].tolist(), strict=True):
        good = n in poses and table[n, MERIT] >= checker.min_score
        if n == owner and good and options.covers(poses[n]):
            matches[n] = []
        if n in poses and owner in matches:
            matches[owner].append(table[n])
    return sorted(matches.values(), key=lambda rows: -rows[0][MERIT])


def _pose(checker: Checker, row: np.ndarray) -> Pose:
    origin, turn = checker.library.features[int(row[VIEW])].origin, turn_of(row)
    at = checker.scene.corner + at_of(row) + turn * complex(origin.x, origin.y)
    angle = wrapped(origin.angle - math.degrees(cmath.phase(turn)))
    return Pose(at.real, at.imag, angle, round(abs(turn), 9))


def _finish(checker: Checker, rows: list[np.ndarray]) -> Found:
    """Polish a match, and say how sure its pose and label are."""
    best, view, score = rows[0], int(rows[0][VIEW]), float(rows[0][MERIT])
    features = checker.library.features[view]
    information = checker.polish(best)
    pose, frame = _pose(checker, best), features.polish.frame
    information /= _CORRELATION if frame[alignment.STEP] == 1 else _SHRUNKEN_CORRELATION
    doubt, radius = _PIXELATION + 1.5 * frame[alignment.GRAIN], frame[alignment.RADIUS] * pose.scale
    std = standard_errors(information, doubt, radius, pose, checker.scene.corner + at_of(best))
    evidence = {int(row[VIEW]): _EVIDENCE * float(row[MERIT]) ** 2 for row in reversed(rows)}
    found = Found(view, pose, std, score, evidence, features.side and features.side.viewpoint)
    for row in rows[1:] if features.side else []:
        side = checker.library.features[int(row[VIEW])].side
        beside = int(row[VIEW]) in checker.library.neighbours[view]
        if side and beside and abs(turn_of(row) / turn_of(best) - 1) < 0.5:
            return turntable.between(found, _pose(checker, row), side.viewpoint, float(row[MERIT]))
    return found
