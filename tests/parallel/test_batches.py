import itertools
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

from fastrec import Locator, Recognizer
from fastrec.parallel import thread_count
from fastrec.parallel.batches import stream
from tests.scenes import scene_of


@pytest.fixture(scope="module")
def case(objects):
    lessons = [each.image for each in objects.values()], list(objects)
    locator = Locator().fit(*lessons)
    scenes = [scene_of((objects["cup"], (100 + n, 120, 9 * n)), seed=n) for n in range(40)]
    expected = [locator.locate(scene) for scene in scenes]
    assert all(expected)
    return lessons, locator, scenes, expected


def test_a_bad_scene_raises_or_is_returned(case):
    _, locator, scenes, expected = case
    first, bad, last = locator.locate_many([scenes[0], "missing.png", scenes[1]], errors="return")
    assert [first, last] == expected[:2] and isinstance(bad, FileNotFoundError)
    with pytest.raises(FileNotFoundError):
        list(locator.locate_many([scenes[0], "missing.png", scenes[1]]))


def test_an_endless_stream_is_read_only_a_little_ahead():
    counter = itertools.count()
    with joblib.parallel_config(n_jobs=2):
        results = stream(abs, counter)
        assert list(itertools.islice(results, 1500)) == list(range(1500))
    assert next(counter) < 2100


def test_a_batch_uses_every_thread():
    meeting = threading.Barrier(thread_count(), timeout=30)
    assert len(set(stream(lambda _: meeting.wait(), range(8 * meeting.parties)))) == meeting.parties


def test_one_model_serves_many_threads(case):
    _, locator, scenes, expected = case
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(locator.locate, scenes)) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_model_works_after_fork(case):
    _, locator, scenes, expected = case
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(locator.locate, scenes).get(120) == expected


def test_worker_processes_give_the_same_results(case):
    _, locator, scenes, expected = case
    with joblib.parallel_config("loky", n_jobs=2):
        assert list(locator.locate_many(scenes)) == expected


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_teaches_and_answers_as_one_machine_does(case, client):
    lessons, _, scenes, expected = case
    with joblib.parallel_config("dask"):
        assert list(Locator().fit(*lessons).locate_many(scenes)) == expected
        chances = Recognizer().fit(*lessons).predict_proba(scenes)
    np.testing.assert_array_equal(chances, Recognizer().fit(*lessons).predict_proba(scenes))


def test_the_work_reaches_each_worker_once(client):
    class Work:
        def __setstate__(self, state):
            self.copy = os.urandom(8)

        def __getstate__(self):
            return True

        def __call__(self, item):
            return self.copy

    with joblib.parallel_config("dask"):
        assert len(set(stream(Work(), range(1200)))) <= 2


def test_results_survive_a_killed_worker(case, client):
    _, locator, scenes, expected = case
    victim, found = next(iter(client.run(os.getpid).values())), []
    with joblib.parallel_config("dask"):
        for matches in locator.locate_many(scenes * 10):
            found.append(matches)
            if len(found) == 5:
                os.kill(victim, 9)
    assert found == expected * 10
