"""The next part is not the taught one."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

from fastrec import Locator
from fastrec.synthetic import Cutout
from tests.scenes import assert_places, assert_pose, bar, painted, painted_alone, scene_of, spot

POSE = 163.4, 118.7, 37
CLAMP = [(bar(110, 30, 25j), 200), (bar(28, 80, -41), 200), (spot(16, 38 + 2j), 200)]


def taught(image, **how):
    return Locator().fit([image], ["part"], **how)


@pytest.mark.parametrize("pose", [(165, 116, 8, 0.95), (165, 116, -130, 1.05)])
def test_a_few_per_cent_of_size(pose):
    (match,) = taught(painted_alone(CLAMP)).locate(painted((CLAMP, pose)))
    assert_pose(match, pose, 1, 1)


def test_another_finish(rng):
    def with_grain(image):
        grain = ndimage.gaussian_filter(rng.normal(0, 70, image.shape), 1)
        return np.where(image > 150, image + grain, image)

    locator = taught(with_grain(painted_alone(CLAMP)))
    (match,) = locator.locate(with_grain(painted((CLAMP, POSE))))
    assert_pose(match, POSE, 1, 1)


@pytest.mark.parametrize("gain", [2, 5])
def test_an_exposure_that_eats_into_the_outline(gain):
    shadow = [(shape, 15) for shape, _ in CLAMP]
    burnt = (gain * (painted_alone(shadow, ground=190, blur=1.6) - 15.0)).clip(0, 255)
    assert_places(taught(burnt).locate(painted((shadow, POSE), ground=190, blur=1.6)), [POSE], 1.5)


@pytest.mark.parametrize("how", [{"blur": 3}, {"noise": 45}])
def test_blur_and_heavy_noise(how):
    assert_places(taught(painted_alone(CLAMP)).locate(painted((CLAMP, POSE), **how)), [POSE])


def test_heavy_compression(objects):
    Image.fromarray(scene_of((objects["cat"], POSE))).save(file := io.BytesIO(), "jpeg", quality=8)
    assert_places(taught(objects["cat"].image).locate(Image.open(file)), [POSE])


@pytest.mark.parametrize("as_outline", [False, True])
def test_a_drawing_teaches_a_real_part(as_outline):
    inside = painted_alone(CLAMP) > 115
    ink = ndimage.morphological_gradient(inside.view(np.uint8), 3) > 0 if as_outline else inside
    real = [(shape, 70) for shape, _ in CLAMP]
    scene = painted((real, POSE), ground=170, blur=1.2, noise=4)
    assert_places(taught(255 * ~ink).locate(scene), [POSE], 2)


def test_lines_across_a_symbol():
    meter = [(spot(22), 0), (spot(20.5), 255), (bar(1.5, 42), 0), (bar(21, 1.5, 10), 0)]
    poses = [(70, 70, 0), (160, 170, 90), (250, 80, 180)]
    lines = [([(bar(700, 1.5), 0)], (x - 5, y + 6, 65 + x)) for x, y, _ in poses]
    scene = painted(*[(meter, pose) for pose in poses], *lines, ground=255, noise=0)
    assert_places(taught(painted_alone(meter, (57, 57), ground=255, noise=0)).locate(scene), poses)


@pytest.mark.parametrize(("length", "width", "margin"), [(600, 6, 4), (600, 40, 5)])
def test_long_parts_with_thin_margins(length, width, margin):
    rod, pose = [(bar(length, width), 210)], (331.3, 178.8, 24)
    locator = taught(painted_alone(rod, (width + 2 * margin, length + 2 * margin)))
    assert_places(locator.locate(painted((rod, pose), shape=(360, 660))), [pose])


@pytest.mark.parametrize("square", [6, 9, 14])
def test_a_periodic_scene_loses_no_matches_as_it_grows(square):
    boards = [np.uint8(40 + 170 * ((np.indices((n, n)) // square).sum(0) % 2)) for n in (400, 800)]
    locator = taught(boards[0][: 4 * square, : 4 * square])
    few, many = (len(locator.locate(board)) for board in boards)
    assert many > 3.5 * few > 0


@pytest.mark.parametrize("angle", [20, 77, -130])
@pytest.mark.parametrize(("period", "ground"), [(10, "camera"), (6, "gravel")])
def test_a_field_of_dots_is_not_placed_a_period_aside(angle, period, ground):
    rows, columns = np.indices((10 * period,) * 2) % period < period / 2
    dots = Cutout.of(60.0 + 150 * (rows & columns), np.ones(rows.shape, bool))
    scene = scene_of((dots, pose := (243.2, 196.5, angle)), shape=(400, 480), ground=ground)
    assert_places(taught(dots.image).locate(scene), [pose], 0.2)


@pytest.mark.parametrize("stray", [-9999, 1e20])
def test_a_band_of_no_data_blinds_no_search(stray):
    scene = data.camera().astype(np.float32) / 255
    scene[:, :70] = stray
    assert_places(taught(data.camera()[90:191, 190:311]).locate(scene), [(250, 140)], 0.05)


@pytest.mark.parametrize("side", [2, 7])
def test_a_glint_blinds_neither_teaching_nor_search(side):
    scene = data.camera().astype(np.uint16) * 3
    part = scene[90:191, 190:311].copy()
    scene[400:420, 30:50] = part[60 : 60 + side, 20 : 20 + side] = 65535
    assert_places(taught(part).locate(scene), [(250, 140)], 0.2)


@pytest.mark.parametrize(
    ("name", "top", "height", "width"),
    [("page", 45, 21, 375), ("camera", 150, 32, 490), ("camera", 300, 10, 480)],
)
def test_a_long_strip_of_a_photograph_is_learnt(name, top, height, width):
    photograph = getattr(data, name)()
    matches = Locator().fit([photograph[top : top + height, 5 : 5 + width]], [0]).locate(photograph)
    assert_places(matches, [(4.5 + width / 2, top + (height - 1) / 2)], pixels=0.1)
