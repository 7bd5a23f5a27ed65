"""The manual's examples run."""

import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

import fastrec
from fastrec import drawing

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    return re.findall(r"^fastrec (.*)", "".join(blocks(page, "sh")), re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_shell_examples(page, tmp_path):
    (tmp_path / "frames").mkdir()
    Image.fromarray(data.camera()).save(tmp_path / "frames" / "1.png")
    Image.fromarray(data.camera()[80:200, 180:320]).save(tmp_path / "part.png")
    for name in "truth.csv", "points.csv":
        (tmp_path / name).write_text("".join(blocks(page, "csv")))
    printed = ""
    for line in commands(page):
        command = [sys.executable, "-m", "fastrec", *shlex.split(line)]
        printed += subprocess.check_output(command, cwd=tmp_path, text=True)
    numbers = map(float, re.findall(r"\d+\.\d+", printed))
    assert pytest.approx(249.5, abs=0.01) in numbers  # the part's x


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_pose_has_both_of_its_documented_homes():
    from fastrec.mixture.poses import Pose

    assert Pose is fastrec.Pose


@pytest.mark.parametrize("home", [fastrec, fastrec.Match, drawing])
def test_signatures_can_be_shown_without_the_modules_that_they_name(home):
    for name, function in inspect.getmembers(home, inspect.isfunction):
        assert str(inspect.signature(function)).startswith("("), name
