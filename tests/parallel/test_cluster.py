import contextlib
import os
import time

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

from fastrec import Locator, Recognizer
from fastrec.errors import ClusterError
from fastrec.parallel import cluster
from fastrec.parallel.batches import stream


@contextlib.contextmanager
def workers(count):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=count, **options) as local,
        Client(local) as client,
        joblib.parallel_config("dask"),
    ):
        yield client
        if local.worker_spec:  # Dask can hang if it is closed while a worker restarts
            client.wait_for_workers(count, timeout=60)


@pytest.mark.parametrize("count", [1, 2])
def test_a_cluster_teaches_and_answers_as_one_machine_does(case, count):
    lessons, _, scenes, expected = case
    with workers(count):
        assert list(Locator().fit(*lessons).locate_many(scenes)) == expected
        chances = Recognizer().fit(*lessons).predict_proba(scenes)
    np.testing.assert_array_equal(chances, Recognizer().fit(*lessons).predict_proba(scenes))


def test_the_work_reaches_each_worker_once():
    class Work:
        def __setstate__(self, state):
            self.copy = os.urandom(8)

        def __getstate__(self):
            return True

        def __call__(self, item):
            return self.copy

    with workers(2):
        assert len(set(stream(Work(), range(1200)))) <= 2


def test_results_survive_a_killed_worker(case):
    _, locator, scenes, expected = case
    with workers(2) as client:
        victim, found = next(iter(client.run(os.getpid).values())), []
        for matches in locator.locate_many(scenes * 30, errors="return"):
            found.append(matches)
            if len(found) == 5:
                os.kill(victim, 9)
    assert found == expected * 30


def test_an_item_that_kills_its_workers_is_singled_out():
    with workers(2):
        results = list(stream(lambda n: os._exit(9) if n == 40 else n, range(80), "return"))
    assert isinstance(results.pop(40), ClusterError) and results == [*range(40), *range(41, 80)]


def test_a_cluster_that_loses_every_worker_ends_the_batch(monkeypatch):
    monkeypatch.setattr(cluster, "DESERTED_SECONDS", 1)
    with workers(1) as client, pytest.raises(ClusterError, match="no worker"):
        for _ in stream(time.sleep, [0.1] * 500, "return"):
            client.cluster.scale(0)
