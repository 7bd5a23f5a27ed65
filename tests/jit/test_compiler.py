import os
import shutil
import subprocess
import sys
from pathlib import Path

import fastrec

MEASURE = (
    "import numpy; from fastrec.imaging import reading;"
    "assert reading.value_range(numpy.eye(40, dtype='f4')) == (0, 1);"
    "print(len(reading._extremes.stats.cache_hits))"
)


def output_of(script, folder, **variables):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | variables
    command = [sys.executable, "-Bc", script]  # Python's own cache misses two edits in one second
    return subprocess.check_output(command, cwd=folder, env=variables).split()


def test_the_cache_outlasts_new_file_times_but_no_change_of_source(tmp_path):
    package = shutil.copytree(Path(fastrec.__file__).parent, tmp_path / "fastrec")
    assert output_of(MEASURE, tmp_path) == [b"0"]
    for source in package.rglob("*.py"):
        os.utime(source, (1, 1))
    assert output_of(MEASURE, tmp_path) == [b"1"]
    with (package / "jit" / "simd.py").open("a") as file:
        file.write("\n")
    assert output_of(MEASURE, tmp_path) == [b"0"]


def test_disabling_the_compiler_affects_only_the_users_own_kernels(tmp_path):
    script = f"{MEASURE}; import numba; print(type(numba.njit(lambda: 0)).__name__)"
    assert output_of(script, tmp_path, NUMBA_DISABLE_JIT="1") == [b"0", b"function"]


def test_a_cache_that_names_a_record_of_an_older_version_is_passed_over(tmp_path):
    package = shutil.copytree(Path(fastrec.__file__).parent, tmp_path / "fastrec")
    source = (
        "from typing import NamedTuple\nfrom fastrec.jit import kernel\n"
        "class Old(NamedTuple): x: int\n@kernel\ndef first(pair): return pair.x\n"
    )
    for name in "Old", "New":
        (package / "extra.py").write_text(source.replace("Old", name))
        script = f"from fastrec.extra import *; print(first({name}(7)))"
        assert output_of(script, tmp_path) == [b"7"]
