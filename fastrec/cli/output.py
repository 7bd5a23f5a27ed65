"""Results on standard output, row by row, so that a long batch needs no memory."""

import csv
import json
import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any

from fastrec.cli.tables import FORMULA_SIGNS
from fastrec.cli.terminal import printable
from fastrec.station.rows import Row


class Format(StrEnum):
    """How results are printed."""

    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def printer(
    form: Format, names: list[str], files: Iterable[str], labels: Iterable[str]
) -> Callable[[Row], None]:
    """Print any header, and return the function that prints a row: a file, a label and the rest."""
    if form is Format.jsonl:
        return lambda row: print(json.dumps(row), flush=True)
    if form is Format.csv:
        return _csv_printer(names)
    widths = [max(len(printable(each)) for each in [*texts, "label"]) for texts in (files, labels)]
    widths += [max(len(name), 8) for name in names[2:]]

    def print_row(values: Any) -> None:
        cells = [
            f"{v:.3f}" if isinstance(v, float) else "-" if v is None else printable(v)
            for v in values
        ]
        aligned = (
            c.rjust(w) if n > 1 else c.ljust(w)
            for n, (c, w) in enumerate(zip(cells, widths, strict=True))
        )
        print("  ".join(aligned), flush=True)

    print_row(names)
    return lambda row: print_row(row.values())


def _csv_printer(names: list[str]) -> Callable[[Row], None]:
    def as_cell(value: Any) -> Any:
        if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_SIGNS):
            return f"'{value}"
        return round(value, 6) if isinstance(value, float) else value

    def print_row(row: Row) -> None:
        writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(map(as_cell, row.values()))
        sys.stdout.flush()

    print(",".join(names), flush=True)
    return print_row
