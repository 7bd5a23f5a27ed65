import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

import fastrec
from fastrec import Recognizer
from fastrec.synthetic import photographed, sample_print, sample_solid

PAINTS = {"red": (1, 0.3, 0.3), "green": (0.3, 0.8, 0.3), "blue": (0.3, 0.5, 1)}
NAMES = ["astronaut", "chelsea", "coffee"]


def painted(paint, viewpoint=0, lamp=1):
    return photographed(
        sample_solid("camera", viewpoint).image[..., None] * np.multiply(paint, lamp), 1
    )


@pytest.fixture(scope="module")
def by_colour():
    return Recognizer().fit(map(painted, PAINTS.values()), PAINTS)


@pytest.mark.parametrize("lamp", [(1, 1, 1), (0.9, 0.7, 0.55), (0.7, 0.85, 1.05)])
def test_objects_that_differ_only_in_colour_are_told_apart(by_colour, lamp):
    for name, paint in PAINTS.items():
        identity = by_colour.identify(painted(paint, 8, lamp))
        assert identity.label == name and identity.known and identity.probability > 0.99


def test_another_colour_is_a_stranger_unless_colour_is_ignored(by_colour):
    taught, purple = painted(PAINTS["green"]), painted((0.8, 0.2, 0.9))
    assert not by_colour.identify(purple).known
    assert not Recognizer().fit([taught], [0]).identify(purple).known
    assert Recognizer(colour=False).fit([taught], [0]).identify(purple).known


def test_grey_and_colour_meet_either_way():
    grey = [sample_solid(name, 0).image for name in NAMES]
    tinted = [photographed(each[..., None] * np.array(PAINTS["red"])) for each in grey]
    for taught, asked in (grey, tinted), (tinted, grey), (grey[:1] + tinted[1:], tinted):
        found = list(Recognizer().fit(taught, NAMES).identify_many(asked))
        assert [each.label for each in found] == NAMES and all(each.known for each in found)


def test_arrays_follow_channels_and_files_know_their_own(by_colour, tmp_path):
    images = [np.ascontiguousarray(painted(each)[..., ::-1]) for each in PAINTS.values()]
    Recognizer(channels="bgr").fit(images, PAINTS).save(tmp_path / "model")
    recognizer, query = fastrec.load(tmp_path / "model"), painted(PAINTS["blue"], 10)
    for same in query[..., ::-1].copy(), Image.fromarray(query):
        assert recognizer.identify(same) == by_colour.identify(query)
    with pytest.raises(ValueError, match="channels must be"):
        Recognizer(channels="hsv").fit(images, PAINTS)


@pytest.mark.parametrize("white", [1.0, 65535])
def test_colour_counts_at_any_depth(by_colour, white):
    query = painted(PAINTS["blue"], 10)
    deep = by_colour.identify((query * (white / 255)).astype(type(white)))
    assert deep.label == "blue"
    assert deep.score == pytest.approx(by_colour.identify(query).score, abs=0.02)


@pytest.mark.parametrize("count", [1, 3])
def test_the_same_outline_with_another_print_is_a_stranger(count):
    sides = [(name, at) for name in NAMES[:count] for at in range(0, 360, 30)]
    recognizer = Recognizer().fit([sample_solid(*e).image for e in sides], [e[0] for e in sides])
    for at in range(10, 360, 70):
        assert recognizer.identify(sample_solid("astronaut", at).image).known
        for name in "camera", "coins", "rocket":
            assert not recognizer.identify(sample_solid(name, at).image).known


def held_before(ground, number, rng):
    """A printed card, turned and scaled, near the middle of a photograph."""
    scene = ground.mean(axis=2)
    pose = fastrec.Pose(*rng.uniform(130, 170, 2), rng.uniform(0, 360), rng.uniform(0.85, 1.15))
    sample_print(number, 150).paste(scene, pose)
    return photographed(ndimage.gaussian_filter(scene, 0.6), 2, rng)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_neither_teaching_nor_asking_needs_a_plain_backdrop(rng, is_fixed):
    taught = data.astronaut()[200:500, 100:400]
    asked = taught if is_fixed else data.coffee()[50:350, 100:400]
    labels = [0, 1, 2, 3] * 2
    recognizer = Recognizer().fit([held_before(taught, n, rng) for n in labels], labels)
    found = [recognizer.identify(held_before(asked, n, rng)) for n in range(10)]
    assert [each.label for each in found[:4]] == labels[:4]
    assert [each.known for each in found] == [True] * 4 + [False] * 6
    assert not recognizer.identify(asked).known
