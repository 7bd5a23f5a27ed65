import shlex
import sys

import pytest

from fastrec.cli import main
from tests.cli.helpers import save
from tests.scenes import scene_of


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, objects):
    """Runs a command in a folder that holds parts/LABEL/1.png, frames/ and a model of the parts."""

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["fastrec", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    monkeypatch.chdir(tmp_path)
    for name in "cup", "cat":
        save(f"parts/{name}/1.png", objects[name].image)
        save(f"frames/{name}.png", scene_of((objects[name], (150, 120, 30))))
    save("frames/empty.png", scene_of())
    run("train parts -o m")
    return run
