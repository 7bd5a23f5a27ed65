import numpy as np
import pytest
from scipy import optimize

from fastrec import Locator
from fastrec.geometry.poses import Pose
from fastrec.mixture.quantiser import Quantiser
from tests.scenes import assert_pose, scene_of

POSE = (171.3, 108.6, 137)


@pytest.fixture(scope="module")
def locator(objects):
    return Locator.paper().fit([each.image for each in objects.values()], objects)


def test_object_levels_are_equally_frequent(objects):
    image = objects["cat"].image
    levels = Quantiser.fit([image], 4)(image)
    assert levels[0, 0] == -1
    assert np.bincount(levels[levels >= 0]) / (levels >= 0).sum() == pytest.approx(1 / 3, abs=0.02)


@pytest.mark.parametrize("label", ["astronaut", "cat", "cup", "camera"])
def test_class_and_pose_are_recovered(locator, objects, label):
    (match,) = locator.locate(scene_of((objects[label], POSE)))
    assert match.label == label and match.probability > 0.9 and 0.1 < min(match.std) < 3
    assert_pose(match, POSE, pixels=3, degrees=4)


def test_the_search_reaches_the_maximum_that_scipy_finds_from_the_truth(locator, objects):
    scene = scene_of((objects["astronaut"], POSE))
    (match,), samples = locator.locate(scene), locator.model_.sample(scene)

    def cost(pose):
        return -locator.model_.log_likelihood(0, samples, Pose(*pose))

    reference = optimize.minimize(cost, POSE, method="Nelder-Mead")
    assert cost((match.x, match.y, match.angle)) <= reference.fun + 0.05


@pytest.mark.parametrize("given", [True, False])
def test_several_images_are_pooled(objects, given):
    poses = [(159.5, 119.5, 0), (100, 90, 70), (220, 140, -120)]
    images = [scene_of((objects["cup"], pose)) for pose in poses]
    locator = Locator.paper(2000).fit(images, ["cup"] * 3, poses=poses if given else None)
    assert_pose(locator.locate(scene_of((objects["cup"], POSE)))[0], POSE, pixels=1, degrees=1.5)


def test_priors_decide_between_twins(objects):
    locator = Locator.paper(priors={"common": 3}).fit(
        [objects["cup"].image] * 2, ["rare", "common"]
    )
    (match,) = locator.locate(scene_of((objects["cup"], POSE)))
    assert (match.label, match.probability) == ("common", pytest.approx(0.75))


def test_angle_range_and_region_limit_the_answer(locator, objects):
    scene = scene_of((objects["astronaut"], POSE))
    assert_pose(locator.locate(scene, angle_range=(120, -170))[0], POSE, pixels=3, degrees=4)
    (match,) = locator.locate(scene, 1, 0, angle_range=(-10, 10))
    assert abs(match.angle) <= 10.5
    assert not locator.locate(scene, region=(0, 0, 60, 60))


def test_teaching_on_different_backdrops_is_refused(objects):
    with pytest.raises(ValueError, match="same backdrop"):
        Locator.paper().fit([objects["cup"].image, 255 - objects["cat"].image], [0, 1])


def test_an_empty_scene_has_no_match_and_another_backdrop_is_refused(locator):
    assert not locator.locate(scene_of())
    with pytest.raises(ValueError, match="backdrop"):
        locator.locate(scene_of() + 100)


def test_a_refused_image_is_named(objects):
    image = objects["cup"].image
    with pytest.raises(ValueError, match=r"images\[1\].*contrast"):
        Locator.paper().fit([image, np.full_like(image, image[0, 0])], range(2))
