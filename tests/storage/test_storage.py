import ast
import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from threading import get_ident

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastrec
from fastrec.storage import archive
from fastrec.synthetic import sample_objects
from tests.scenes import assert_pose, scene_of
from tests.storage.specimens import FOLDER, KINDS, specimen

FILES = sorted(FOLDER.glob("*.fastrec"))
SMALL = sample_objects(64)
POSE = (60.3, 55.6, 37)
SCENE = scene_of((SMALL["cup"], POSE), shape=(120, 130))


def answer(model):
    if isinstance(model, fastrec.Locator):
        return model.locate(SCENE)
    return model.identify(SMALL["cup"].image)


def members(original):
    with zipfile.ZipFile(original) as file:
        return {name: file.read(name) for name in file.namelist()}


def write(path, contents):
    with zipfile.ZipFile(path, "w") as file:
        for name, content in contents.items():
            file.writestr(name, content)
    return path


def refused_or_harmless(path):
    try:
        result = answer(fastrec.load(path))
    except ValueError as error:
        assert f"cannot load {path}" in str(error) or "the taught backdrop" in str(error)
    else:
        assert all(
            0 <= each.score <= 1 for each in (result if isinstance(result, list) else [result])
        )


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.fastrec"


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_answers_and_learns_as_the_original(path, kind):
    (model := specimen(kind)).save(path)
    loaded, first = fastrec.load(path), path.read_bytes()
    loaded.save(path)
    assert answer(loaded) == answer(model) == answer(pickle.loads(pickle.dumps(model)))
    assert answer(loaded) and path.read_bytes() == first
    for each in model, loaded:
        each.partial_fit([SMALL["cat"].image], ["cat"])
        each.partial_fit([SMALL["cup"].image], ["cup"])
    assert answer(loaded) == answer(model)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_saved_specimens_still_work(file):
    result = answer(model := fastrec.load(file))
    if isinstance(model, fastrec.Locator):
        assert_pose(result[0], POSE, pixels=0.5, degrees=1)
        assert result[0].label == "cup" and model.views_[0].label == ("face", 1)
    else:
        assert (result.label, result.viewpoint, result.known) == ("cup", 30, True)


@settings(max_examples=100)
@given(st.sampled_from(FILES), st.floats(0, 1), st.booleans())
def test_a_cut_or_flipped_file_is_refused_or_unharmed(path, original, place, cut):
    data = bytearray(original.read_bytes())
    data[at := int(place * (len(data) - 1))] ^= 0x10
    path.write_bytes(data[:at] if cut else data)
    try:
        assert answer(fastrec.load(path)) == answer(fastrec.load(original))
    except ValueError as error:
        assert "cannot load" in str(error)


@settings(max_examples=600)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(
    st.sampled_from(FILES),
    st.integers(0, 10**6),
    st.sampled_from([0, -1, 0.5, 3, 17, 4096, 30_000, -1e6, 1e12, np.nan, np.inf, "shape", "type"]),
)
def test_wrong_arrays_never_reach_a_kernel(path, original, seed, value):
    contents, rng = members(original), np.random.default_rng(seed)
    name = rng.choice([each for each in contents if each.endswith(".npy")])
    array = np.load(io.BytesIO(contents[name]))
    if isinstance(value, str):
        array = array[..., :-1] if value == "shape" else np.zeros(array.shape, np.int32)
    else:
        field = array[rng.choice(array.dtype.names)] if array.dtype.names else array
        at = rng.integers(field.size or 1)
        field.flat[at : at + 1] = np.array(value).astype(field.dtype)
    np.save(stream := io.BytesIO(), array)
    refused_or_harmless(write(path, contents | {name: stream.getvalue()}))


@pytest.mark.parametrize("original", FILES, ids=lambda file: file.stem)
@pytest.mark.parametrize("value", [None, -1, "x", [], [[]], {}, [None] * 2, [10**9] * 3])
def test_wrong_headers_are_refused(path, original, value):
    contents = members(original)
    for key in (header := json.loads(contents["fastrec.json"])):
        refused_or_harmless(
            write(path, contents | {"fastrec.json": json.dumps(header | {key: value})})
        )
    for key in header["lessons"][0] if "lessons" in header else ():
        lessons = [header["lessons"][0] | {key: value}, *header["lessons"][1:]]
        for version in header["features_version"], 0:
            changed = json.dumps(header | {"lessons": lessons, "features_version": version})
            refused_or_harmless(write(path, contents | {"fastrec.json": changed}))


def test_foreign_newer_and_pickled_files_are_told_apart(path):
    np.save(stream := io.BytesIO(), np.array([print], object))
    for contents, cause in [
        ({"word/document.xml": ""}, "not a fastrec model"),
        ({"fastrec.json": '{"version": 99}'}, "version 99, from a newer fastrec"),
        (
            members(FOLDER / "locator-v2.fastrec") | {"images.npy": stream.getvalue()},
            "damaged .images is object",
        ),
    ]:
        with pytest.raises(ValueError, match=cause):
            fastrec.load(write(path, contents))


def test_a_kill_during_a_save_leaves_the_old_file(path):
    specimen("locator").save(path)
    before = path.read_bytes()
    script = (
        "import os, sys, numpy, fastrec; model = fastrec.load(sys.argv[1]);"
        "numpy.lib.format.write_array = lambda *a, **k: os._exit(9); model.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_bytes() == before
    specimen("locator").save(path.with_name("another"))
    assert not list(path.parent.glob(".*"))


def test_a_label_that_cannot_be_saved_is_named(tmp_path):
    with pytest.raises(TypeError, match="labels must be"):
        fastrec.Locator().fit([SMALL["cup"].image], [b"cup"]).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["locator", "recognizer"])
def test_a_generic_cpu_gives_identical_results(kind):
    script = (
        "from tests.storage.test_storage import *;"
        f"print(answer(fastrec.load(FOLDER / '{kind}-v2.fastrec')))"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": str(FOLDER.parents[2])}
    printed = subprocess.check_output([sys.executable, "-c", script], env=generic, text=True)
    assert printed.strip() == str(answer(fastrec.load(FOLDER / f"{kind}-v2.fastrec")))


def test_arrays_of_any_layout_come_back_and_one_thread_parses_their_headers(tmp_path, monkeypatch):
    values = np.arange(300_000.0).reshape(500, 600)
    arrays = {"c": values, "f": values.T, "none": np.zeros(0, "i4, f4"), "one": np.array(3)}
    archive.write(tmp_path / "m", {"version": 1}, arrays)
    threads, parse = set(), ast.literal_eval
    monkeypatch.setattr(ast, "literal_eval", lambda e: threads.add(get_ident()) or parse(e))
    with archive.reading(tmp_path / "m", 1) as contents:
        found = contents.arrays(contents.names)
    np.testing.assert_equal(found, arrays)
    assert threads == {get_ident()}
