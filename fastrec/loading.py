"""From a model file to the estimator that wrote it."""

from __future__ import annotations  # some name modules that are slow to import

import os
from typing import TYPE_CHECKING

from fastrec import storage
from fastrec.cache import require

if TYPE_CHECKING:
    from fastrec.locator import Locator
    from fastrec.recognizer import Recognizer


def load(path: str | os.PathLike[str]) -> Locator | Recognizer:
    """The `Locator` or `Recognizer` that `save` wrote to a file."""
    with storage.opened(path) as file:
        if file.estimator == "locator":
            from fastrec.locator import Locator

            return Locator._restored(file)
        require(file.estimator == "recognizer", "its estimator is unknown")
        from fastrec.recognizer import Recognizer  # scikit-learn is slow to import

        return Recognizer._restored(file)
