"""From the paths on a command line to image files, and to what is known about each."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from fastrec.cli.pictures import OVERLAY_SUFFIX
from fastrec.cli.tables import Entry, read_table
from fastrec.cli.terminal import say
from fastrec.datasets import coil_numbers
from fastrec.imaging.decoding import image_suffixes
from fastrec.station.labels import composed

_TABLE_SUFFIXES = {".csv", ".tab", ".tsv", ".txt"}
_WORKBOOK_SUFFIXES = {".numbers", ".ods", ".xls", ".xlsx"}


def image_files(sources: list[Path]) -> list[str]:
    """The files themselves, and the images in each folder and below it."""
    files: list[str] = []
    for source in sources:
        files += _images_in(source) if source.is_dir() else [str(source)]
    return files


def _images_in(folder: Path) -> list[str]:
    images: list[str] = []
    others: list[str] = []
    for file in _files_in(folder):
        (images if file.suffix.lower() in image_suffixes() else others).append(str(file))
    if not images:
        example = f"; it holds other files, such as {others[0]}" if others else ""
        raise ValueError(f"there are no images in {folder}{example}")
    if others:
        count = "1 file that is not an image:" if len(others) == 1 else None
        say(f"Skipped {count or f'{len(others)} files that are not images, such as'} {others[0]}")
    return images


def examples(
    sources: list[Path], label: str | None = None, view_step: float | None = None
) -> list[Entry]:
    """Labelled images. A label comes from a table, `label`, a subfolder or the file's name."""
    found = []
    for source in sources:
        if source.suffix.lower() in _WORKBOOK_SUFFIXES:
            raise ValueError(f"{source} is a workbook; save its sheet as 'CSV UTF-8'")
        if source.suffix.lower() in _TABLE_SUFFIXES and not source.is_dir():
            if label is not None:
                raise ValueError(f"{source} has its own labels; leave --label out")
            found += read_table(source)
            continue
        for file in image_files([source]):
            path, numbers = Path(file), coil_numbers(file)
            folders = path.relative_to(source).parts[:-1] if source.is_dir() else ()
            name = folders[0] if folders else path.stem
            if numbers and not (folders and len(_coil_views(path.parent.resolve())) == 1):
                name = f"obj{numbers[0]}"
            viewpoint = (
                numbers
                and numbers[1]
                and numbers[1] * (view_step or _view_step(path.parent.resolve()))
            )
            found.append(
                Entry(file, composed(name if label is None else label), viewpoint=viewpoint)
            )
    return found


def _files_in(folder: Path) -> Iterator[Path]:
    """All but hidden files and our own pictures."""

    def refuse(error: OSError) -> None:
        raise error

    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        inside = Path(root).resolve()
        visible = (name for name in folders if not name.startswith((".", "__MACOSX")))
        loop_free = (
            name for name in visible if not inside.is_relative_to((inside / name).resolve())
        )
        folders[:] = sorted(loop_free, key=_naturally)
        for name in sorted(names, key=_naturally):
            if not (name.startswith(".") or name.endswith(OVERLAY_SUFFIX)):
                yield Path(root, name)


def _naturally(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


@functools.cache
def _coil_views(folder: Path) -> dict[int, set[int]]:
    views: dict[int, set[int]] = {}
    for number, view in filter(None, map(coil_numbers, folder.iterdir())):
        views.setdefault(number, set()).add(view)
    return views


def _view_step(folder: Path) -> float:
    """COIL-20 counts its views in steps of five degrees, and COIL-100 in degrees."""
    views = set[int]().union(*_coil_views(folder).values())
    if max(views, default=0) >= 72:
        return 1
    if max(views, default=0) >= 54 and any(view % 5 for view in views):
        return 5
    raise ValueError(
        f"the view numbers in {folder} could be degrees or steps; say which with --view-step, "
        "such as 5 for COIL-20 or 1 for COIL-100"
    )
