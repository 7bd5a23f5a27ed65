"""The frames of a video file, a TIFF stack or a camera, as arrays in RGB order."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastrec.errors import BadImage
from fastrec.imaging.decoding import check_size, stack_pages, tiff_frames

VIDEO_SUFFIXES = {
    ".avi",
    ".m4v",
    ".mjpeg",
    ".mjpg",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpg",
    ".webm",
    ".wmv",
}
TIFF_SUFFIXES = {".tif", ".tiff"}
_DRIVERS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_PATIENCE = 10  # seconds for a camera to open, or to give its next frame


def has_frames(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a video or a stack, and no single image."""
    suffix = Path(path).suffix.lower()
    return suffix in VIDEO_SUFFIXES or (suffix in TIFF_SUFFIXES and stack_pages(path) > 1)


def frames(path: str | os.PathLike[str]) -> Iterator[np.ndarray]:
    """Every frame of a video or of a TIFF file, upright, with all of its bits."""
    with Path(path).open("rb") as file:
        try:
            if Path(path).suffix.lower() in TIFF_SUFFIXES:
                yield from tiff_frames(file)
            else:  # a file that is really a playlist may name nothing but itself
                yield from map(_pixels_of, _decoded(file, options={"protocol_whitelist": "none"}))
        except BadImage as error:
            raise BadImage(f"cannot read {path}: {error}") from None


def camera(
    device: int | str = 0, driver: str | None = None, **options: Any
) -> Iterator[np.ndarray]:
    """A camera's newest frame, each time one is asked for; those in between are dropped.

    `device` is a number, a name or the URL of a stream. `driver` is FFmpeg's input format, and
    `options` are that format's, such as `video_size="1280x720"`.
    """
    name = str(device)
    if driver is None and "://" not in name:
        driver = _DRIVERS.get(sys.platform)
        name = f"/dev/video{name}" if driver == "v4l2" and name.isdigit() else name
        name = f"video={name}" if driver == "dshow" else name
    settings = {key: str(value) for key, value in options.items()}
    source = _decoded(name, format=driver, options=settings, timeout=_PATIENCE)
    try:
        yield from map(_pixels_of, _newest_of(source))
    except BadImage as error:
        raise OSError(f"cannot read the camera {device}: {error}") from None


def _decoded(source: Any, **options: Any) -> Iterator[Any]:
    try:
        import av
    except ImportError:
        raise ValueError("videos and cameras need PyAV: install fastrec's 'video' extra") from None
    try:
        with av.open(source, "r", **options) as container:
            if not container.streams.video:
                raise BadImage("it holds no video")
            stream = container.streams.video[0]
            check_size(stream.codec_context.width, stream.codec_context.height)
            yield from container.decode(stream)
    except av.FFmpegError as error:
        raise BadImage(error.strerror) from None


def _pixels_of(frame: Any) -> np.ndarray:
    is_grey = frame.format.name.startswith("gray")
    is_deep = frame.format.components[0].bits > 8
    form = ("gray16le" if is_deep else "gray") if is_grey else "rgb48le" if is_deep else "rgb24"
    return np.rot90(frame.to_ndarray(format=form), round(frame.rotation / 90))


def _newest_of(source: Iterator[Any]) -> Iterator[Any]:
    """A thread keeps drawing, lest stale frames queue up in the driver."""
    latest, stop = queue.Queue[Any](), threading.Event()

    def draw() -> None:
        try:
            for frame in source:
                if stop.is_set():
                    break
                with contextlib.suppress(queue.Empty):
                    latest.get_nowait()
                latest.put(frame)
            latest.put(None)
        except Exception as error:
            latest.put(error)

    (reader := threading.Thread(target=draw, name="fastrec", daemon=True)).start()
    try:
        while (frame := latest.get()) is not None:
            if isinstance(frame, Exception):
                raise frame
            yield frame
    finally:
        stop.set()
        reader.join(_PATIENCE)  # so that the device is free again
