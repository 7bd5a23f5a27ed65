import numpy as np
import pytest
from PIL import Image

from fastrec import Locator
from tests.scenes import scene_of


def tinted(image, gains):
    return (image[..., None] * np.array(gains)).astype(np.uint8)


def hidden(scene):
    scene = scene.copy()
    scene[:, 140:] = np.random.default_rng(0).integers(0, 256, scene[:, 140:].shape)
    return scene


CAUSES = {
    "angle of 30° is outside": (None, {"angle_range": (-10, 10)}),
    "outside the region": (None, {"region": (0, 0, 50, 50)}),
    "1.50 times the taught size": (lambda e: np.array(Image.fromarray(e).resize((480, 360))), {}),
    "tilted by 4": (lambda e: np.array(Image.fromarray(e).resize((320, 175))), {"min_score": 0.85}),
    "a negative": (np.invert, {}),
    "colours are not": (lambda scene: tinted(scene, (0.2, 1, 0.2)), {}),
    "under min_score, 0.7, with": (hidden, {"min_score": 0.7}),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_miss_is_explained(objects, cause):
    locator = Locator().fit([tinted(objects["cup"].image, (1, 0.6, 0.2))], ["cup"])
    (spoil, options), scene = CAUSES[cause], scene_of((objects["cup"], (150, 120, 30)))
    scene = spoil(scene) if spoil else scene
    assert not locator.locate(scene, **options)
    match, reason = locator.near_misses(scene, **options)[0]
    assert cause in reason and match.x / scene.shape[1] == pytest.approx(150 / 320, abs=0.01)


@pytest.mark.parametrize("maker", [Locator, Locator.paper])
def test_a_match_is_no_miss_and_an_empty_scene_has_none(objects, maker):
    locator = maker().fit([objects["cup"].image], ["cup"])
    for scene in scene_of((objects["cup"], (150, 120, 30))), scene_of():
        assert locator.near_misses(scene) == []


def test_the_edges_that_are_hidden_disagree(objects):
    locator, scene = (
        Locator().fit([objects["cup"].image], [0]),
        scene_of((objects["cup"], (150, 120, 30))),
    )
    matches = locator.locate(scene)
    scene[:, 170:] = scene[0, 0]
    ((segments, agree),) = locator.edges(scene, matches)
    x = segments[..., 0].mean(axis=1)
    assert agree[x < 165].mean() > 0.95 and agree[x > 176].mean() < 0.05 and (x > 176).sum() > 10


@pytest.mark.parametrize(("name", "x"), [("left", 80), ("right", 240)])
def test_a_part_with_two_names_is_missed_under_that_of_its_place(objects, name, x):
    locator = Locator().fit([objects["cup"].image] * 2, ["left", "right"])
    locator.set_options(angle_range=(-10, 10))
    locator.set_options("left", region=(0, 0, 160, 240))
    locator.set_options("right", region=(160, 0, 160, 240))
    ((match, reason),) = locator.near_misses(scene_of((objects["cup"], (x, 120, 30))))
    assert match.label == name and reason.startswith("its angle of 30°")
