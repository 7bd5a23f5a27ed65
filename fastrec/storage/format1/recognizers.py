"""Format 1's recognizers, which kept a 64x64 thumbnail of each view.

A thumbnail was stretched to a square and ignored any mask. The default method also kept 16x16 cells
of mean grey on the masked object, on a true square grid, and these restore both.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from fastrec.cache import Cache
from fastrec.lessons import Lesson
from fastrec.parallel.batches import stream
from fastrec.storage.format1.thumbnails import StoredView, restored
from fastrec.storage.records import ModelFile

_BANK = {"n_states": np.int64, "startprob": float, "transmat": float, "fits": float}


def migrated(
    header: dict[str, Any], cache: Cache, labels: list[Hashable], viewpoints: list[float | None]
) -> ModelFile:
    """A lesson for each view."""
    options, count = dict(header["options"]), len(labels)
    method, thumbnails = options.pop("method"), cache.array("thumbnails", np.uint8, (count, 64, 64))
    if method == "paper":
        features = {name: cache.array(name, dtype, (None,)) for name, dtype in _BANK.items()}
        features["means"] = cache.array("means", float, (None,) * 2)
        features["covars"] = cache.array("covars", float, (None,) * 3)
        images, version = [(each, None) for each in thumbnails], 1
    else:
        cells = (cache.array(name, np.uint8, (count, 9, 16, 16)) for name in ("objects", "frames"))
        images = list(stream(restored, map(StoredView, thumbnails, *cells, strict=True)))
        features, version = None, None
    lessons = [
        Lesson(label, pixels, pixels.shape, mask, viewpoint=viewpoint)
        for label, viewpoint, (pixels, mask) in zip(labels, viewpoints, images, strict=True)
    ]
    return ModelFile("recognizer", method, options, lessons, (), version, features)
