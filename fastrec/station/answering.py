"""A model's answer for one image."""

import contextlib
import copy
from typing import Any, NamedTuple

import numpy as np

from fastrec import overlays
from fastrec.errors import BadImage
from fastrec.imaging.decoding import decode_file
from fastrec.imaging.reading import Decoded, ImageLike
from fastrec.locator import Locator


class Answer(NamedTuple):
    """Matches or one identity, and if it was asked for, a PNG file that shows them."""

    results: list[Any]
    picture: bytes | None = None


def answer(estimator: Any, image: ImageLike, is_drawn: bool = False, **options: Any) -> Answer:
    """`options` are those of `Locator.locate`."""
    is_locator = isinstance(estimator, Locator)
    if not is_drawn:
        return Answer(
            estimator.locate(image, **options) if is_locator else [estimator.identify(image)]
        )
    image = Decoded(decode_file(image, colour=True)) if isinstance(image, str) else image  # once
    if not is_locator:
        identity, strip = overlays.identified(estimator, image)
        return Answer([identity], overlays.png_of(strip))
    matches, pixels = estimator.locate(image, **options), overlays.pixels_for(estimator, image)
    return Answer(matches, overlays.png_of(overlays.with_edges(estimator, pixels, matches).picture))


def warm_up(estimator: Any, is_drawn: bool = False, **options: Any) -> None:
    """Answer for a taught image, in grey and in colour, so that the first real one is not slow."""
    taught = overlays.displayable(np.asarray(estimator.model_.lessons[0].pixels))
    taught = np.pad(taught, [(16, 16), (16, 16), (0, 0)], "edge")
    if isinstance(estimator, Locator):
        estimator, options["region"] = copy.copy(estimator), (0, 0, *taught.shape[1::-1])
        estimator.calibration = None
    for pixels in taught, taught[..., 0]:
        with contextlib.suppress(BadImage):  # the paper's methods are particular
            answer(estimator, Decoded(pixels), is_drawn, **options)
