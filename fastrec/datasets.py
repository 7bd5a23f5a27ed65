"""COIL-20, the Columbia Object Image Library of Nene, Nayar and Murase (1996)."""

import os
import re
import shutil
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO

import numpy as np
from PIL import Image

from fastrec.files import replacing
from fastrec.imaging.reading import read_image

COIL_20_URL = (
    "https://cave.cs.columbia.edu/old/databases/SLAM_coil-20_coil-100/coil-20/coil-20-proc.zip"
)


def coil_numbers(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """The object and the view in a name like obj3__45.png."""
    found = re.fullmatch(r"obj(\d+)__(\d+)\.\w+", PurePath(path).name, re.IGNORECASE)
    return (int(found[1]), int(found[2])) if found else None


def load_coil(
    source: str | os.PathLike[str] | None = None, url: str = COIL_20_URL, *, colour: bool = False
) -> np.ndarray:
    """Turntable photographs as (object, view, row, column); the views span one even turn.

    They are grey, or with `colour` have a last axis of red, green and blue.

    `source` is a folder of objN__V.png files or a ZIP archive of them. Without it, the archive at
    `url` is downloaded once into `FASTREC_CACHE`, by default ~/.cache/fastrec.
    """
    path = _downloaded(url) if source is None else Path(source)
    if path.is_dir():
        names = [str(each) for each in path.rglob("*")]
        return _stacked(path, names, lambda name: Path(name).open("rb"), colour)
    try:
        with zipfile.ZipFile(path) as archive:
            return _stacked(path, archive.namelist(), archive.open, colour)
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is neither a folder nor a whole ZIP archive: {error}") from None


def _stacked(
    source: Path, names: list[str], opened: Callable[[str], IO[bytes]], colour: bool
) -> np.ndarray:
    objects: dict[int, list[np.ndarray]] = {}
    numbered = sorted((numbers, name) for name in names if (numbers := coil_numbers(name)))
    if len(dict(numbered)) < len(numbered):
        raise ValueError(f"{source} holds several collections; name the folder of one")
    for (number, _), name in numbered:
        with opened(name) as file:
            image = Image.open(file)
            pixels = np.asarray(image.convert("RGB")) if colour else read_image(image).grey
            objects.setdefault(number, []).append(pixels)
    if len({len(views) for views in objects.values()}) != 1:
        raise ValueError(f"{source} must hold objN__V.png files, as many for every object")
    return np.array(list(objects.values()))


def _downloaded(url: str) -> Path:
    folder = Path(os.environ.get("FASTREC_CACHE") or Path.home() / ".cache" / "fastrec")
    path = folder / url.rpartition("/")[2]
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with urllib.request.urlopen(url, timeout=60) as response, replacing(path) as file:
            shutil.copyfileobj(response, file)
            file.flush()
            if not zipfile.is_zipfile(file.name):
                raise OSError("the answer is not a whole ZIP archive")
    except OSError as error:
        raise OSError(
            f"cannot download {url}: {error}. Pass a local folder or ZIP archive, as in "
            f"load_coil('coil-20-proc.zip'), or save the archive as {path}"
        ) from error
    return path
