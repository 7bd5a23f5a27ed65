"""Where the frames of `locate` and `recognize` come from: files, standard input or a camera."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from typer import BadParameter

from fastrec.cli.sources import image_files
from fastrec.errors import BadImage, is_bad_input
from fastrec.imaging import frames as video
from fastrec.imaging.reading import Decoded


class Frame(NamedTuple):
    """An image, with its `number` in a video, a stack or a live feed."""

    file: str
    number: int | None
    image: Any


class Feed(NamedTuple):
    """Frames. If it `is_live`, each must be answered before the next is asked for."""

    frames: Iterable[Frame]
    files: list[str]  # as far as they are known
    is_live: bool = False

    @classmethod
    def of_images(cls, files: list[str]) -> Feed:
        """Workers of a cluster do not share this process's folder, so paths are absolute."""
        return cls([Frame(file, None, str(Path(file).absolute())) for file in files], files)

    @property
    def is_numbered(self) -> bool:
        """Whether its frames may have numbers."""
        return not isinstance(self.frames, list)


def feed_of(sources: list[Path] | None, camera: str | None) -> Feed:
    """For the arguments of a command."""
    if (camera is None) == (not sources) or (
        Path("-") in (sources or ()) and len(sources or ()) > 1
    ):
        raise BadParameter("give images, or - alone, or --camera")
    if camera is not None:
        frames = (Frame("camera", n, Decoded(e)) for n, e in enumerate(video.camera(camera)))
        return Feed(frames, ["camera"], is_live=True)
    if sources == [Path("-")]:
        return Feed(_named_on_standard_input(), [], is_live=True)
    files = image_files(sources or [])
    if not (series := set(filter(video.has_frames, files))):
        return Feed.of_images(files)
    parts = (_frames_in(e) if e in series else Feed.of_images([e]).frames for e in files)
    return Feed(itertools.chain.from_iterable(parts), files)


def _frames_in(file: str) -> Iterator[Frame]:
    """A fault ends the file, and stands in for its next frame."""
    number = -1
    try:
        for number, pixels in enumerate(video.frames(file)):
            yield Frame(file, number, Decoded(pixels))
    except (BadImage, OSError) as error:
        if not is_bad_input(error):
            raise
        yield Frame(file, number + 1, Decoded(BadImage(str(error))))


def _named_on_standard_input() -> Iterator[Frame]:
    lines = (os.fsdecode(line).lstrip("\ufeff").rstrip("\r\n") for line in sys.stdin.buffer)
    for number, file in enumerate(line for line in lines if line.strip()):
        image = Decoded(BadImage("its name holds a NUL")) if "\0" in file else file
        yield Frame(file, number, image)
