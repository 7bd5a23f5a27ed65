"""From the paths on a command line to image files, and to what is known about each."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from fastrec.cli.answering import OVERLAY_SUFFIX
from fastrec.cli.tables import Entry, read_table
from fastrec.datasets import coil_numbers

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp", ".gif"}
TABLE_SUFFIXES = {".csv", ".tsv"}


def image_files(sources: list[Path]) -> list[str]:
    """The files themselves, and the images in each folder and below it."""
    files: list[str] = []
    for source in sources:
        found = list(_images_in(source)) if source.is_dir() else [str(source)]
        if not found:
            raise ValueError(f"there are no images in {source}")
        files += found
    return files


def examples(
    sources: list[Path], label: str | None = None, view_step: float | None = None
) -> list[Entry]:
    """Labelled images. A label comes from a table, `label`, a subfolder or the file's name."""
    found = []
    for source in sources:
        if source.suffix.lower() in TABLE_SUFFIXES:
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
            found.append(Entry(file, name if label is None else label, viewpoint=viewpoint))
    return found


def _images_in(folder: Path) -> Iterator[str]:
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
            ours = name.endswith(OVERLAY_SUFFIX)
            if not (name.startswith(".") or ours) and Path(name).suffix.lower() in IMAGE_SUFFIXES:
                yield str(Path(root, name))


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
