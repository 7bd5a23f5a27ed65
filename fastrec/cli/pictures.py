"""Writing pictures, without replacing anything that is not one of ours."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import ExifTags

from fastrec.files import replacing

OVERLAY_SUFFIX = ".overlay.png"
_SOFTWARE, _SIGNATURE = ExifTags.Base.Software, "fastrec"  # marks our own pictures
_CREATOR = "Drawn by fastrec"  # marks those in the formats below
_DRAWINGS = {"eps", "pdf", "pgf", "ps", "svg", "svgz"}  # formats that no camera writes


def check_spares(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse an output that is one of the inputs, under whatever name."""
    for each in inputs if output.exists() else []:
        if Path(each).exists() and output.samefile(each):
            raise ValueError(f"that would replace the input {each}; choose another --output")


def check_is_replaceable(path: Path) -> None:
    """Refuse to write a picture over a model, a photograph or anything else of the user's."""
    if path.is_file() and path.stat().st_size and not _is_ours(path):
        raise ValueError(f"{path} exists, and fastrec did not draw it; use --force to replace it")


def _is_ours(path: Path) -> bool:
    from PIL import Image

    if _format_of(path) in _DRAWINGS:
        return _CREATOR.encode() in path.read_bytes()
    try:
        with Image.open(path) as image:
            return image.getexif().get(_SOFTWARE) == _SIGNATURE
    except OSError, Image.DecompressionBombError:
        return False


def _format_of(path: Path) -> str:
    return path.suffix[1:].lower() or "png"


def save_picture(figure: Any, path: Path) -> None:
    """Write a figure in the format that its name ends in."""
    from PIL import Image

    exif, form = Image.Exif(), _format_of(path)
    exif[_SOFTWARE] = _SIGNATURE
    signed = (
        {"metadata": {"Creator": _CREATOR}} if form in _DRAWINGS else {"pil_kwargs": {"exif": exif}}
    )
    with replacing(path) as file:
        figure.savefig(file, format=form, dpi=120, **signed)


class OverlayFolder:
    """Where each frame's picture goes: under a name that no other picture or input has."""

    def __init__(self, folder: Path, files: list[str], model: Path) -> None:
        inputs = {file: Path(file).resolve() for file in files}
        root = os.path.commonpath([each.parent for each in inputs.values()] or [folder])
        self._folder, self._spared = folder, {model.resolve(), *inputs.values()}
        self._stems = {file: folder / each.relative_to(root) for file, each in inputs.items()}
        for parent in {folder, *(self._path_of(file, None).parent for file in files)}:
            parent.mkdir(parents=True, exist_ok=True)

    def write(self, file: str, number: int | None, picture: bytes) -> None:
        """A picture is easily drawn again, so it is not flushed to the disk as a model is."""
        (path := self._path_of(file, number)).unlink(missing_ok=True)
        path.write_bytes(picture)

    def _path_of(self, file: str, number: int | None) -> Path:
        stem = self._stems.get(file) or self._folder / Path(file).name
        path = Path(f"{stem}{'' if number is None else f'.{number:06}'}{OVERLAY_SUFFIX}")
        if (target := path.resolve()) in self._spared or not target.name.endswith(OVERLAY_SUFFIX):
            raise ValueError(f"a picture would replace {target}; choose other --overlays")
        return path
