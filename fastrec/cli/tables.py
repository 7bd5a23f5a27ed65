"""Tables of labelled images, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fastrec.station.labels import composed

FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")
_NAMES = {"image": "file", "path": "file", "filename": "file", "class": "label"}
_NAMES |= {"worldx": "world_x", "worldy": "world_y"}
_NUMBERS = "x", "y", "angle", "viewpoint", "tilt"
_POINT = "x", "y", "world_x", "world_y"
_COLUMNS = "file", "label", "mask", *_NUMBERS, *_POINT[2:]


class Entry(NamedTuple):
    """An image, and one object that it shows; with an empty label, it shows none."""

    file: str
    label: str
    pose: tuple[float, ...] | None = None
    viewpoint: float | None = None
    mask: str | None = None
    tilt: float | None = None


def read_table(path: Path) -> list[Entry]:
    """The rows under the header that names `file` and `label`; files are relative to the table."""
    return _read(path, ("file", "label"), lambda row, mark: _example(row, path.parent, mark))


def read_points(path: Path) -> tuple[list[list[float]], list[list[float]]]:
    """Pixels and millimetres, from the columns x, y, world_x and world_y."""

    def point(row: dict[str, str], decimal_mark: str | None) -> list[Any]:
        values = [_number(row.get(name, ""), name, decimal_mark) for name in _POINT]
        if None in values:
            raise ValueError(f"its {_POINT[values.index(None)]} is empty")
        return values

    points = _read(path, _POINT, point)
    return [each[:2] for each in points], [each[2:] for each in points]


def _read(
    path: Path, needed: tuple[str, ...], parse: Callable[[dict[str, str], str | None], Any]
) -> list[Any]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8; save it as 'CSV UTF-8'") from None
    delimiter, header, rows = _split(path, text, needed)
    cells = [(line, dict(zip(header, row, strict=False))) for line, row in rows]
    decimal_mark = "." if delimiter == "," else _decimal_mark([row for _, row in cells])
    entries = []
    for (line, named), (_, row) in zip(cells, rows, strict=True):
        try:
            if any(row[len(header) :]):
                raise ValueError("it has more cells than the header")
            entries.append(parse(named, decimal_mark))
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    if not entries:
        raise ValueError(f"{path} has no rows under its header")
    return entries


def _decimal_mark(rows: list[dict[str, str]]) -> str | None:
    """The point or the comma, if the numbers that can be read in only one way agree on it."""
    marks = {
        mark
        for row in rows
        for name in (*_NUMBERS, *_POINT)
        if not _is_ambiguous(text := _bare(row.get(name, "")), name)
        for mark in re.findall("[.,]", text)[-1:]
    }
    return marks.pop() if len(marks) == 1 else None


def _split(
    path: Path, text: str, needed: tuple[str, ...]
) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter is the one under which some row is a header."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise ValueError(f"{path}, line {reader.line_num}: {error}") from None
        for number, (line, row) in enumerate(rows):
            header = [_column(cell) for cell in row]
            if set(needed) <= set(header):
                if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                    raise ValueError(f"{path}, line {line}: two columns give the {twice[0]}")
                return (
                    delimiter,
                    header,
                    [e for e in rows[number + 1 :] if any(e[1]) and e[1] != row],
                )
    raise ValueError(f"{path} needs a header with the columns {' and '.join(map(repr, needed))}")


def _column(cell: str) -> str:
    name = re.sub(r"[(\[](px|pixels?|mm|deg|degrees?|°)[)\]]|[\s_\ufeff-]", "", cell.lower())
    return _NAMES.get(name, name)


def _example(row: dict[str, str], folder: Path, decimal_mark: str | None) -> Entry:
    file, label, mask = (_text(row.get(name, "")) for name in ("file", "label", "mask"))
    *pose, viewpoint, tilt = (_number(row.get(name, ""), name, decimal_mark) for name in _NUMBERS)
    if not file or (not label and any(value is not None for value in pose)):
        raise ValueError(f"its {'label' if file else 'file'} is empty")
    given = tuple(value for value in pose if value is not None)
    if len(given) in (1, 2):
        raise ValueError("a pose needs all of x, y and angle")
    file, mask = (name and _path(folder, name) for name in (file, mask))
    return Entry(file, composed(label), given or None, viewpoint, mask or None, tilt)


def _path(folder: Path, name: str) -> str:
    """A file, whichever way its name and the table spell an accent."""
    name = name.replace("\\", "/")
    spellings = name, composed(name), unicodedata.normalize("NFD", name)
    return str(folder / next((each for each in spellings if (folder / each).exists()), name))


def _text(cell: str) -> str:
    """Less the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_SIGNS) else cell


def _bare(cell: str) -> str:
    return re.sub(r"\s|°$|^'", "", cell).replace("\u2212", "-")


def _is_ambiguous(text: str, name: str) -> bool:
    """Whether a number's one mark could separate thousands, as it cannot in an angle."""
    return name in _POINT and bool(re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text))


def _number(cell: str, name: str, decimal_mark: str | None) -> float | None:
    if not (text := _bare(cell)):
        return None
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+\.\d*|[-+]?[1-9]\d{0,2}(\.\d{3})+,\d*", text):
        text = text.replace(min(",.", key=text.index), "")
    elif _is_ambiguous(text, name) and text[-4] != decimal_mark:
        raise ValueError(
            f"{name} '{cell}' is ambiguous; save it without a thousands separator, or with "
            "other than three decimals"
        )
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", text):
        raise ValueError(f"{name} '{cell}' is not a number")
    return float(text.replace(",", "."))
