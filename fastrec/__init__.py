"""Find and recognise objects from a few photographs, in milliseconds on a CPU."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastrec import drawing as drawing
    from fastrec.jit import set_threads
    from fastrec.locator import Locator
    from fastrec.recognizer import Recognizer
    from fastrec.results import Identity, Match
    from fastrec.storage import load

__all__ = ["Identity", "Locator", "Match", "Recognizer", "load", "set_threads"]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Identity": "results",
    "Locator": "locator",
    "Match": "results",
    "Recognizer": "recognizer",
    "load": "storage",
    "set_threads": "jit",
}


def __getattr__(name: str) -> Any:
    if name in ("datasets", "drawing", "hmm"):
        return importlib.import_module(f"fastrec.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fastrec' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fastrec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
