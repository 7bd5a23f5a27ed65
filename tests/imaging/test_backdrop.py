import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastrec.imaging.backdrop import object_mask
from fastrec.imaging.reading import read_image
from fastrec.recognition.framing import Framed
from fastrec.synthetic import photographed, sample_photograph


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0.05, 0.95))
def test_specks_and_pinholes_go_as_scipy_would_have_it(height, width, density):
    expected = np.pad(np.random.default_rng(height).random((height, width)) < density, 1)
    found = object_mask(expected * 100.0)
    for value in True, False:
        blobs, _ = ndimage.label(expected == value)
        sizes = np.bincount(blobs.ravel(), blobs.ravel() > 0)
        expected ^= (blobs > 0) & (sizes < min(0.02 * expected.sum(), sizes.max() / 4))[blobs]
    np.testing.assert_array_equal(found, expected)


def test_a_crop_with_no_backdrop_is_all_object():
    assert object_mask(photographed(sample_photograph("gravel"))[:90, :90]).all()


@pytest.mark.parametrize(("backdrop", "padding"), [(30, 30), (30, 0), (250, 250)])
def test_the_object_is_measured_on_any_backdrop_and_padding(backdrop, padding):
    image = np.full((50, 50), backdrop, np.uint8)
    image[10:40, 5:25] = 140
    framed = Framed(read_image(np.pad(image, 7, constant_values=padding)))
    assert framed.centre == pytest.approx(21.5 + 31.5j)
    assert framed.radius == pytest.approx(np.sqrt((30**2 + 20**2) / 12), abs=0.1)
