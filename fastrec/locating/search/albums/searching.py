"""From a scene to hypotheses about the snapshots of each album."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.geometry.motion import matrix_of
from fastrec.imaging.impressions import Impression, softened
from fastrec.imaging.pyramid import MIN_SIDE, from_plane, nearest_step
from fastrec.imaging.reading import frozen
from fastrec.locating import tuning
from fastrec.locating.library import Album
from fastrec.locating.search.albums.likeness import ANGLE, SCALE, Maps, climb
from fastrec.locating.search.albums.spotting import Stencils, spotted
from fastrec.locating.search.hypotheses import hypotheses_of
from fastrec.locating.search.query import Query
from fastrec.locating.search.verify.chance import score_of
from fastrec.parallel import thread_map
from fastrec.protocols import SearchOptions


class Pass(NamedTuple):
    """One album in one plane, with each snapshot's (2, 4) limits on its pose there."""

    album: Album
    step: int
    size: float  # of the object, in the plane's pixels
    stencils: Stencils
    limits: np.ndarray


def by_albums(query: Query) -> list[np.ndarray]:
    """Scored hypotheses from each album, if the scene has colour."""
    library, options, scene = query.library, query.options, query.scene
    if not library.albums or scene.pixels is None:
        return []
    passes = library.remembered(
        ("albums", options.angles, options.scales),
        lambda: [each for album in library.albums for each in _passes(album, options)],
    )
    passes = [each for each in passes if min(scene.pyramid.shape) >= MIN_SIDE * each.step]
    steps, pixels = sorted({each.step for each in passes}), scene.pixels
    seen = dict(
        zip(steps, thread_map(lambda step: Impression.of(pixels, step), steps), strict=True)
    )
    found = thread_map(lambda each: _guesses(each, seen[each.step]), passes)
    return [_hypotheses(query, *each) for each in zip(passes, found, strict=True)]


def best_likeness(album: Album, impressions: dict[int, Impression]) -> list[float]:
    """How well the other snapshots fit the impressions of some, by their numbers."""
    options = SearchOptions(angles=tuning.HAND_ANGLES, scales=tuning.HAND_SCALES)
    (own,) = _passes(album, options, int(album.snapshots["step"][0]))
    return [_guesses(own, each, n)["likeness"].max(initial=0) for n, each in impressions.items()]


def _passes(album: Album, options: SearchOptions, only_step: int = 0) -> list[Pass]:
    (first, last), (smallest, largest) = np.radians(options.angles), options.scales
    n_angles = max(math.ceil((last - first) / tuning.STENCIL_TURN), 1)
    angles = first + (np.arange(n_angles) + 0.5) * (last - first) / n_angles
    n_scales = max(math.ceil(math.log(largest / smallest) / tuning.STENCIL_ZOOM), 1)
    scales = smallest * (largest / smallest) ** ((np.arange(n_scales) + 0.5) / n_scales)
    # One plane serves a run of scales, as its impression is dear.
    runs = np.array_split(scales, 1 if only_step else math.ceil(n_scales / tuning.SCALES_A_PLANE))
    passes, snapshots = [], album.snapshots
    for run in runs:
        middle = math.sqrt(run[0] * run[-1])
        step = only_step or nearest_step(snapshots["step"][0] * middle)
        limits = np.full((len(snapshots), 2, 4), [[-np.inf], [np.inf]])
        if last - first < 2 * np.pi:
            limits[..., ANGLE] = [first, last] - album.angles[:, None]
        limits[..., SCALE] = smallest / step, largest / step
        stencils = Stencils.of(snapshots, angles - album.angles[:, None], run / step)
        size = float(np.median(snapshots["size"])) * middle / step
        passes.append(Pass(album, step, size, stencils, limits))
    return passes


def _guesses(own: Pass, impression: Impression, barred: int = -1) -> np.ndarray:
    """The best guess at each spot. Only the likeliest are worth the climb."""
    snapshots = own.album.snapshots
    shares = softened(snapshots["palette"][0].take(impression.shades), tuning.SHARE_BLUR)
    maps = Maps(frozen(shares), *impression[1:])
    guesses = spotted(maps, own.stencils, own.size, barred)
    for n_rounds, n_kept, margin in tuning.SNAPSHOT_ROUNDS:
        flat = guesses.ravel()
        climb(snapshots, maps, flat, own.limits[flat["snapshot"]], n_rounds)
        guesses = flat.reshape(guesses.shape)
        best = np.argsort(-guesses["likeness"], axis=1, kind="stable")[:, :n_kept]
        guesses = np.take_along_axis(guesses, best, 1)
        guesses = guesses[guesses["likeness"][:, 0] > snapshots["bar"][0] - margin]
    return guesses.ravel()


def _hypotheses(query: Query, own: Pass, guesses: np.ndarray) -> np.ndarray:
    snapshots, (x, y, angle, scale) = own.album.snapshots[guesses["snapshot"]], guesses["pose"].T
    turns = own.step * scale * np.exp(-1j * angle)
    places = from_plane(x + 1j * y, own.step) - turns * (snapshots["centre"] @ [1, 1j])
    matrices = np.reshape(list(map(matrix_of, places, turns, strict=True)), (-1, 3, 3))
    hypotheses = hypotheses_of(own.album.views[guesses["snapshot"]], matrices)
    hypotheses["score"] = list(map(score_of, guesses["likeness"], snapshots["bar"], strict=True))
    hypotheses["snapshot_likeness"] = guesses["likeness"]
    weights = query.library.stack.coarse.layouts["patch_weight"][hypotheses["view_number"]]
    hypotheses["support"] = weights > 0
    return hypotheses
