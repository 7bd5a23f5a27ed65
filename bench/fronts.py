"""The work that is timed through the command line's overlays and through the service."""

import atexit
import http.client
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from bench.cases import OBJECTS, scene_with
from fastrec import Locator
from fastrec.parallel.batches import stream
from fastrec.station.answering import answer

_folder = tempfile.TemporaryDirectory()


def _job():
    """A locator, and a colour frame of 640x480 with three parts, as a PNG file."""
    cutouts, path = list(OBJECTS.values())[:3], Path(_folder.name, "frame.png")
    scene = scene_with(cutouts, (480, 640), "coffee")[..., None] * [1, 0.9, 0.7]
    Image.fromarray(scene.astype(np.uint8)).save(path)
    return Locator().fit([each.image for each in cutouts], range(3)), path


def overlays():
    locator, path = _job()

    def run(is_drawn):
        return list(stream(lambda file: answer(locator, file, is_drawn), [str(path)] * 10))

    return lambda: run(True), lambda: run(False)


def request():
    locator, path = _job()
    locator.save(model := path.with_name("model"))
    command = [sys.executable, "-m", "fastrec", "serve", model, "--port", "0"]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    atexit.register(server.kill)
    address = next(found[1] for line in server.stderr if (found := re.search("//(.*)/", line)))
    connection, body = http.client.HTTPConnection(address), path.read_bytes()

    def ask():
        connection.request("POST", "/locate", body)
        assert connection.getresponse().read().count(b"label") == 3

    return ask, lambda: locator.locate(path)
