import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

from fastrec.imaging.reading import LUMA
from fastrec.recognition.framing import Framed
from fastrec.recognition.thumbnails import thumbnail_of
from fastrec.synthetic import photographed

Y, X = np.indices((128, 128))
PART = (abs(X - 60) < 22) & (abs(Y - 66) < 38) | (np.hypot(X - 85, Y - 45) < 16)
SHADOW = ndimage.gaussian_filter(np.roll(PART * 1.0, (9, -12), (0, 1)), 3)
SHADINGS = {
    "even": np.ones(PART.shape),
    "gradient": 0.6 + (X + Y) / 400,
    "two tones": np.where(Y > 80, 1, 0.6),
    "shadow": 1 - 0.4 * SHADOW,
    "vignette": 1 - np.hypot(X - 64, Y - 64) ** 2 / 25_000,
}


@given(st.integers(1, 5), st.integers(5, 40), st.sampled_from(["grey", "rgb", "bgr", "rgba"]))
def test_a_thumbnail_holds_the_means_of_squares(step, width, kind):
    pixels = np.random.default_rng(width).integers(0, 200, (11, width, 4), np.uint8)
    pixels[:step, :step] = 0
    channels = {"grey": np.s_[:1], "rgb": np.s_[:3], "bgr": np.s_[2::-1], "rgba": np.s_[:]}[kind]
    found, top = thumbnail_of(pixels := pixels[..., channels], step)
    colours = pixels[: 11 // step * step, : width // step * step, :3] * np.ones(3)
    means = colours.reshape(11 // step, step, -1, step, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(found * top, np.dstack([means, means @ LUMA]), atol=0.01)


@pytest.mark.parametrize("colour", [(200, 40, 40), (20, 20, 20), (250, 250, 250)])
@pytest.mark.parametrize("shading", SHADINGS)
def test_a_plain_part_is_outlined_on_a_shaded_backdrop(shading, colour):
    ground = SHADINGS[shading][..., None] * [150, 160, 170]
    framed = Framed.of(photographed(np.where(PART[..., None], colour, ground), 2), None)
    mask = framed.whole_mask(PART.shape)
    assert framed.stands_free and (mask & PART).sum() / (mask | PART).sum() > 0.85


@pytest.mark.parametrize("backdrop", [0, 30, 250])
def test_the_object_is_measured_on_any_backdrop(backdrop):
    image = np.full((64, 64, 1), backdrop, np.uint8)
    image[17:47, 12:32] = 140
    figure = Framed.of(image, None).figure
    assert figure["centre"] == pytest.approx(21.5 + 31.5j)
    assert figure["radius"] == pytest.approx(np.sqrt((30**2 + 20**2) / 12), abs=0.1)


def test_clutter_has_no_outline_unless_it_is_masked():
    pixels = data.astronaut()[::4, ::4]
    assert not Framed.of(pixels, None).stands_free
    assert Framed.of(pixels, Y > 20).stands_free
