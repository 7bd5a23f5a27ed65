"""The work that is timed through the command line's overlays and through the service."""

import atexit
import contextlib
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from bench.cases import OBJECTS, scene_with
from fastrec import Locator
from fastrec.parallel.batches import stream
from fastrec.station.answering import answer
from tools.survey.fronts import served

_folder, _servers = tempfile.TemporaryDirectory(), contextlib.ExitStack()
atexit.register(_servers.close)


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
    send, body = _servers.enter_context(served(model)), path.read_bytes()

    def ask():
        assert send("POST /locate", body).count(b"label") == 3

    return ask, lambda: locator.locate(path)
