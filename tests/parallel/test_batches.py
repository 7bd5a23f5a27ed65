import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

from fastrec.parallel import thread_count
from fastrec.parallel.batches import stream


def test_a_bad_scene_raises_or_is_returned(case):
    _, locator, scenes, expected = case
    first, bad, last = locator.locate_many([scenes[0], "missing.png", scenes[1]], errors="return")
    assert [first, last] == expected[:2] and isinstance(bad, FileNotFoundError)
    with pytest.raises(FileNotFoundError):
        list(locator.locate_many([scenes[0], "missing.png", scenes[1]]))


def test_a_batch_uses_every_thread(monkeypatch):
    # A busy machine's pause looks like a slow camera's, whose frames are rightly done one by one.
    monkeypatch.setattr("fastrec.parallel.batches._idle_clock", lambda: 0.0)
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
