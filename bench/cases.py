"""The work that is timed. Each case returns a call for fastrec, and one for its reference."""

import functools
import string
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage.registration import optical_flow_ilk

from bench import peers
from fastrec import Calibration, Locator, Pose, Recognizer, load
from fastrec.estimation.kmeans import k_means
from fastrec.hmm import GaussianHMM, HMMBank, wavelet_sequence
from fastrec.imaging.backdrop import object_mask
from fastrec.imaging.flow import halfway_flow
from fastrec.synthetic import (
    BACKDROP,
    photographed,
    sample_lid,
    sample_objects,
    sample_photograph,
    sample_print,
    sample_solid,
)
from tools.survey import material

_FOLDER = tempfile.TemporaryDirectory()
OBJECTS = sample_objects()
PHOTOGRAPHS = "astronaut", "chelsea", "coffee", "camera", "rocket", "coins"
# name: (scene shape, ground, objects taught, instances, size)
SCENES = {
    "plain": ((240, 320), None, 1, 1, 1),
    "which": ((240, 320), None, 6, 1, 1),
    "clutter": ((480, 640), "coffee", 1, 1, 1),
    "covered": ((480, 640), "coffee", 1, 1, 1),
    "absent": ((480, 640), "coffee", 1, 0, 1),
    "scale": ((480, 640), "coffee", 1, 1, 1),
    "many": ((1024, 1280), "coffee", 1, 8, 1),
    "large": ((1944, 2592), "coffee", 1, 3, 3),
    "library": ((480, 640), "coffee", 6, 3, 1),
}


def scene_with(cutouts, shape, ground, cover=None):
    scene = np.full(shape, BACKDROP) if ground is None else sample_photograph(ground, shape)
    for n, cutout in enumerate(cutouts):
        x, y = shape[1] * (n + 1) / (len(cutouts) + 1), shape[0] * (0.35 + 0.3 * (n % 2))
        cutout.paste(scene, Pose(x, y, 40 + 70 * n))
        if cover:
            cover.paste(scene, Pose(x + 55, y, 0))
    return photographed(scene, noise=3)


@functools.cache
def turntable(n_views):
    """Images, labels and viewpoints of six solids."""
    sides = [(name, at) for name in PHOTOGRAPHS for at in np.arange(n_views) * 360 / n_views]
    return [sample_solid(*side).image for side in sides], *zip(*sides, strict=True)


def locate(name, peer, maker=Locator):
    shape, ground, n_taught, count, size = SCENES[name]
    cutouts = [each.zoomed(size) for each in list(OBJECTS.values())[:n_taught]]
    cover = OBJECTS["cat"] if name == "covered" else None
    scene = scene_with((cutouts * count)[:count], shape, ground, cover)
    images, scales = [each.image for each in cutouts], (0.7, 1.4) if name == "scale" else None
    locator, find = maker().fit(images, range(n_taught)), peer(images, scales)
    assert len(locator.locate(scene, scale_range=scales)) == count
    return lambda: locator.locate(scene, scale_range=scales), lambda: find(scene)


def _locate_views(n_views):
    images, labels, viewpoints = turntable(n_views)
    scene = scene_with([sample_solid(name, 47) for name in PHOTOGRAPHS[:3]], (480, 640), "grass")
    locator = Locator().fit(images, labels, viewpoints=viewpoints)
    assert {match.label for match in locator.locate(scene)} == set(PHOTOGRAPHS[:3])
    return functools.partial(locator.locate, scene)


def locate_views(peer):
    ours, find = _locate_views(18), peer(turntable(18)[0])
    return ours, lambda: find(*ours.args)


def locate_ten_times_the_views():
    return _locate_views(600), _locate_views(60)


def locate_ten_times_the_pixels():
    locator = Locator().fit([OBJECTS["cup"].image], [0])
    scene = scene_with([OBJECTS["cup"]], (1944, 2592), "coffee")
    huge = np.tile(scene, (5, 2))
    return lambda: locator.locate(huge), lambda: locator.locate(scene)


def _locate_among(count, make):
    locator = Locator().fit([make(n).image for n in range(count)], range(count))
    scene = scene_with([make(n) for n in range(3)], (480, 640), "coffee")
    assert len(locator.locate(scene)) == 3
    return functools.partial(locator.locate, scene)


def locate_among_a_thousand(make):
    return _locate_among(1000, make), _locate_among(20, make)


