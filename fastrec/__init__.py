"""Find and recognise objects from a few photographs, in milliseconds on a CPU."""

# Dependencies import these late, which Python refuses once the main thread has ended.
import concurrent.futures.process
import concurrent.futures.thread  # noqa: F401
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastrec import drawing as drawing
    from fastrec.calibrating import Calibration
    from fastrec.geometry.poses import Pose
    from fastrec.imaging.frames import camera, frames
    from fastrec.loading import load
    from fastrec.locator import Locator
    from fastrec.parallel import set_threads
    from fastrec.recognizer import Recognizer
    from fastrec.results import Identity, Match

__all__ = [
    "Calibration",
    "Identity",
    "Locator",
    "Match",
    "Pose",
    "Recognizer",
    "camera",
    "frames",
    "load",
    "set_threads",
]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Calibration": "calibrating",
    "Identity": "results",
    "Locator": "locator",
    "Match": "results",
    "Pose": "geometry.poses",
    "Recognizer": "recognizer",
    "camera": "imaging.frames",
    "frames": "imaging.frames",
    "load": "loading",
    "set_threads": "parallel",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("fastrec")
    if name in ("datasets", "drawing", "hmm"):
        return importlib.import_module(f"fastrec.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fastrec' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fastrec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
