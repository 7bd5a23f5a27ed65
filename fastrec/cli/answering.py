"""`fastrec locate` and `fastrec recognize`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fastrec
from fastrec.cli.terminal import complain, tracked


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
        paths = [str(Path(file).absolute()) for file in files]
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