def locate_tilted():
    image, scene = (
        OBJECTS["astronaut"].image,
        scene_with([OBJECTS["astronaut"]], (960, 640), "coffee"),
    )
    locator, find = Locator().fit([image], [0]), peers.sift([image], None)
    ours = functools.partial(
        locator.locate, scene := scene[::2].copy(), max_tilt=70, scale_range=(0.8, 1.25)
    )
    assert len(ours()) == 1
    return ours, lambda: find(scene)


def _search_for(cutout, in_colour=False, **options):
    paint = material.tinted if in_colour else np.asarray
    locator = Locator().fit([paint(cutout.image)], [0])
    scene = paint(material.scene_of(cutout, 0.5))
    assert len(locator.locate(scene, **options)) == 1
    return functools.partial(locator.locate, scene, **options)


def locate_a_hole():
    ours = _search_for(ring := material.ring(48))
    return ours, functools.partial(peers.match_template([ring.image], upright=True), *ours.args)


def locate_a_grille():
    ours = _search_for(grille := material.grille(120))
    assert ours.func.__self__.model_.library.in_relief.all()
    return ours, functools.partial(peers.match_template([grille.image]), *ours.args)


def locate_letters():
    font, names = ImageFont.load_default(56), list(string.ascii_uppercase)

    def stamped(name):
        ImageDraw.Draw(tile := Image.new("L", (64, 64), 200)).text((32, 32), name, 40, font, "mm")
        return np.asarray(tile)

    images = list(map(stamped, names))
    page = photographed(
        np.block([[images[(7 * r + c) % 26] for c in range(14)] for r in range(7)]), 4
    )
    locator, find = Locator().fit(images, names), peers.match_template(images, upright=True)
    ours = functools.partial(locator.locate, page, angle_range=(-20, 20))
    assert len(ours()) == 98
    return ours, lambda: find(page)


def beside_a_plain_search(**options):
    return _search_for(OBJECTS["cup"], **options), _search_for(OBJECTS["cup"])


def near_misses():
    search = _search_for(OBJECTS["cup"])
    return lambda: search.func.__self__.near_misses(*search.args), search


