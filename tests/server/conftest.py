import re
import subprocess
import sys

import pytest


@pytest.fixture
def serve(tmp_path):
    """Starts `fastrec serve` on loopback, and returns its process and its address."""
    started = []

    def serve(*options, port=0):
        command = [sys.executable, "-m", "fastrec", "serve", "job.fastrec", "--port", str(port)]
        process = subprocess.Popen(
            [*command, *options], cwd=tmp_path, stderr=subprocess.PIPE, text=True
        )
        started.append(process)
        for line in process.stderr:
            if address := re.search(r"http://127\.0\.0\.1:\d+", line):
                return process, address[0]
        pytest.fail("the server did not start")

    yield serve
    for process in started:
        process.kill()
        assert "Traceback" not in process.communicate()[1]
