"""Parts that are all fine pattern."""

import numpy as np
import pytest
from skimage import data

import fastrec
from fastrec import Locator, Pose
from fastrec.imaging.pyramid import Pyramid
from fastrec.imaging.relief import relief_of
from fastrec.synthetic import Cutout, photographed, sample_print
from tests.scenes import assert_places, bar, painted_alone, scene_of

SHAPE = 360, 400


def patterned(kind, period, count):
    places = np.indices((period * count,) * 2)
    rows, columns = places % period < period / 2
    bright = {
        "dots": rows & columns,
        "board": rows ^ columns,
        "lines": columns,
        "mesh": ~rows | ~columns,
    }
    radii = np.hypot(*(places - places.mean()))
    return Cutout.of(
        60.0 + 150 * bright[kind], radii < (period * count / 2 if kind == "mesh" else np.inf)
    )


def on_its_own_grey(part, pose, shape=SHAPE):
    scene = np.full(shape, np.average(part.grey, weights=part.alpha))
    part.paste(scene, Pose(*pose))
    return photographed(scene, 2)


@pytest.mark.parametrize("turn", [0, 0.5, 2.2])
def test_the_relief_of_a_wave_is_its_rms_slope_at_any_angle(turn):
    rows, columns = np.indices((96, 96))
    wave = 0.5 + 0.4 * np.sin(0.5 * (columns * np.cos(turn) + rows * np.sin(turn)))
    relief = relief_of(Pyramid(wave, (0, 1)), 6)[3:-3, 3:-3]
    np.testing.assert_allclose(relief, 2 * 0.4 * 0.5 / np.sqrt(2), rtol=0.06)


@pytest.mark.parametrize("kind", ["dots", "board", "lines", "mesh"])
@pytest.mark.parametrize(("period", "count", "angle"), [(6, 20, 33), (8, 24, -104)])
def test_it_is_found_once_on_ground_of_its_own_grey(kind, period, count, angle):
    part, pose = patterned(kind, period, count), (203.4, 176.8, angle)
    locator = Locator().fit([part.image], [0])
    for scene in on_its_own_grey(part, pose), scene_of((part, pose), shape=SHAPE, ground="gravel"):
        assert_places(locator.locate(scene), [pose], 0.5)


@pytest.mark.parametrize("max_tilt", [0, 30])
@pytest.mark.parametrize("angle", [-165, 16, 53])
def test_a_plate_with_a_plain_rim_does_not_slip_by_periods(angle, max_tilt):
    rows, columns = (np.indices((123, 123)) + 3) % 6 < 3
    part, pose = Cutout.of(210.0 - 150 * (rows & columns), rows | True), (203.4, 176.8, angle)
    matches = (
        Locator().fit([part.image], [0]).locate(on_its_own_grey(part, pose), max_tilt=max_tilt)
    )
    assert_places(matches, [pose], 0.5)


@pytest.mark.parametrize("angle", [10, -57])
def test_rivals_are_told_apart_on_a_pattern_that_is_finer_than_their_grid(angle):
    part, pose = patterned("dots", 8, 120), (771.3, 760.9, angle)
    scene = on_its_own_grey(part, pose, (1536, 1536))
    assert_places(Locator().fit([part.image], [0]).locate(scene), [pose], 0.5)


def test_it_still_votes_among_many_prints():
    part, pose = patterned("dots", 6, 20), (203.4, 176.8, 33)
    images = [part.image, *(sample_print(seed).image for seed in range(100))]
    locator = Locator().fit(images, range(len(images)))
    assert_places(locator.locate(on_its_own_grey(part, pose)), [pose], 0.5)


def test_another_pattern_in_the_same_outline_is_no_match():
    locator = Locator().fit([patterned("board", 6, 20).image], [0])
    for other in patterned("board", 10, 12), patterned("lines", 6, 20):
        assert locator.locate(on_its_own_grey(other, (200, 180, 20))) == []


def test_a_saved_model_still_finds_and_traces_it(tmp_path):
    scene = on_its_own_grey(part := patterned("board", 6, 20), (200, 180, 20))
    Locator().fit([part.image], [0]).save(tmp_path / "model")
    locator = fastrec.load(tmp_path / "model")
    (match,) = locator.locate(scene)
    assert locator.edges(scene, [match])[0].agree.mean() > 0.8
    right, wrong = locator.likelihoods(scene, [match.pose, (230, 150, 60)])
    assert right > 0.8 > 2 * wrong


def test_print_and_grain_need_no_relief(objects):
    images = [each.image for each in objects.values()] + [data.gravel()[:150, :150]]
    assert not Locator().fit(images, range(len(images))).model_.library.in_relief.any()


@pytest.mark.parametrize("width", [3, 6, 9, 12])
def test_nor_does_a_thin_plain_part(width):
    frame = [(bar(90, 90), 200), (bar(90 - 2 * width, 90 - 2 * width), 30)]
    mask = painted_alone(frame) > 115
    assert not Locator().fit([painted_alone(frame)], [0], masks=[mask]).model_.library.in_relief[0]