def locate_from_snapshots():
    def frame(viewpoint, ground, side):
        vase = sample_solid("coffee", viewpoint, 80)
        cover = np.pad(vase.alpha, (side - 96) // 2)[..., None]
        body = np.pad(vase.grey, (side - 96) // 2)[..., None] * [1, 0.5, 0.2]
        behind = sample_photograph(ground, (side, side))[..., None] * [0.7, 0.8, 0.9]
        return photographed(cover * body + (1 - cover) * behind, noise=2)

    boxes = [frame(12 * n, PHOTOGRAPHS[n % 6], 96)[:, 10:-10] for n in range(30)]
    locator, scene = Locator().fit(boxes, [0] * 30), frame(100, "gravel", 560)
    ours, find = functools.partial(locator.locate, scene), peers.match_template(boxes, upright=True)
    assert locator.model_.library.albums and len(ours()) == 1
    return ours, lambda: find(scene)


def load_and_answer(maker):
    model, query = (
        maker().fit(*turntable(1200)[:2], viewpoints=turntable(1200)[2]),
        turntable(1)[0][0],
    )
    model.save(path := Path(_FOLDER.name, maker.__name__))
    ask = Locator.locate if maker is Locator else Recognizer.identify
    return lambda: ask(load(path), query), lambda: dict(np.load(path))


def calibrate():
    image = material.dots(0.48)[:, :780]
    return lambda: Calibration.from_grid(image, 10), lambda: peers.calibrate_camera(image, (13, 10))


def single_hmm(call, n_steps, n_states, n_dims):
    frames = material.frames_of(n_steps, n_states, n_dims)
    options = {"n_iter": 5, "tol": -np.inf, "implementation": "scaling", "random_state": 0}
    models = (each(n_states, "full", **options) for each in (GaussianHMM, peers.GaussianHMM))
    return [functools.partial(getattr(each.fit(frames[:2000]), call), frames) for each in models]


def teach_locator():
    images = [OBJECTS["cup"].image]
    return lambda: Locator().fit(images, [0]), lambda: peers.sift(images)


def teach_unlike_sides():
    """Sides 30 degrees apart, most with a morph between, beside the same as separate objects."""
    sides = range(0, 360, 30)
    images = [sample_lid(sample_print(0), at).image for at in sides]
    return (
        lambda: Locator().fit(images, [0] * len(sides), viewpoints=sides),
        lambda: Locator().fit(images, sides, viewpoints=sides),
    )


def teach_paper_locator():
    images = [OBJECTS["cup"].image]
    return lambda: Locator.paper().fit(images, [0]), lambda: peers.sift(images)


def thousand_poses():
    image, scene = OBJECTS["cup"].image, scene_with([OBJECTS["cup"]], (240, 320), None)
    locator, poses = Locator().fit([image], [0]), [(160.0, 100.0, n / 3) for n in range(1000)]
    return lambda: locator.likelihoods(scene, poses), lambda: [
        peers.correlation_at(image, scene, p) for p in poses
    ]


def one_paper_pose():
    model = Locator.paper().fit([OBJECTS["cup"].image], [0]).model_
    samples = model.sample(scene_with([OBJECTS["cup"]], (240, 320), None))
    densities = list(map(peers.scipy_mixture, model.objects[0].mixtures))
    points = [samples.points[:2, samples.points[2] == level].T for level in range(3)]
    return (
        lambda: model.log_likelihood(0, samples, Pose(160, 84, 40)),
        lambda: [
            np.log1p(density(at)).sum() for density, at in zip(densities, points, strict=True)
        ],
    )


def _identify(n_views):
    recognizer, query = Recognizer().fit(*turntable(n_views)), sample_solid("coffee", 47.3).image
    assert recognizer.identify(query).label == "coffee"
    return functools.partial(recognizer.identify, query)


def identify():
    ours, ask = _identify(120), peers.hog_neighbour(turntable(120)[0])
    return ours, lambda: ask(*ours.args)


def identify_in_colour(size, ground):
    """Vases of six prints and hues from four sides, on a plain ground or on a photograph."""

    def photograph(number, viewpoint):
        vase, shape = sample_solid(PHOTOGRAPHS[number], viewpoint, size - 16), (size, size)
        behind = sample_photograph(ground, shape) if ground else np.full(shape, BACKDROP)
        hue = 0.7 + 0.3 * np.cos(number + np.array([0, 2, 4]))
        cover, behind = vase.alpha[..., None], np.roll(behind, 7 * viewpoint, axis=1)[..., None]
        return photographed(cover * vase.grey[..., None] * hue + (1 - cover) * behind, noise=2)

    sides = [(number, at) for number in range(len(PHOTOGRAPHS)) for at in range(0, 360, 90)]
    images, labels = [photograph(*side) for side in sides], [number for number, _ in sides]
    recognizer, vote = Recognizer().fit(images, labels), peers.sift_voting(images, labels)
    query = photograph(2, 20)
    assert recognizer.identify(query).label == 2
    return lambda: recognizer.identify(query), lambda: vote(query)


def identify_a_batch():
    recognizer, queries = Recognizer().fit(*turntable(16)), turntable(120)[0][::4]
    return lambda: list(recognizer.identify_many(queries)), lambda: list(
        map(recognizer.identify, queries)
    )


def identify_ten_times_the_views():
    return _identify(1200), _identify(120)


def teach_recognizer():
    lessons = turntable(120)
    return lambda: Recognizer().fit(*lessons), lambda: peers.hog_neighbour(lessons[0])


def identify_as_published():
    (images, labels, _), query = turntable(120), sample_solid("coffee", 47.3).image
    recognizer = Recognizer.paper(n_states=(8, 8)).fit(images, labels)
    models, frames = peers.hmmlearn_models(images[::120]) * 120, wavelet_sequence(query)
    return lambda: recognizer.identify(query), lambda: [each.score(frames) for each in models]


def train_bank():
    images = turntable(16)[0][:64]
    sequences = list(map(wavelet_sequence, images))
    return lambda: HMMBank.fit(sequences, 8, 12, -np.inf), lambda: peers.hmmlearn_models(images)


def outline():
    """The recognizer outlines each query at about this size."""
    grey = OBJECTS["cup"].zoomed(0.5).image.astype(np.float32)
    return lambda: object_mask(grey), lambda: peers.scipy_outline(grey)


def flow():
    first, second = (sample_solid("coffee", at).image / np.float32(255) for at in (0, 20))
    return lambda: halfway_flow(first, second, 2), lambda: optical_flow_ilk(first, second)


def k_means_start(peer):
    frames = wavelet_sequence(OBJECTS["cup"].image)
    return lambda: k_means(frames, 12), lambda: peer(frames, 12)
