"""The three stages in turn, from a scene to its matches."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from fastrec.images import frozen
from fastrec.jit import even_slices, thread_count, thread_map
from fastrec.mixture.gradients import alignment, scanning, scoring
from fastrec.mixture.gradients.alignment import AT_X, AT_Y, XX, XY, YX, YY
from fastrec.mixture.gradients.features import Layer
from fastrec.mixture.gradients.least_squares import SIZE, SYSTEM
from fastrec.mixture.gradients.library import Library
from fastrec.mixture.gradients.pyramid import STEPS, Pyramid, nearest_step, noise_level
from fastrec.mixture.gradients.selection import shortlist
from fastrec.mixture.poses import Found, Pose, Search, standard_errors, wrapped

MIN_SCORE = 0.5
_BAND_CELLS = 10_000
_EVIDENCE = 60.0  # nats for each unit of squared score
_CORRELATION = 2.5  # neighbouring errors are alike, so the points are worth this much less


class Scene:
    """The part of an image that a search needs. Its corner is on the grid of every plane."""

    def __init__(self, grey: np.ndarray, library: Library, options: Search) -> None:
        self.corner, noise = 0j, noise_level(grey)
        if math.isfinite(options.box[0]):
            reach = library.reach * options.scales[1]
            steps = [each.step for each in library.trials(options.angles, options.scales)]
            grid = 2 * math.lcm(*steps, 12)
            left, top = (max(int(edge - reach) // grid * grid, 0) for edge in options.box[:2])
            right, bottom = (int(edge + reach) for edge in options.box[2:])
            grey, self.corner = grey[top:bottom, left:right], complex(left, top)
        self.pyramid = Pyramid(grey)
        self._noise = noise * self.pyramid.gain

    def noise(self, step: int) -> float:
        """The noise in a plane's pixels, and a little for rounding."""
        return self._noise / step**1.5 + 30

    def gradient_floor(self, step: int) -> float:
        """The weakest gradient whose direction means something."""
        return self._noise / step + 60

    def step_near(self, step: float) -> int:
        """The closest plane that is large enough to interpolate in."""
        index = STEPS.index(nearest_step(step))
        while index and min(self.pyramid.shape) < 4 * STEPS[index]:
            index -= 1
        return STEPS[index]


class Checked(NamedTuple):
    """Candidates after alignment; `alignment` and `scoring` describe the arrays."""

    views: np.ndarray
    states: np.ndarray
    facts: np.ndarray
    factors: np.ndarray
    scores: np.ndarray
    shares: np.ndarray


def search(library: Library, grey: np.ndarray, options: Search) -> list[Found]:
    """Every instance of the library's views, best first."""
    scene = Scene(grey, library, options)
    if min(scene.pyramid.shape) < 4:
        return []
    min_score = MIN_SCORE if options.min_score is None else options.min_score
    n_free = 3 if options.scales[0] == options.scales[1] else 4
    candidates = shortlist(
        _propose(library, scene, options, n_free, min_score), library.radii, 6, 0.6
    )
    checked = _check(library, scene, candidates, n_free, min_score)
    winners, owners = _winners(library, checked, options, min_score)

    winners = [n for n in winners if options.covers(_pose(library, scene, checked, n))]
    winners = winners[: options.max_matches]

    def finish(part: slice) -> list[Found]:
        return [_finish(library, scene, checked, owners, n, n_free) for n in winners[part]]

    parts = even_slices(len(winners)) if len(winners) > 3 else [slice(None)]
    return [found for part in thread_map(finish, parts) for found in part]


