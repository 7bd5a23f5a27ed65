import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

from fastrec import Pose, Recognizer
from fastrec.recognition import middles, tuning
from fastrec.recognition.framing import Framed
from fastrec.recognition.prints import Print
from fastrec.synthetic import Cutout, photographed, sample_print

GREEN, PINK = (0.4, 1, 0.4), (1, 0.4, 0.7)


@given(st.integers(0, 99))
def test_cells_are_interpolated_as_scipy_does(seed):
    rng = np.random.default_rng(seed)
    thumbnail, (x, y) = rng.random((9, 12, 4), np.float32), rng.uniform(-9, 45, (2, 5, 3))
    at = (np.array([y, x]) + 0.5) / 3 - 0.5
    channels = thumbnail.transpose(2, 0, 1)
    expected = [ndimage.map_coordinates(each, at, order=1, mode="nearest") for each in channels]
    np.testing.assert_allclose(middles._cells_at(thumbnail, 3.0, x + 1j * y), expected, atol=3e-3)


def test_correlations_follow_their_formula(rng):
    def blurred(grid, blur=tuning.DETAIL_BLUR):
        return ndimage.gaussian_filter(grid, blur)

    greys = rng.random((2, 16, 16))
    a, b = (each - blurred(each, tuning.SHADING_BLUR) for each in greys)
    expected = 2 * blurred(a * b) / (blurred(a * a + b * b) + tuning.FAINT_DETAIL)
    np.testing.assert_allclose(middles._correlations(greys), expected)


def carton(flavour, ground, pose):
    """One print for all flavours, with a band in the flavour's colour."""
    print_, scene = sample_print(0, 150), ground[:300, :300].transpose(2, 0, 1).astype(float)
    for channel, gain in zip(scene, flavour, strict=True):
        grey = print_.grey.copy()
        grey[60:95] *= gain
        Cutout(grey, print_.alpha).paste(channel, Pose(*pose))
    return photographed(scene.transpose(1, 2, 0), 2)


@pytest.fixture(scope="module")
def green():
    return Recognizer().fit([carton(GREEN, data.astronaut()[200:], (150, 150, 5))], ["green"])


def test_the_best_map_is_the_planted_one(green):
    query = Print.of(Framed.of(carton(GREEN, data.coffee(), (160, 140, 65)), None))
    votes = green.model_.gallery.electorate.votes(query, print_only=False)
    best = middles._best_maps(votes, np.ones(1, bool))[0]
    assert best["turn"] == pytest.approx(np.exp(-1j * np.radians(60)), abs=0.03)
    assert best["place"] == pytest.approx((160 + 140j) * query.pyramid.shape[0] / 300, abs=2)
    assert abs(best["bend"]) < 0.03 and best["votes"] > 0.7 * votes.borne_out[0]


@pytest.mark.parametrize("pose", [(160, 140, 65), (145, 155, 200, 1.15), (150, 150, -20, 0.85)])
def test_another_flavour_of_one_print_is_a_stranger(green, pose):
    assert green.identify(carton(GREEN, data.coffee(), pose)).known
    assert not green.identify(carton(PINK, data.coffee(), pose)).known
