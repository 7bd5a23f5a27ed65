import numpy as np
import pytest
from skimage import data

from fastrec.recognition import palettes, tuning
from fastrec.recognition.outlining import Canvas


def canvas_of(colours):
    """A row of pixels, all of them the object's."""
    canvas = Canvas.of(np.float32(np.c_[colours, colours.mean(axis=1)][None]))
    canvas.mask[:] = 1
    return canvas


def slow_palette(colours):
    red, green, blue = (colours / colours.mean() + tuning.DARK).T
    hue = np.log(red / blue) + 1j * 0.75**0.5 * np.log(green**2 / (red * blue))
    hue *= tuning.WIDEST_COLOUR / (abs(hue) + tuning.HALF_SATURATED)
    level = np.log((red + green + blue) / (3 + 3 * tuning.DARK)) / tuning.LEVEL_PITCH
    axes = (hue.imag + 7.5, 16), (hue.real + 7.5, 16), (level + 2, 4)
    shares = [(1 - abs(at.clip(0, n - 1)[:, None] - np.arange(n))).clip(0) for at, n in axes]
    palette = np.einsum("ni,nj,nk->ijk", *shares).ravel() ** (3 / 8)
    return palette / np.linalg.norm(palette)


@pytest.fixture(scope="module")
def pieces():
    return [
        each()[20:276:16, 60:316:16].reshape(-1, 3) / 255 for each in (data.coffee, data.rocket)
    ]


def test_a_palette_agrees_with_numpy(pieces):
    for colours in pieces:
        found = palettes.palette_of(canvas_of(colours)) / palettes.UNIT
        np.testing.assert_allclose(found, slow_palette(colours), atol=0.006)


def test_a_misfit_is_the_least_over_the_lamps(pieces):
    taught = np.array([palettes.palette_of(canvas_of(each)) for each in pieces] * 35)
    query = pieces[0] * [0.7, 0.6, 0.5]
    cosines = [taught @ slow_palette(query * gains) / palettes.UNIT for gains in palettes._GAINS]
    expected = ((1 - np.array(cosines)).clip(0) + tuning.COLOUR_FLOOR) * palettes._TOLLS[:, None]
    found = palettes.Palettes.of(taught).misfits(canvas_of(query))
    np.testing.assert_allclose(found, expected.min(axis=0), atol=0.002)
    assert found[0] < 0.04 and found[1] > 0.3
