import numpy as np
import pytest
import pywt

from fastrec.hmm import wavelet_sequence


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize(
    ("window", "overlap", "step", "count", "wavelet"),
    [
        (8, 0.75, 2, 4, "haar"),
        (16, 0.5, 8, 7, "haar"),
        (6, 0, 6, 36, "haar"),
        (8, 0.9, 1, 3, "db2"),
    ],
)
def test_coefficients_agree_with_pywavelets(rng, window, overlap, step, count, wavelet):
    image = rng.integers(0, 256, (29, 41)).astype(float)
    expected = []
    for top in range(0, 29 - window + 1, step):
        for left in range(0, 41 - window + 1, step):
            piece = image[top : top + window, left : left + window]
            bands = pywt.wavedec2(piece, wavelet, "periodization", int(np.log2(window)))
            expected.append(np.sort(np.abs(pywt.ravel_coeffs(bands)[0]))[::-1][:count])
    found = wavelet_sequence(image, window, overlap, count, wavelet)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_an_image_smaller_than_the_window_is_refused():
    with pytest.raises(ValueError, match="at least 8x8"):
        wavelet_sequence(np.ones((7, 50)))
