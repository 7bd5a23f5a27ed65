"""The tools write their reports, and the papers' reproduced figures keep their floors."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def tables_of(data_folder, tmp_path):
    """Runs a tool, and returns the columns of each table by its title, up to the first colon."""

    def run(tool, source=("--coil", data_folder / "coil-20")):
        options = ["--quick", *source, "--output", tmp_path]
        unchecked = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
        command = [sys.executable, "-m", f"tools.{tool}", *options]
        subprocess.run(command, cwd=Path(__file__).parents[2], env=unchecked, check=True)
        tables = {}
        for section in (tmp_path / f"{tool}.md").read_text("utf-8").split("\n## ")[1:]:
            title, *lines = section.splitlines()
            rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
            columns = {name: cells for name, _, *cells in zip(*rows, strict=True)}
            tables.setdefault(title.partition(":")[0], []).append(columns)
        return tables

    return run


def numbers(cells):
    return np.array([cell.split(",") for cell in cells], float).squeeze()


def test_bicego_s_tables(tables_of):
    tables = tables_of("bicego")
    for title, paper, default in [
        ("Table 1a", 99.5, 100),
        ("Table 1b", 97.5, 100),
        ("Table 2", [99.5, 99.5, 99.5, 98.5, 99.5, 98, 96.5, 92], 99.5),
        ("Table 3", 99.5, 99.5),
        ("Table 4", [98.3, 94.4, 76.5, 67], [99.8, 99.5, 95.5, 85]),
    ]:
        (table,) = tables[title]
        assert (numbers(table["Paper's settings %"]) >= paper).all(), title
        assert (numbers(table["Default %"]) >= default).all(), title


def test_niemann_s_tables_and_figures(tables_of, tmp_path):
    tables = tables_of("niemann")
    sparse, dense = (numbers(each["Paper's settings"]) for each in tables["Table 2"])
    assert (np.median(sparse[:, 1:], axis=0) < 3.5).all() and (dense < [1.6, 0.8, 1.2]).all()
    assert (numbers(tables["Table 2"][1]["Default (all pixels)"]) < 0.006).all()
    for column in "Ours, 3 levels", "Ours, 4 levels", "Default":
        assert (numbers(tables["Table 3"][0][column]) == 100).all()
    (searches,) = tables["Three stages beside an exhaustive search (1 images each)"]
    assert (numbers(searches["Three stages"]) < numbers(searches["Exhaustive"]) + 0.3).all()
    assert len(list(tmp_path.glob("niemann-*.png"))) == 5


def test_the_ablation_shows_what_the_parts_add(tables_of, data_folder):
    ((table,),) = tables_of("ablation", ["--data", data_folder]).values()
    right = dict(zip(table["Variant"], table["Cartons, 4"], strict=True))
    default, unvoted = (float(right[name].split()[0]) for name in ("Default", "Without votes"))
    assert default >= 90 and unvoted < default and len(right) == 10


@pytest.mark.parametrize(("tool", "column"), [("survey", "Mean (ms)"), ("roofline", "Ratio")])
def test_a_timing_tool_fills_its_tables(tables_of, tool, column):
    cells = [cell for (table,) in tables_of(tool, ()).values() for cell in table[column]]
    assert len(cells) >= 3 and (numbers(cells) > 0).all()
