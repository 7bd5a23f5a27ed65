"""A model file holds the taught pixels, and features follow from them alone."""

import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import fastrec
from fastrec import Locator, Recognizer
from fastrec.imaging.packing import Packed
from tests.scenes import scene_of
from tests.storage.specimens import KINDS, specimen

DTYPES = "?", "u1", "i1", "<u2", ">u2", "i4", "u8", "f2", "f4", "f8"


@given(st.integers(1, 20), st.integers(1, 20), st.sampled_from([(), (3,)]), st.sampled_from(DTYPES))
def test_packing_loses_no_bit(height, width, colours, dtype):
    shape, rng = (height, width, *colours), np.random.default_rng(height)
    image = (rng.integers(0, 2, shape) * rng.uniform(0, 120, shape)).astype(dtype)[::-1]
    unpacked = np.asarray(Packed.of(image))
    assert (unpacked.dtype, unpacked.shape) == (image.dtype, shape)
    assert unpacked.tobytes() == image.tobytes()


def test_packing_shrinks_a_photograph_and_names_damage():
    packed = Packed.of(data.coffee())
    assert len(packed.stream) < 0.7 * data.coffee().size
    with pytest.raises(ValueError, match="stored image is damaged"):
        np.asarray(Packed(packed.dtype, packed.shape, packed.stream[:-900]))


@pytest.mark.parametrize("maker", [Locator, Recognizer, Locator.paper])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
def test_colour_and_depth_are_kept_and_the_backdrop_is_not(tmp_path, maker, dtype):
    frame = np.full((400, 500, 3), 20, dtype)
    frame[100:180, 300:400] = data.coffee()[150:230, 250:350] // 2 + 100
    frame *= 1 if dtype == "u1" else 129
    maker().fit([frame], [0]).save(tmp_path / "model")
    (lesson,) = fastrec.load(tmp_path / "model").model_.lessons
    pixels, left, top = np.asarray(lesson.pixels), int(lesson.corner.real), int(lesson.corner.imag)
    height, width, _ = pixels.shape
    np.testing.assert_array_equal(
        pixels, frame[top : top + height, left : left + width], strict=True
    )
    assert top < 100 and left < 300 and 180 < top + height < 200 and 400 < left + width < 420
    assert lesson.shape == (400, 500) and height * width < 0.1 * frame[..., 0].size


def test_a_colour_file_keeps_its_colour_and_a_changed_array_changes_no_lesson(tmp_path):
    part = data.astronaut()[40:200, 130:300].copy()
    Image.fromarray(part).save(tmp_path / "part.png")
    locator, original = Locator().fit([tmp_path / "part.png", part], [0, 1]), part.copy()
    part[:] = 0
    for lesson in locator.model_.lessons:
        np.testing.assert_array_equal(lesson.pixels, original)


@pytest.mark.parametrize("kind", KINDS)
def test_features_of_another_version_are_derived_again(tmp_path, kind):
    specimen(kind).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        header = json.loads(old.read("fastrec.json")) | {"features_version": 0}
        new.writestr("fastrec.json", json.dumps(header))
        new.writestr("images.npy", old.read("images.npy"))
        new.writestr("features/unheard_of.npy", old.read("images.npy"))
    fastrec.load(tmp_path / "new").save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_a_current_cache_spares_the_teaching(tmp_path, objects, monkeypatch):
    (locator := Locator().fit([objects["cup"].image], [0])).save(tmp_path / "model")
    monkeypatch.delattr(type(locator.model_), "taught")
    scene = scene_of((objects["cup"], (150, 120, 30)))
    assert fastrec.load(tmp_path / "model").locate(scene) == locator.locate(scene) != []


def test_a_label_may_hold_none(objects, tmp_path):
    Locator().fit([objects["cup"].image], [("cup", None)]).save(tmp_path / "m")
    assert fastrec.load(tmp_path / "m").views_[0].label == ("cup", None)