def _propose(
    library: Library, scene: Scene, options: Search, n_free: int, min_score: float
) -> np.ndarray:
    """Stages one and two. The bands do not depend on the threads, so neither does the result."""
    jobs, least = [], scanning.MIN_AGREEMENT * min(min_score / MIN_SCORE, 1)
    for step, rows, halo in library.trials(options.angles, options.scales):
        plane, floor = scene.pyramid.plane(step), scene.gradient_floor(step)
        height, width = (-(-side // (2 * step)) for side in scene.pyramid.shape)
        n_bands = max(
            min(2 * round(height * width / _BAND_CELLS / 2 + 0.1), height // (2 * halo)), 1
        )
        n_parts = len(rows) * height * width // (n_bands * 200 * _BAND_CELLS)
        shared = n_bands % thread_count() or n_parts > 1
        for band in range(n_bands):
            cells = slice(height * band // n_bands, height * (band + 1) // n_bands)
            for part in even_slices(len(rows), n_parts) if shared else [slice(None)]:
                jobs.append((plane, step, cells, halo, floor, rows[part]))
    objects = library.voters, library.edge_points, n_free, least
    return np.concatenate(thread_map(lambda job: scanning.scan_band(*job, *objects), jobs))


def _check(
    library: Library, scene: Scene, candidates: np.ndarray, n_free: int, min_score: float
) -> Checked:
    """Stage three on the coarse layer, for candidates grouped by the plane that suits them."""
    count, views = len(candidates), candidates[:, scanning.VIEW].astype(np.intp)
    scales = np.hypot(candidates[:, scanning.TURN_RE], candidates[:, scanning.TURN_IM])
    steps = [
        scene.step_near(each) for each in (library.frames[views, alignment.STEP] * scales).tolist()
    ]
    order = sorted(range(count), key=steps.__getitem__)
    checked = Checked(
        views[order],
        np.zeros((count, alignment.STATE)),
        np.empty((count, alignment.N_FACTS, alignment.N_PATCHES), np.float32),
        np.zeros((count, SYSTEM)),
        np.empty(count),
        np.empty((count, alignment.N_PATCHES), np.float32),
    )
    checked.states[:, : YY + 1] = candidates[order][:, _AS_STATE] * _STATE_SIGNS
    jobs, start = [], 0
    for step in sorted(set(steps)):
        size = steps.count(step)
        for part in even_slices(size, size // 2000) if size > 10 else [slice(0, size)]:
            jobs.append(
                (scene.pyramid.plane(step), step, slice(start + part.start, start + part.stop))
            )
        start += size

    def align(job: tuple) -> None:
        plane, step, part = job
        layers, states, facts, factors, scores, shares = (array[part] for array in checked)
        how = float(step), scene.noise(step), n_free, 4, 0.05, min_score**2
        alignment.align(library.points, library.frames, layers, plane, *how, states, facts, factors)
        scoring.score_patches(facts, layers, library.weights, library.solid, scores, shares)

    if count > 10:
        thread_map(align, jobs)
    else:
        list(map(align, jobs))
    return checked


_AS_STATE = [
    scanning.AT_X,
    scanning.AT_Y,
    scanning.TURN_RE,
    scanning.TURN_IM,
    scanning.TURN_IM,
    scanning.TURN_RE,
]
_STATE_SIGNS = np.array([1.0, 1, 1, -1, 1, 1])


def _winners(
    library: Library, checked: Checked, options: Search, min_score: float
) -> tuple[list[int], np.ndarray]:
    """The matches, best first, and for every candidate the match that explains it."""
    scores = checked.scores.tolist()
    order = []
    for n in sorted(range(len(scores)), key=lambda n: -scores[n]):
        if not scores[n] >= 0.7 * min_score:
            break
        turn = _turn(checked.states[n])
        if options.allows(
            library.angles[checked.views[n]] - math.degrees(cmath.phase(turn)), abs(turn)
        ):
            order.append(n)
    owners = np.full(len(scores), scoring.REJECTED)
    tables = checked.states, checked.facts, checked.shares, library.frames[checked.views]
    scoring.explain_away(np.array(order, np.intp), *tables, np.empty_like(owners), owners)
    return [n for n in order if owners[n] == scoring.KEPT and scores[n] >= min_score], owners


def _turn(state: np.ndarray) -> complex:
    return complex(state[XX] + state[YY], state[YX] - state[XY]) / 2


def _pose(library: Library, scene: Scene, checked: Checked, n: int) -> Pose:
    state, origin = checked.states[n], library.features[checked.views[n]].origin
    turn = _turn(state)
    at = scene.corner + complex(state[AT_X], state[AT_Y]) + turn * complex(origin.x, origin.y)
    return Pose(
        at.real, at.imag, wrapped(origin.angle - math.degrees(cmath.phase(turn))), abs(turn)
    )


def _finish(
    library: Library, scene: Scene, checked: Checked, owners: np.ndarray, n: int, n_free: int
) -> Found:
    """Stage three on the fine layer, and the errors that its curvature gives."""
    view, state, factor = int(checked.views[n]), checked.states[n], checked.factors[n]
    layer = library.features[view].polish
    _polish(layer, scene, state, factor, n_free)
    pose = _pose(library, scene, checked, n)
    pose = pose if n_free > 3 else pose._replace(scale=round(pose.scale, 9))

    root = np.tril(
        factor.reshape(SIZE, SIZE)[alignment.N_LIGHT :, alignment.N_LIGHT :][:n_free, :n_free]
    )
    root[:2] = state[XX : YY + 1].reshape(2, 2) @ root[:2] / pose.scale**2  # to the scene's axes
    radius, doubt = (
        layer.frame[alignment.RADIUS] * pose.scale,
        3e-4 + 1.5 * layer.frame[alignment.GRAIN],
    )
    anchor = scene.corner + complex(state[AT_X], state[AT_Y])
    std = standard_errors(root @ root.T / _CORRELATION, doubt, radius, pose, anchor)

    evidence: dict[int, float] = {}
    for rival in [n, *np.flatnonzero(owners == n).tolist()]:
        number, value = int(checked.views[rival]), _EVIDENCE * float(checked.scores[rival]) ** 2
        evidence[number] = max(evidence.get(number, 0), value)
    return Found(view, pose, std, float(checked.scores[n]), evidence)


def _polish(layer: Layer, scene: Scene, state: np.ndarray, factor: np.ndarray, n_free: int) -> None:
    step = scene.step_near(layer.frame[alignment.STEP] * abs(_turn(state)))
    state[alignment.BLUR] = 0
    facts = np.empty((1, alignment.N_FACTS, alignment.N_PATCHES), np.float32)
    where = layer.points[None], layer.frame[None], np.zeros(1, np.intp), scene.pyramid.plane(step)
    how = float(step), scene.noise(step), n_free, 8, 0.01, 0.0
    alignment.align(*where, *how, state[None], facts, factor[None])
