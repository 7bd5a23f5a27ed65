"""Colour and polarity."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import fastrec
from fastrec import Locator
from tests.scenes import assert_places, bar, painted, painted_alone, spot

PAINTS = [(45, 95, 205), (195, 155, 25), (128, 128, 128), (45, 160, 75), (200, 55, 50)]
PLACES = [(55 + 105 * (n % 3), 65 + 110 * (n // 3), 20 * n) for n in range(len(PAINTS))]
PANEL = 235, 235, 235


def key(paint):
    return [(bar(70, 40), paint), (bar(24, 5, -12 + 6j), 255), (spot(5, 18 - 6j), 255)]


@pytest.fixture(scope="module")
def keys():
    return [painted_alone(key(paint), (57, 87), ground=PANEL) for paint in PAINTS]


@pytest.fixture(scope="module")
def panel():
    return painted(*zip(map(key, PAINTS), PLACES, strict=True), ground=PANEL)


@pytest.mark.parametrize("lamp", [(1, 1, 1), (1.05, 0.92, 0.66), (0.7, 0.9, 1.05), (0.4, 0.4, 0.4)])
def test_each_colour_finds_only_itself_under_any_lamp(keys, panel, lamp):
    for image, place in zip(keys, PLACES, strict=True):
        assert_places(Locator().fit([image], ["key"]).locate(panel * lamp), [place])


def test_colours_tell_labels_apart(keys, panel):
    matches = Locator().fit(keys, range(len(keys))).locate(panel)
    assert sorted(each.label for each in matches) == list(range(len(keys)))
    for match in matches:
        assert_places([match], [PLACES[match.label]])


def test_without_colour_one_key_finds_them_all(keys, panel, tmp_path):
    Locator(colour=False).fit(keys[:1], ["key"]).save(tmp_path / "model")
    assert_places(fastrec.load(tmp_path / "model").locate(panel), PLACES)


def test_edges_between_colours_of_one_brightness():
    red, green, pose = (205, 66, 80), (38, 152, 75), (171.2, 109.6, -64)
    part = [(bar(100, 44), red), (bar(26, 70, 37 + 13j), red), (spot(9, -22), green)]
    scene = painted((part, pose), ground=green)
    assert_places(Locator().fit([painted_alone(part, ground=green)], [0]).locate(scene), [pose])


@pytest.mark.parametrize(("taught", "sought"), [("RGB", "L"), ("L", "RGB")])
def test_grey_against_colour(taught, sought):
    photo = Image.fromarray(data.chelsea())
    locator = Locator().fit([photo.crop((130, 70, 351, 271)).convert(taught)], ["cat"])
    assert_places(locator.locate(photo.convert(sought)), [(240, 170)], 0.05)


def test_the_order_of_channels_applies_to_arrays_and_is_saved(keys, panel, tmp_path):
    Locator(channels="bgr").fit([Image.fromarray(keys[0])], ["key"]).save(tmp_path / "model")
    locator = fastrec.load(tmp_path / "model")
    for scene in np.ascontiguousarray(panel[..., ::-1]), Image.fromarray(panel):
        assert_places(locator.locate(scene), PLACES[:1])


def test_swapped_red_and_blue_are_named(keys):
    scene = painted((key(PAINTS[0]), PLACES[0]), ground=PANEL)
    with pytest.warns(UserWarning, match="channels='bgr'"):
        assert Locator().fit(keys[:1], ["key"]).locate(scene[..., ::-1]) == []


def test_polarity():
    shapes, dark, light = [bar(90, 40), bar(26, 60, 32 + 25j)], (80, 120, 15), (235, 115, 70)
    parts = [[(shape, grey) for shape in shapes] for grey in (55, 205)]
    locator = Locator().fit([painted_alone(parts[0], ground=130)], ["part"])
    scene = painted(*zip(parts, (dark, light), strict=True), ground=130)
    assert_places(locator.locate(scene, polarity="same"), [dark])
    assert_places(either := locator.locate(scene, polarity="any"), [dark, light])
    assert min(match.score for match in either) > 0.95
    locator, negative = Locator().fit([data.camera()[90:191, 190:311]], [0]), ~data.camera()
    assert not locator.locate(negative) and locator.locate(negative, polarity="any")[0].score > 0.95


def test_unknown_options_are_refused(keys):
    with pytest.raises(ValueError, match="channels"):
        Locator(channels="gbr")
    with pytest.raises(ValueError, match="polarity"):
        Locator().fit(keys[:1], ["key"]).locate(keys[0], polarity="both")
