import numpy as np
import pytest

import fastrec
from fastrec import Calibration, Locator
from tests.scenes import scene_of


@pytest.fixture
def locator(objects):
    return Locator().fit([objects[name].image for name in ("cup", "cat")], ["cup", ("cat", 1)])


@pytest.fixture(scope="module")
def scene(objects):
    placed = ("cup", (100, 100, 30)), ("cup", (300, 110, -100)), ("cat", (200, 300, 60, 1.3))
    return scene_of(*((objects[name], pose) for name, pose in placed), shape=(420, 420))


def places(matches):
    return sorted(round(match.x) for match in matches)


def test_a_call_beats_a_label_which_beats_the_model(locator, scene):
    assert places(locator.locate(scene)) == [100, 300]
    assert places(locator.set_options(angle_range=(0, 90)).locate(scene)) == [100]
    locator.set_options(("cat", 1), scale_range=(1.2, 1.4))
    assert places(locator.locate(scene)) == [100, 200]
    assert places(locator.set_options("cup", angle_range=(-120, -90)).locate(scene)) == [200, 300]
    assert places(locator.locate(scene, angle_range=(-180, 180))) == [100, 200, 300]
    assert places(locator.set_options("cup", angle_range=None).locate(scene)) == [100, 200]


def test_each_label_has_its_own_quota(locator, scene):
    locator.set_options(scale_range=(0.9, 1.4)).set_options("cup", max_matches=1)
    assert sorted(str(match.label)[:3] for match in locator.locate(scene)) == ["('c", "cup"]
    assert len(locator.locate(scene, max_matches=1)) == 1
    assert places(locator.set_options("cup", min_score=1).locate(scene)) == [200]


def test_two_searches_do_not_both_claim_one_object(objects, scene):
    twins = Locator().fit([objects["cup"].image, objects["cup"].zoomed(0.8).image], ["a", "b"])
    assert places(twins.set_options("b", scale_range=(1.2, 1.3)).locate(scene)) == [100, 300]


def test_options_and_calibration_are_saved(locator, scene, tmp_path):
    locator.set_options(region=np.array([0, 0, 250, 420])).set_options(
        ("cat", 1), max_tilt=np.int8(9)
    )
    locator.calibration = Calibration.from_points([(0, 0), (10, 0)], [(5, 5), (5, 7)], False)
    locator.save(tmp_path / "m")
    loaded = fastrec.load(tmp_path / "m")
    (match,) = loaded.locate(scene)
    assert [match] == locator.locate(scene) and loaded.label_options == {
        ("cat", 1): {"max_tilt": 9}
    }
    assert match.world[:3] == pytest.approx((-15, 25, 60), abs=0.05)
    assert loaded.remove(("cat", 1)).label_options == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label": "mug"}, "never taught"),
        ({"angle": 3}, "no option 'angle'"),
        ({"min_score": 7}, "min_score"),
        ({"region": np.ones((9, 9))}, "not a mask"),
    ],
)
def test_a_bad_option_is_not_kept(locator, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        locator.set_options(**options)
    assert locator.options == locator.label_options == {}


def test_removing_an_image_equals_never_teaching_it(objects, scene):
    images = [objects[name].image for name in ("cup", "cat", "cup", "page")]
    removed = Locator().fit(images, list("abaa")).remove(images=[0, 3])
    assert removed.locate(scene) == Locator().fit(images[1:3], ["b", "a"]).locate(scene)


def test_one_part_may_have_a_name_for_each_of_its_places(objects, scene):
    locator = Locator().fit([objects["cup"].image] * 2, ["left", "right"])
    locator.set_options("left", region=(80, 80, 40, 40)).set_options(
        "right", region=(280, 90, 40, 40)
    )
    assert {(e.label, round(e.x)) for e in locator.locate(scene)} == {("left", 100), ("right", 300)}


def test_teaching_afresh_forgets_the_options_of_other_labels(objects):
    locator = Locator().fit([objects["cup"].image], ["cup"]).set_options("cup", min_score=0.9)
    assert locator.fit([objects["cat"].image], ["cat"]).label_options == {}


@pytest.mark.parametrize("maker", [Locator, Locator.paper])
def test_removing_an_image_keeps_what_was_learnt_of_other_labels(objects, maker):
    cup, cat = objects["cup"].image, objects["cat"].image
    locator = maker().fit([cup, cat, np.rot90(cup), cup], ["cup", "cat", "cup", "cup"])
    learnt = locator.model_.repertoire.features[1]
    assert locator.remove(images=[0]).model_.repertoire.features[0] is learnt
    assert [(view.label, view.source) for view in locator.views_] == [("cat", 0), ("cup", 1)]
