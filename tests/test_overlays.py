import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec import Locator, overlays
from fastrec.overlays import canvas
from fastrec.synthetic import sample_objects
from tests.scenes import scene_of

POINTS = st.complex_numbers(max_magnitude=60, width=64)


@given(POINTS, POINTS, st.floats(0.5, 6))
def test_a_line_agrees_with_the_distance_of_every_pixel(start, end, width):
    picture = np.zeros((30, 40, 3), np.uint8)
    canvas.draw(
        picture, canvas.strokes_of(np.array([start]), np.array([end]), width, (200, 0, 100))
    )
    y, x = np.indices((30, 40))
    distances = np.abs((x + 1j * y)[..., None] - np.linspace(start, end, 4000)).min(axis=2)
    cover = (width / 2 + 0.5 - distances).clip(0, 1)
    np.testing.assert_allclose(picture, cover[..., None] * (200, 0, 100), atol=4)


def test_an_overlay_keeps_colour_and_each_label_has_its_own(objects):
    locator = Locator().fit([objects[name].image for name in ("cup", "cat")], ["a", "b"])
    for number, name in enumerate(("cup", "cat")):
        scene = (scene_of((objects[name], (150, 120, 0)))[..., None] * [1, 0.9, 0.8]).astype("u1")
        picture, zoom = overlays.with_edges(locator, scene, locator.locate(scene))
        assert zoom == 1 and (picture[200:240, :60] == scene[200:, :60]).all()
        assert tuple(picture[120, 150]) == overlays.colour_of(number)
    assert len({overlays.colour_of(number) for number in range(100)}) == 100


def test_no_text_lies_on_a_small_part():
    part = sample_objects(24)["cup"]
    scene = scene_of(*((part, (x, y, 0)) for x in range(40, 300, 45) for y in range(40, 220, 45)))
    pictures = []
    for label in "a", "a long name of a part":
        matches = Locator().fit([part.image], [label]).locate(scene)
        pictures.append(overlays.overlay_of(scene, matches).picture[:240])
    assert len(matches) == 24
    for (left, top), _, (right, bottom), _ in (
        each.corners.round().astype(int) for each in matches
    ):
        np.testing.assert_array_equal(*(each[top:bottom, left:right] for each in pictures))


@pytest.mark.parametrize("shape", [(1, 1), (9, 5000), (50, 60, 4)])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f8", "?"])
def test_any_image_can_be_drawn(rng, shape, dtype):
    picture, _ = overlays.overlay_of((rng.random(shape) * 200).astype(dtype), [])
    assert picture.dtype == np.uint8 and picture.shape[2] == 3 and max(picture.shape) <= 2000
