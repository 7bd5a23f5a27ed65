"""What the tools share: their options, and a Markdown report that says how it was made."""

import argparse
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import numba
from llvmlite.binding import get_host_cpu_name

from fastrec.parallel import thread_count


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--output", type=Path, default=Path("reproduction"), help="a folder")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def options(description):
    parser = parser_for(description)
    parser.add_argument("--coil", help="COIL-20 as a folder or ZIP; downloaded if left out")
    parser.add_argument("--quick", action="store_true", help="leave out the slowest rows")
    return parser.parse_args()


class Report:
    """Printed as it grows, and kept in `folder/name.md`."""

    def __init__(self, folder, name, title):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.name, self.parts = folder, name, []
        packages = ", ".join(f"{p} {version(p)}" for p in ("fastrec", "numba", "numpy", "scipy"))
        cpu = numba.config.CPU_NAME or get_host_cpu_name()
        self.say(
            f"# {title}\n\nOptions: `{' '.join(sys.argv[1:]) or 'none'}`. Python "
            f"{platform.python_version()}, {packages}; {platform.system()} on {cpu}, "
            f"{thread_count()} threads of {os.cpu_count()} cores."
        )

    def say(self, text):
        print(text, end="\n\n", flush=True)
        self.parts.append(text)
        (self.folder / f"{self.name}.md").write_text("\n\n".join(self.parts) + "\n", "utf-8")

    def table(self, title, header, rows):
        cells = [[f"{v:.2f}" if isinstance(v, float) else str(v) for v in row] for row in rows]
        lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])
        self.say(f"## {title}\n\n" + "\n".join(lines))

    def figure(self, number, title, figure):
        file = f"{self.name}-{number}.png"
        figure.savefig(self.folder / file, dpi=100)
        self.say(f"## Figure {number}: {title}\n\n![{title}]({file})")
