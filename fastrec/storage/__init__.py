"""Model files. docs/model-format.md describes them."""

import importlib
import os
from typing import Any

from fastrec.storage.archive import reading

_MODULES = {"locator": "locators", "recognizer": "recognizers"}


def load(path: str | os.PathLike[str]) -> Any:
    """The `Locator` or `Recognizer` that `save` wrote to a file."""
    with reading(path) as archive:
        module = _MODULES[archive.header["estimator"]]  # scikit-learn is slow to import
        return importlib.import_module(f"fastrec.storage.{module}").load(archive)
