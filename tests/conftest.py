"""Every test runs with Numba's bounds checks on, and property tests are seeded."""

import os
from pathlib import Path

os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# Checked kernels get a cache of their own, so they do not displace the fast ones.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / ".numba_cache"))
os.environ.setdefault("MPLBACKEND", "agg")

import numpy as np
import pytest
from hypothesis import settings

from fastrec.synthetic import sample_objects

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def objects():
    return sample_objects()


@pytest.fixture(scope="session")
def data_folder():
    if "FASTREC_DATA" not in os.environ:
        pytest.skip(
            "set FASTREC_DATA to the folder of photographs that docs/benchmarks.md describes"
        )
    return Path(os.environ["FASTREC_DATA"])
