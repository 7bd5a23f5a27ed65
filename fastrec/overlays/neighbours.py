"""An image that was recognised, beside the taught views that are most like it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from fastrec.overlays.canvas import INK, PAPER, colour_of, displayable, paste, tag_of
from fastrec.results import Identity

_SIDE, _TEXT_SIZE, _GAP = 128, 11, 4  # pixels
_LINE = _TEXT_SIZE * 4 // 3


class Neighbour(NamedTuple):
    """A taught view, with its `panel_of`."""

    panel: np.ndarray
    label: Hashable
    label_number: int
    viewpoint: float | None
    score: float


def panel_of(pixels: np.ndarray) -> np.ndarray:
    """An image at the size of the strip."""
    return displayable(pixels, _SIDE / max(pixels.shape[:2]))[:_SIDE, :_SIDE]


def strip_of(pixels: np.ndarray, identity: Identity, neighbours: Sequence[Neighbour]) -> np.ndarray:
    """Each above two lines of text."""
    pitch, row = _SIDE + _GAP, np.array(INK, np.uint8)
    strip = np.empty((pitch + 2 * _LINE + _GAP, (len(neighbours) + 1) * pitch + _GAP, 3), np.uint8)
    strip[:] = np.tile(row, (strip.shape[1], 1))
    verdict = str(identity.label) if identity.known else "not known"
    entries = [(panel_of(pixels), verdict, PAPER, identity.score, identity.viewpoint)]
    entries += [
        (e.panel, str(e.label), colour_of(e.label_number), e.score, e.viewpoint) for e in neighbours
    ]
    for number, (panel, name, colour, score, viewpoint) in enumerate(entries):
        cell = strip[_GAP:, _GAP + number * pitch :][:, :_SIDE]
        words = [f"{score:.2f}", *([] if viewpoint is None else [f"at {viewpoint:.0f}°"])]
        paste(cell, panel, (_SIDE - panel.shape[1]) // 2, (_SIDE - len(panel)) // 2)
        paste(cell, tag_of([name], _TEXT_SIZE, colour), 0, _SIDE)
        paste(cell, tag_of(words, _TEXT_SIZE, INK, PAPER), 0, _SIDE + _LINE)
    return strip
