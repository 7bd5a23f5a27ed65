import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fastrec.files import locked, replacing, sweep


def python(script, *arguments):
    prelude = (
        "import os, sys, pathlib; from fastrec.files import *; path = pathlib.Path(sys.argv[1])"
    )
    return subprocess.Popen([sys.executable, "-c", f"{prelude}\n{script}", *arguments])


def test_writers_take_turns(tmp_path):
    (path := tmp_path / "count").write_text("0")
    count = """for _ in range(100):
        with locked(path):
            count = int(path.read_text())
            with replacing(path) as file:
                file.write(b"%d" % (count + 1))"""
    processes = [python(count, path) for _ in range(3)]
    names = {"path": path, "locked": locked, "replacing": replacing}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: exec(count, dict(names)), range(2)))
    assert [each.wait() for each in processes] == [0] * 3
    assert path.read_text() == "500" and list(tmp_path.iterdir()) == [path]


def test_what_a_killed_writer_left_is_swept_but_not_a_live_ones(tmp_path):
    assert python("with replacing(path): os._exit(9)", tmp_path / "killed").wait() == 9
    assert list(tmp_path.iterdir())
    with replacing(live := tmp_path / "live") as file:
        assert python("sweep(path)", tmp_path).wait() == 0
        file.write(b"whole")
    assert list(tmp_path.iterdir()) == [live] and live.read_bytes() == b"whole"
    sweep(tmp_path)
    assert live.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_running_out_of_room_names_the_file_and_keeps_the_old_one(tmp_path, capfd):
    (path := tmp_path / "model").write_text("old")
    script = """import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
with replacing(path) as file: file.write(bytes(10_500))"""
    assert python(script, path).wait() == 1
    assert capfd.readouterr().err.splitlines()[-1].endswith(f"File too large: '{path}'")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
