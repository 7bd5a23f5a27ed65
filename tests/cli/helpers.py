import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def rows(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def start(line, **variables):
    words = [sys.executable, "-m", "fastrec", *shlex.split(line)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(words, env=os.environ | variables, **pipes)
