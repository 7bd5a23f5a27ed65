import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("tool", "n_sections"),
    [("bicego", 5), ("niemann", 10), ("ablation", 1), ("survey", 3), ("roofline", 1)],
)
def test_each_tool_writes_its_report(data_folder, tmp_path, tool, n_sections):
    options = ["--quick", "--coil", data_folder / "coil-20", "--output", tmp_path]
    subprocess.run(
        [sys.executable, "-m", f"tools.{tool}", *options], cwd=Path(__file__).parents[1], check=True
    )
    report = (tmp_path / f"{tool}.md").read_text("utf-8")
    assert report.count("\n## ") == n_sections and "nan" not in report
