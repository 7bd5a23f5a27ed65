import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastrec.imaging.pyramid import Pyramid
from fastrec.indexing import features
from fastrec.indexing.features import FEATURE, LENGTH, N_VALUES, features_of
from fastrec.indexing.lexicon import Lexicon


def grain(seed, shape):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return (128 + 200 * smooth).clip(0, 255).astype(np.uint8)


def found_in(grey, rows=None):
    found = features_of(Pyramid(grey).plane(1), 300.0, rows)
    return found[np.argsort(found["place"].round(2))]


def slow_features(grey):
    taps = np.array([1, 4, 6, 4, 1]) / 16
    smooth = np.floor(ndimage.convolve(256.0 * grey, np.outer(taps, taps), mode="nearest"))
    xx, yy = (ndimage.convolve1d(smooth, [1, 0, -2, 0, 1], axis) for axis in (1, 0))
    response = np.abs(xx * yy - ndimage.convolve(smooth, np.outer([1, 0, -1], [1, 0, -1])) ** 2)
    is_top = (response == ndimage.maximum_filter(response, 5)) & (response > 300**2)
    rows, columns = np.nonzero(is_top[4:-4, 4:-4])
    return smooth, columns + 4 + 1j * (rows + 4)


@given(st.integers(0, 999), st.integers(5, 60), st.integers(5, 70))
def test_features_agree_with_their_slow_twin(seed, height, width):
    smooth, places = slow_features(grey := grain(seed, (height, width)))
    found = found_in(grey)
    assert set(found["place"].round()) == set(places)
    for each in found:
        at = each["place"] + features._POINTS
        if (
            at.real.min() < 0
            or at.imag.min() < 0
            or at.real.max() > width - 1
            or at.imag.max() > height - 1
        ):
            continue
        values = features._WEIGHTS @ ndimage.map_coordinates(smooth, [at.imag, at.real], order=1)
        harmonics = values.view(complex) * np.exp(
            -1j * np.angle(values.view(complex)[0]) * features._ORDERS
        )
        np.testing.assert_allclose(
            each["values"], harmonics.view(float) * LENGTH / np.linalg.norm(values), atol=1
        )


def test_a_turn_and_another_light_change_only_the_direction():
    grey = grain(1, (61, 61))
    first, second = found_in(grey), found_in(np.rot90(grey) // 2 + 40)
    inner = first[np.abs(first["place"] - (30 + 30j)) < 18]
    twins = second[np.abs((inner["place"][:, None] * -1j + 60j) - second["place"]).argmin(axis=1)]
    assert np.median(np.vecdot(inner["values"] * 1.0, twins["values"])) > 0.99 * LENGTH**2
    assert np.median(np.abs(twins["direction"] / inner["direction"] + 1j)) < 0.03


def test_bands_give_what_the_whole_does():
    grey = grain(2, (90, 50))
    bands = np.concatenate([found_in(grey, rows) for rows in (range(37), range(37, 90))])
    np.testing.assert_array_equal(
        bands[np.argsort(bands["place"].round(2))]["values"], found_in(grey)["values"]
    )


@pytest.mark.parametrize("count", [0, 5, 50_000])
def test_the_lexicon_finds_most_nearest_neighbours(rng, count):
    def unit(values):
        return (LENGTH * values / np.linalg.norm(values, axis=1, keepdims=True)).astype(np.int8)

    values = rng.normal(size=(count, N_VALUES))
    values[: count // 10, :16] = np.abs(values[: count // 10, :16])  # one crowded shelf
    queries = np.zeros(len(asked := np.arange(count)[:: count // 200 + 1]), FEATURE)
    queries["values"] = unit(values[asked] + 0.15 * rng.normal(size=(len(asked), N_VALUES)))
    pairs = Lexicon.of(unit(values)).pairs(queries, 0.9, 0.02)
    assert np.count_nonzero(pairs["entry"] == asked[pairs["feature"]]) >= 0.85 * len(asked)
    cosines = np.vecdot(queries["values"][pairs["feature"]] * 1.0, unit(values)[pairs["entry"]])
    np.testing.assert_allclose(pairs["likeness"], cosines / LENGTH**2, rtol=1e-6)
