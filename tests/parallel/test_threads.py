import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec.parallel import even_slices, thread_map


def test_nested_maps_keep_their_order():
    table = thread_map(lambda n: thread_map(lambda m: n * m, range(9)), range(50))
    assert table == [[n * m for m in range(9)] for n in range(50)]


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / n, range(-50, 50))


@given(st.integers(0, 200), st.integers(0, 50))
def test_slices_cover_the_range_once(count, at_least):
    parts = [range(count)[part] for part in even_slices(count, at_least)]
    assert [n for part in parts for n in part] == list(range(count))
    assert all(parts) and len(parts) >= min(count, at_least)


def test_the_default_count_heeds_a_limit_on_the_cores():
    variables = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}  # joblib treats it as it does a quota
    variables.pop("NUMBA_NUM_THREADS", None)
    script = "from fastrec.parallel import thread_count; assert thread_count() == 1"
    subprocess.run([sys.executable, "-c", script], env=variables, check=True)
