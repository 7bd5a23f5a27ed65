"""The motion between two images."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastrec.imaging.flow import halfway_flow
from fastrec.imaging.warping import pixel_places, sampled

GRAIN = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(200, 200)), 5)
GRAIN = ((GRAIN - GRAIN.min()) / np.ptp(GRAIN)).astype(np.float32)


@given(st.complex_numbers(max_magnitude=8), st.floats(-0.1, 0.1), st.sampled_from([1, 2, 3]))
def test_a_planted_shift_and_shear_are_recovered(shift, shear, step):
    places = pixel_places((120, 130))
    planted = shift + shear * (places.imag - 60)
    first, second = (sampled(GRAIN, places + 35 + 35j + way * planted / 2) for way in (1, -1))
    errors = np.abs(halfway_flow(first, second, step) - planted)
    assert np.median(errors[15:-15, 15:-15]) < 0.4


@pytest.mark.parametrize("shape", [(8, 8), (8, 90), (64, 64)])
def test_nothing_moves_between_blank_images(shape):
    blank = np.full(shape, 0.5, np.float32)
    assert np.array_equal(halfway_flow(blank, blank, 2), np.zeros(shape))
