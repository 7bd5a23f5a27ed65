"""Flat objects that are turned away from the camera."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.transform import ProjectiveTransform, SimilarityTransform

from fastrec import Locator, load
from fastrec.geometry.poses import wrapped
from fastrec.synthetic import Cutout, photographed, sample_photograph
from tests.scenes import assert_places, bar, painted, painted_alone, spot

PLACE = 190.3, 150.6
PLATE = [(bar(130, 90), 200), (bar(40, 30, 50 - 35j), 30), (spot(12, -35 + 15j), 30)]


def turn(degrees):
    return SimilarityTransform(rotation=-np.radians(degrees)).params


def homography(shape, tilt, axis, angle, scale=1, distance=600):
    """From a taught image to a scene, for a camera at this many pixels."""
    sin, cos = np.sin(np.radians(tilt)), np.cos(np.radians(tilt))
    away = np.array([[1, 0, 0], [0, cos, 0], [0, sin / distance, 1]])
    centred = SimilarityTransform(translation=(1 - np.array(shape[::-1])) / 2).params
    placed = SimilarityTransform(scale=scale, translation=PLACE).params
    return ProjectiveTransform(placed @ turn(angle + axis) @ away @ turn(-axis) @ centred)


def seen(cutout, truth, ground="gravel"):
    y, x = (np.indices((600, 800)) - 0.5) / 2
    at = truth.inverse(np.c_[x.ravel(), y.ravel()]).T[::-1]
    grey, alpha = (
        ndimage.map_coordinates(each, at, order=1).reshape(300, 2, 400, 2).mean(axis=(1, 3))
        for each in (cutout.grey * cutout.alpha, cutout.alpha * 1.0)
    )
    return photographed(grey + (1 - alpha) * 0.5 * sample_photograph(ground, (300, 400)), 2)


@pytest.fixture(scope="module")
def parts(objects):
    grey = painted_alone(PLATE, noise=0) * 1.0
    return {"textured": objects["astronaut"], "plain": Cutout(grey, ((grey - 30) / 170).clip(0, 1))}


@pytest.mark.parametrize(
    ("tilt", "axis", "angle"), [(0, 0, 10), (30, 20, -100), (50, 75, 40), (68, 130, 170)]
)
@pytest.mark.parametrize("kind", ["textured", "plain"])
def test_a_tilted_part_gets_its_homography(parts, kind, tilt, axis, angle):
    part = parts[kind]
    truth, locator = (
        homography(part.grey.shape, tilt, axis, angle, 1.15),
        Locator().fit([part.image], [0]),
    )
    (match,) = locator.locate(seen(part, truth), max_tilt=70, scale_range=(0.8, 1.3))
    inner = (np.array(part.grey.shape[::-1]) - 1) / 2 + 35 * np.array(
        [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    )
    assert type(match.transform) is ProjectiveTransform
    assert np.abs(match.transform(inner) - truth(inner)).max() < 0.8
    assert (match.x, match.y, match.scale) == pytest.approx((*PLACE, 1.15), abs=0.4, rel=0.02 / 200)
    assert abs(wrapped(match.angle - angle)) < 0.5
    assert np.cos(np.radians(match.tilt)) == pytest.approx(np.cos(np.radians(tilt)), abs=0.015)
    np.testing.assert_allclose(match.corners[0], match.transform([0, 0])[0])


def test_the_limits_of_a_search_hold_under_tilt(parts):
    part = parts["textured"]
    locator, scene = (
        Locator().fit([part.image], [0]),
        seen(part, homography(part.grey.shape, 55, 30, 80)),
    )
    assert locator.locate(scene, max_tilt=60, angle_range=(70, 90), region=(150, 120, 80, 60))
    for limits in (
        {"max_tilt": 40},
        {"angle_range": (0, 40)},
        {"scale_range": (1.3, 2)},
        {"region": (0, 0, 99, 99)},
    ):
        assert not locator.locate(scene, **{"max_tilt": 60} | limits)
    with pytest.raises(ValueError, match="max_tilt must be from 0 to 70"):
        locator.locate(scene, max_tilt=80)


def test_a_region_and_a_saved_model_give_the_same_corners(parts, tmp_path):
    part = parts["textured"]
    locator, scene = (
        Locator().fit([part.image], [0]),
        seen(part, homography(part.grey.shape, 45, 0, 0)),
    )
    locator.save(tmp_path / "model")
    (whole,) = locator.locate(np.pad(scene, 200, "edge"), max_tilt=50)
    (near,) = load(tmp_path / "model").locate(
        np.pad(scene, 200, "edge"), max_tilt=50, region=(380, 340, 20, 20)
    )
    np.testing.assert_allclose(near.corners, whole.corners, atol=0.1)


@pytest.mark.parametrize("ground", ["gravel", "brick", "coffee", "text"])
def test_nothing_is_found_where_nothing_is(parts, ground):
    locator = Locator().fit([each.image for each in parts.values()], parts)
    assert not locator.locate(
        sample_photograph(ground, (400, 500)), max_tilt=70, scale_range=(0.7, 1.4)
    )


def test_a_search_without_tilt_finds_no_landmarks_for_it(parts):
    locator = Locator().fit([(part := parts["textured"]).image], [0])
    (match,) = locator.locate(seen(part, homography(part.grey.shape, 0, 0, 30)))
    assert match.tilt == 0 and type(match.transform) is SimilarityTransform
    assert list(locator.model_.library.appearances[0].landmarks) == [0]


@pytest.mark.parametrize(
    ("length", "width", "max_tilt"), [(400, 10, 20), (300, 10, 50), (400, 16, 50)]
)
def test_allowing_for_tilt_loses_no_thin_part(length, width, max_tilt):
    layers, pose = [(bar(length, width), 220)], (250.3, 150.6, 20)
    locator = Locator().fit([painted_alone(layers, (width + 21, length + 21))], [0])
    assert_places(
        locator.locate(painted((layers, pose), shape=(300, 500)), max_tilt=max_tilt), [pose]
    )
