"""What is the object, when something is cut off by the sides of a crop."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from fastrec import Locator, Pose
from fastrec.locating.teaching.figure import figure_of
from fastrec.synthetic import photographed


@pytest.fixture
def faint_texture():
    return 30 + 0.2 * data.gravel()[:128, :128]


@pytest.mark.parametrize("sides", [[np.s_[-25:]], [np.s_[:25], np.s_[-25:]]], ids=["one", "two"])
def test_bright_neighbours_do_not_make_a_backdrop_of_a_faint_texture(faint_texture, sides):
    for columns in sides:
        faint_texture[50:70, columns] = 250
    assert figure_of(photographed(faint_texture, 1)).all()


def test_a_ring_that_fills_its_crop_keeps_its_outline_on_that_texture(faint_texture):
    radii = np.hypot(*np.mgrid[-63.5:64, -63.5:64])
    faint_texture[(radii > 55) & (radii < 64)] = 250
    assert not figure_of(photographed(faint_texture, 1))[radii < 45].any()


def test_a_sliver_along_one_side_is_not_found_at_every_like_edge():
    crop, scene = np.full((64, 64), 30.0), np.full((240, 320), 30.0)
    crop[:36, :6] = 220
    for left in range(20, 300, 25):
        scene[100:136, left : left + 6] = 220
    assert Locator().fit([photographed(crop, 1)], ["gap"]).locate(photographed(scene, 1)) == []


@pytest.mark.parametrize("noise", [0, 1, 3])
def test_a_part_at_the_side_of_a_shaded_backdrop_keeps_its_outline(objects, noise):
    crop = np.tile(np.linspace(40, 50, 360), (190, 1))
    objects["cup"].paste(crop, Pose(30, 95, 0))
    assert not figure_of(photographed(crop, noise))[:, 120:].any()


def test_so_does_one_on_paper(data_folder):
    frame = np.asarray(Image.open(data_folder / "field/loose/01.jpg"))
    assert 0.2 < figure_of(frame[218:366, 410:580]).mean() < 0.5
