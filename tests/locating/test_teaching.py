"""Any photographs under one label."""

import numpy as np
import pytest

from fastrec import Locator, Pose
from fastrec.locating import tuning
from fastrec.locating.teaching import edges, turntables
from fastrec.synthetic import Cutout, sample_solid
from tests.scenes import assert_pose, scene_of

POSE = (171.3, 108.6, 37)


def mask_of(cutout, pose, shape=(240, 320)):
    cover = np.zeros(shape)
    Cutout(np.ones_like(cutout.alpha), cutout.alpha).paste(cover, Pose(*pose))
    return cover > 0.5


@pytest.mark.parametrize(("maker", "pixels"), [(Locator, 0.05), (lambda: Locator.paper(4000), 1.5)])
def test_images_that_do_not_align_are_further_looks(objects, maker, pixels):
    names = ["camera", "cup", "cat", "cup"]
    locator = maker().fit([objects[name].image for name in names], ["other", "a", "a", "a"])
    assert [view.source for view in locator.views_] == [0, 1, 2]
    for source in 1, 2:
        (match,) = locator.locate(scene_of((objects[names[source]], POSE)))
        assert (match.label, match.source) == ("a", source) and match.probability > 0.99
        assert match.view.shape == objects[names[source]].image.shape
        assert_pose(match, POSE, pixels, degrees=2 * pixels)


def test_an_image_that_aligns_is_reported_in_the_first_one_s_terms(objects):
    turned = scene_of((objects["cup"], (100, 130, 70)))
    locator = Locator().fit([objects["cup"].image, turned], [0, 0])
    (match,) = locator.locate(turned)
    assert match.source == 0 and len(locator.views_) == 1
    assert_pose(match, (100, 130, 70), pixels=0.05, degrees=0.05)


def test_posed_sides_share_their_frame_but_name_their_own_source(objects):
    front, back = (scene_of((objects[name], (150, 120, 10))) for name in ("cup", "cat"))
    locator = Locator().fit([front, back], [0, 0], poses=[Pose(150, 120, 10)] * 2)
    for source, name in enumerate(["cup", "cat"]):
        (match,) = locator.locate(scene_of((objects[name], POSE)))
        assert match.source == source
        assert_pose(match, POSE, pixels=0.05, degrees=0.05)


@pytest.mark.parametrize("second", ["cup", "cat"])
def test_a_mask_picks_the_object_in_every_image(objects, second):
    planted = (objects["cup"], (80, 120, 0)), (objects[second], (230, 120, 50))
    frame = scene_of(*planted, ground="gravel")
    locator = Locator().fit([frame] * 2, [0, 0], masks=[mask_of(*each) for each in planted])
    assert len(locator.views_) == (1 if second == "cup" else 2)
    assert len(locator.locate(frame)) == 2 and locator.locate(scene_of(ground="gravel")) == []
    assert locator.model_.lessons[1].corner.real > 130


@pytest.mark.parametrize("ground", ["gravel", None])
def test_a_later_frame_is_cut_down_to_the_object_that_is_found_in_it(objects, ground):
    planted = (objects["cup"], (480, 100, 50)), (objects["cat"], (100, 350, 0))
    frame = scene_of(*planted, shape=(480, 640), ground=ground)
    locator = Locator().fit([objects["cup"].image, frame], [0, 0])
    assert len(locator.views_) == 1 and max(locator.model_.lessons[1].pixels.shape) < 190


def test_one_more_photograph_loses_no_scene(objects):
    looks = [sample_solid("coffee", at) for at in (0, 4, 12, 30, 90)]
    scenes = [
        scene_of((sample_solid("coffee", at), POSE), ground="grass") for at in range(-9, 99, 3)
    ]
    locator, before = Locator(), set()
    for look in looks:
        locator.partial_fit([look.image], ["vase"])
        found = {n for n, scene in enumerate(scenes) if len(locator.locate(scene)) == 1}
        assert found >= before
        before = found
    assert {3, 13, 33} <= before


@pytest.mark.parametrize("maker", [Locator, Locator.paper])
def test_steps_and_removal_equal_teaching_the_rest_at_once(objects, maker):
    turned = scene_of((objects["cup"], (100, 130, 70)))
    images = [objects["cup"].image, objects["page"].image, turned, objects["cat"].image]
    stepwise = maker().fit(images[:2], ["a", "gone"]).partial_fit(images[2:], ["a", "a"])
    at_once = maker().fit(images[:1] + images[2:], ["a"] * 3)
    assert stepwise.remove("gone").views_ == at_once.views_ or maker is not Locator
    (match,) = stepwise.locate(scene := scene_of((objects["cat"], POSE)))
    assert match.source == 2 and (maker is not Locator or [match] == at_once.locate(scene))
    with pytest.raises(ValueError, match="'gone' was never taught"):
        stepwise.remove("gone")
    with pytest.raises(ValueError, match="knows no objects"):
        stepwise.remove("a").locate(scene)


def test_a_bad_later_image_is_named_by_its_place_in_the_call(objects):
    locator, noise = (
        Locator().fit([objects["cup"].image], [0]),
        np.random.default_rng(0).random((60, 60)),
    )
    with pytest.raises(ValueError, match=r"images\[1\]: it has no contrast above"):
        locator.partial_fit([objects["cup"].image, noise], [0, 0])
    assert len(locator.model_.lessons) == 1


@pytest.mark.parametrize("apart", [3, 25])
def test_the_likeness_of_two_sides_agrees_with_its_slow_twin(apart):
    images, poses = (
        [sample_solid("astronaut", at).image for at in (0, apart)],
        [(60, 70, 0), (61, 70, 2)],
    )
    library = Locator().fit(images, [0, 0], None, poses, [0, apart]).model_.library

    def in_object(view):
        (x, y, normal_x, normal_y, _), origin = view.edge_points[0], view.origin
        return origin.to_object(x + 1j * y), (normal_x + 1j * normal_y) / origin.turn

    (here, normals), (there, others) = map(in_object, library.appearances)
    gaps = (there - here[:, None]) * normals[:, None].conj() / library.appearances[0].step
    near = (abs(gaps.real) < tuning.ALIKE_ACROSS) & (abs(gaps.imag) < tuning.ALIKE_ALONG)
    near &= abs((others * normals[:, None].conj()).imag) < tuning.ALIKE_SINE
    expected = near.any(axis=1).mean()
    assert 0 < expected < 1
    assert turntables.likeness(*library.appearances) == pytest.approx(expected, abs=0.01)


def test_the_few_edges_across_a_grating_get_more_than_their_share():
    priority, normals = np.ones((60, 60)), np.ones((60, 60), complex)
    normals[::20] = 1j
    priority += np.random.default_rng(0).uniform(0, 0.5, priority.shape)
    plain, varied = edges._spread_out(priority, 64), edges._varied(priority, normals, 64)
    assert np.mean(normals[varied] == 1j) > 0.3 > 2 * np.mean(normals[plain] == 1j)
