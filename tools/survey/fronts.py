"""The commands and the requests, each through a process of its own."""

import base64
import contextlib
import http.client
import io
import json
import re
import subprocess
import sys
from functools import partial

from PIL import Image

from fastrec import Locator, Recognizer
from tools.survey import material
from tools.survey.material import PART, scene_of
from tools.survey.measuring import Case, Elsewhere

FASTREC = [sys.executable, "-m", "fastrec"]
COMMANDS = [
    "--help",
    "info locator",
    "train frames -o taught --force",
    "train frames -o taught --force --kind recognizer",
    "options locator --min-score 0.5",
    "calibrate locator --grid dots.png --pitch 10",
    "locate locator frames",
    "locate locator frames --overlays drawn",
    "recognize recognizer frames",
    "evaluate locator frames",
    "show locator -o picture.png",
]
# A child's peak memory includes that of its parent, so a small one stands between.
_METER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], capture_output=True, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_JSON = {"Content-Type": "application/json"}


def _save_models(folder):
    Locator().fit([PART.image], ["part"]).save(folder / "locator")
    material.taught(Recognizer, material.turntable(24)).save(folder / "recognizer")


def _run(line, folder):
    peak = subprocess.check_output(
        [sys.executable, "-Sc", _METER, *FASTREC, *line.split()], cwd=folder
    )
    return Elsewhere(int(peak) / (1e6 if sys.platform == "darwin" else 1e3))


def _command(line, folder, count):
    (folder := folder / str(count)).joinpath("frames", "part").mkdir(parents=True, exist_ok=True)
    _save_models(folder)
    Image.fromarray(material.dots(0.3)).save(folder / "dots.png")
    for n in range(count):
        Image.fromarray(scene_of(PART, 0.3, None)).save(folder / f"frames/part/{n}.jpg", quality=95)
    return partial(_run, line, folder)


def commands(folder):
    for line in COMMANDS:
        yield Case(f"`{line}`", partial(_command, line, folder), 10, "frames", least=1)


@contextlib.contextmanager
def served(model):
    """A function that sends one request to `fastrec serve`, and returns the reply."""
    command = [*FASTREC, "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = next(found[1] for line in server.stderr if (found := re.search("//(.*)/", line)))
        connection = http.client.HTTPConnection(address)

        def send(route, body=None, headers=None):
            connection.request(*route.split(), body, headers or {})
            reply = (response := connection.getresponse()).read()
            assert response.status == 200, reply
            return reply

        try:
            yield send
        finally:
            server.kill()


def _jpeg(megapixels):
    Image.fromarray(material.tinted(scene_of(PART, megapixels))).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def _request(send, route, megapixels):
    body = _jpeg(megapixels) if route.startswith("POST") else None
    return lambda: send(route, body) and Elsewhere()


def _edit(send, megapixels):
    height, width = material.shape_of(megapixels)
    example = {"label": "more", "box": [width // 2 - 80, height // 2 - 80, 160, 160]}
    body = json.dumps(example | {"image": base64.b64encode(_jpeg(megapixels)).decode()})
    return lambda: (
        send("POST /page/examples", body, _JSON) and send("POST /page/undo") and Elsewhere()
    )


def requests(folder):
    _save_models(folder)
    settings = '?settings={"common":{}}'
    routes = {
        "locator": [
            "GET /info",
            "POST /locate",
            "POST /page/preview?side=1600",
            f"POST /page/matches{settings}",
        ],
        "recognizer": ["POST /recognize", "POST /page/identity"],
    }
    for kind in routes:
        with served(folder / kind) as send:
            for route in routes[kind]:
                name = f"`{route.partition('?')[0]}`"
                yield Case(name, partial(_request, send, route), 0.5, "MP")
            yield Case(f"Teach a {kind}, and undo", partial(_edit, send), 0.5, "MP")
