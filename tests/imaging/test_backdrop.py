import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastrec.imaging.backdrop import object_mask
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
