"""Batches from cameras, cursors and other sources that are no lists."""

import itertools
import sqlite3
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import pytest
from PIL import Image, ImageSequence

from fastrec import Locator, Recognizer
from fastrec.errors import BadImage
from fastrec.parallel.batches import stream
from tests.scenes import scene_of

PLACES = list(range(120, 180, 5))
BACKENDS = pytest.mark.parametrize("backend", ["threading", "loky"])


@pytest.fixture(scope="module")
def frames(objects):
    return [scene_of((objects["cup"], (x, 120, 0))) for x in PLACES]


def in_one_buffer(images, folder):
    buffer = np.empty_like(images[0])
    for image in images:
        buffer[:] = image
        yield buffer


def pages_of(suffix):
    def pages(images, folder):
        first, *others = map(Image.fromarray, images)
        first.save(folder / f"stack.{suffix}", save_all=True, append_images=others)
        with Image.open(folder / f"stack.{suffix}") as stack:
            yield from ImageSequence.Iterator(stack)

    return pages


@pytest.mark.parametrize("source", [in_one_buffer, pages_of("tif"), pages_of("png")])
def test_a_source_may_reuse_its_buffer(objects, frames, tmp_path, source):
    locator = Locator().fit([objects["cup"].image], ["cup"])
    found = locator.locate_many(source(frames, tmp_path))
    assert [round(match.x) for (match,) in found] == PLACES
    parts = [objects[name].image[:80, :80] for name in ("cup", "cat", "camera")]
    assert list(Recognizer().fit(source(parts, tmp_path), range(3)).predict(parts)) == [0, 1, 2]
    locator.fit(source(parts, tmp_path), range(3))
    assert [locator.locate(part)[0].label for part in parts] == [0, 1, 2]


@BACKENDS
def test_items_are_drawn_on_the_callers_thread_and_only_a_few_ahead(backend):
    database, drawn = sqlite3.connect(":memory:"), itertools.count()
    endless = "with recursive n(i) as (select 0 union all select i + 1 from n) select i from n"
    numbers = (row[0] + 0 * next(drawn) for row in database.execute(endless))
    with joblib.parallel_config(backend, n_jobs=2):
        assert list(itertools.islice(stream(abs, numbers), 500)) == list(range(500))
    assert next(drawn) <= 500 + (8 if backend == "threading" else 128)
    database.close()


def test_a_slow_source_gets_each_result_before_its_next_item_is_asked_for():
    events = []

    def camera():
        for n in range(5):
            events.append(f"wait {n}")
            time.sleep(0.05)
            yield n

    events.extend(f"result {n}" for n in stream(abs, camera()))
    assert events == [f"{what} {n}" for n in range(5) for what in ("wait", "result")]


@BACKENDS
def test_the_results_before_an_error_all_come(backend):
    def camera():
        yield from range(30)
        raise OSError("the camera is gone")

    done = []
    with joblib.parallel_config(backend, n_jobs=2):
        with pytest.raises(OSError, match="camera is gone"):
            done.extend(stream(abs, camera(), "return"))
        with pytest.raises(ZeroDivisionError):
            done.extend(stream(lambda n: n * (n - 30) // (n - 30), range(99)))
    assert done == 2 * list(range(30))


@pytest.mark.filterwarnings("error")
@BACKENDS
def test_leaving_early_is_quiet_and_leaves_no_thread(backend):
    with joblib.parallel_config(backend, n_jobs=2):
        list(stream(abs, range(9)))
        before, results = set(threading.enumerate()), stream(time.sleep, [0.001] * 500)
        next(results)
        results.close()
    assert not [each for each in set(threading.enumerate()) - before if each.name == "fastrec"]


@pytest.mark.parametrize("fault", [ValueError("a bug"), TypeError("a bug"), OSError(28, "full")])
def test_only_an_images_own_fault_is_returned(fault):
    def work(error):
        raise error

    results = stream(work, [bad := BadImage("too small"), fault], "return")
    assert next(results) is bad
    with pytest.raises(type(fault)):
        next(results)


def test_every_kind_of_bad_image_is_returned(objects, tmp_path):
    Image.fromarray(cup := objects["cup"].image).save(cut := tmp_path / "cut.png")
    cut.write_bytes(cut.read_bytes()[:900])
    with Image.open(cut) as opened:
        bad = [
            None,
            cut,
            opened,
            tmp_path,
            [[1], [2, 3]],
            np.full((9, 9), np.nan),
            np.zeros((2, 2)),
        ]
        for each in Recognizer(), Recognizer.paper():
            *errors, good = each.fit([cup], [0]).identify_many([*bad, cup], errors="return")
            assert all(isinstance(error, Exception) for error in errors) and good.known


def test_a_thread_may_outlive_the_main_one(tmp_path):
    script = """if True:
        import sys, threading, fastrec

        def work():
            threading.main_thread().join()
            import numpy, skimage.data, tifffile
            photograph = skimage.data.camera()
            fastrec.Locator().fit([photograph[80:200, 180:320]], [0]).save("model")
            tifffile.imwrite("scene.tif", numpy.tile(photograph, (2, 2)), maxworkers=1)
            print(*map(len, fastrec.load("model").locate_many(["scene.tif"] * 3)))

        threading.Thread(target=work).start()
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert done.stdout.split() == [b"4"] * 3, done.stderr
