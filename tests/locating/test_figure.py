"""What is the object, when something is cut off by one side of a crop."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from fastrec import Pose
from fastrec.locating.teaching.figure import figure_of
from fastrec.synthetic import photographed


def test_a_bright_neighbour_does_not_make_a_backdrop_of_a_faint_texture():
    crop = 30 + 0.2 * data.gravel()[:128, :128]
    crop[10:90, -9:] = 250
    assert figure_of(photographed(crop, 1)).all()


@pytest.mark.parametrize("noise", [0, 1, 3])
def test_a_part_at_the_side_of_a_shaded_backdrop_keeps_its_outline(objects, noise):
    crop = np.tile(np.linspace(40, 50, 360), (190, 1))
    objects["cup"].paste(crop, Pose(30, 95, 0))
    assert not figure_of(photographed(crop, noise))[:, 120:].any()


def test_so_does_one_on_paper(data_folder):
    frame = np.asarray(Image.open(data_folder / "field/loose/01.jpg"))
    assert 0.2 < figure_of(frame[218:366, 410:580]).mean() < 0.5
