"""`fastrec locate` and `fastrec recognize`."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fastrec
from fastrec.cli.terminal import complain, tracked
from fastrec.files import replacing

OVERLAY_SUFFIX = ".overlay.png"


def load_kind(path: Path, kind: str) -> Any:
    """The model in a file, which must be of this kind."""
    estimator = fastrec.load(path)
    if (found := type(estimator).__name__.lower()) != kind:
        command = "locate" if found == "locator" else "recognize"
        raise ValueError(
            f"{path} is a {found}: use 'fastrec {command}', or train with --kind {kind}"
        )
    return estimator


class Batch:
    """The good results of a batch, each with its file. Bad files are named and counted."""

    def __init__(
        self, many: Callable[..., Iterator[Any]], files: list[str], **options: Any
    ) -> None:
        # Workers of a cluster do not share this process's working folder.
        paths = (str(Path(file).absolute()) for file in files)
        self.files, self.n_bad, self._results = files, 0, many(paths, errors="return", **options)

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        for file, result in zip(
            self.files, tracked(self._results, "Reading", len(self.files)), strict=True
        ):
            if isinstance(result, Exception):
                complain(result, str(Path(file)).removeprefix("../"))
                self.n_bad += 1
            else:
                yield file, result


def picture_paths(folder: Path, files: list[str]) -> Callable[[str], Path]:
    """Where each file's picture goes: under a name that no other picture or input has."""
    root = os.path.commonpath([Path(file).resolve().parent for file in files])
    folder.mkdir(parents=True, exist_ok=True)

    def path_of(file: str) -> Path:
        inner = Path(file).resolve().relative_to(root)
        path = folder / inner.with_name(inner.name + OVERLAY_SUFFIX)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    return path_of


def save_picture(figure: Any, path: Path) -> None:
    """Write a figure in the format that its name ends in."""
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower() or "png", dpi=120)
