"""A scene with its matches and near misses, above a key."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.jit.records import stacked
from fastrec.overlays.canvas import (
    INK,
    PAPER,
    Colour,
    colour_of,
    displayable,
    draw,
    paste,
    strokes_of,
    tag_of,
    zoomed,
)
from fastrec.protocols import Edges
from fastrec.results import Match, NearMiss

AGREES, DISAGREES, MISSED = (40, 255, 90), (255, 40, 70), (255, 255, 255)
_LONGEST_SIDE = 2000  # pixels; a larger scene is shrunk
_LEAST_KEY_WIDTH, _MOST_KEYS = 320, 24
_TAGGED = 2  # users of a pixel under a tag, so that no match takes it back as its own
_AXIS = 0.25  # of the taught image's shorter side


class Overlay(NamedTuple):
    """A picture whose top left shows the scene at some `zoom`."""

    picture: np.ndarray
    zoom: float


def overlay_of(
    pixels: np.ndarray,
    matches: Sequence[Match],
    edges: Sequence[Edges] = (),
    misses: Sequence[NearMiss] = (),
    least_side: int = 0,
) -> Overlay:
    """`edges` are those of the matches and then of the misses. A scene grows to `least_side`."""
    longest = max(pixels.shape[:2])
    zoom = max(least_side // longest, 1) / math.ceil(longest / _LONGEST_SIDE)
    picture = displayable(pixels, zoom)
    size = min(max(round(max(picture.shape) / 60), 11), 24)
    shown = [*matches, *(miss.match for miss in misses)]
    if not shown:
        return Overlay(picture, zoom)
    colours = [colour_of(match.label_number) for match in matches] + [MISSED] * len(misses)
    outlines = [zoomed(match.corners, zoom) for match in shown]
    strokes = [_edge_strokes(each, zoom, size / 10) for each in edges]
    frames = zip(shown, outlines, colours, strict=True)
    strokes += [_frame_strokes(*each, zoom, size / 8) for each in frames]
    draw(picture, stacked(strokes))
    names = [_words_for(match) for match in matches]
    names += [[f"miss {number}"] for number in range(1, len(misses) + 1)]
    tags = [tag_of(words, size, colour) for words, colour in zip(names, colours, strict=True)]
    _place_tags(picture, tags, outlines)
    key = _key(matches, misses, any(len(each.agree) for each in edges), size)
    return Overlay(_above(picture, key, max(picture.shape[1], _LEAST_KEY_WIDTH)), zoom)


def _edge_strokes(edges: Edges, zoom: float, width: float) -> np.ndarray:
    starts, ends = zoomed(edges.segments, zoom).T
    return strokes_of(starts, ends, width, np.where(edges.agree[:, None], AGREES, DISAGREES))


def _frame_strokes(
    match: Match, outline: np.ndarray, colour: Colour, zoom: float, width: float
) -> np.ndarray:
    """The taught image's outline, and a dot on (x, y) with a line along the taught x axis."""
    place = zoomed(np.array([match.x, match.y]), zoom)
    length = _AXIS * min(match.view.shape) * match.scale * zoom
    tip = place + length * np.exp(-1j * math.radians(match.angle))
    starts, ends = (
        np.append(outline, [place, place]),
        np.append(outline[[1, 2, 3, 0]], [tip, place]),
    )
    strokes = strokes_of(starts, ends, width, colour)
    strokes["width"][-1] *= 3
    return strokes


def _words_for(match: Match) -> list[str]:
    words = [str(match.label), f"{match.score:.2f}"]
    words += [] if match.viewpoint is None else [f"at {match.viewpoint:.0f}°"]
    return words + ([f"tilt {match.tilt:.0f}°"] if match.tilt else [])


def _place_tags(picture: np.ndarray, tags: list[np.ndarray], outlines: list[np.ndarray]) -> None:
    """Each beside its outline, where it hides no match and no other tag; or else nowhere."""
    n_users, corners = np.zeros(picture.shape[:2], np.int16), np.array(outlines)
    sides = (
        corners.real.min(1),
        corners.imag.min(1),
        corners.real.max(1) + 2,
        corners.imag.max(1) + 2,
    )
    boxes = np.transpose(sides).clip(0, max(picture.shape)).astype(int).tolist()
    for left, top, right, bottom in boxes:
        n_users[top:bottom, left:right] += 1
    for tag, (left, top, right, bottom) in zip(tags, boxes, strict=True):
        height, width, _ = tag.shape
        x = min(max((left + right - width) // 2, 0), picture.shape[1] - width)
        y = min(max((top + bottom - height) // 2, 0), len(picture) - height)
        spots = [(x, top - height), (x, bottom), (right, y), (left - width, y)]
        if right - left > 3 * width:  # so large that its own tag hides little of it
            n_users[top : min(top + height, bottom), left : left + width] -= 1
            spots.append((left, top))
        for x, y in spots:
            window = n_users[max(y, 0) : y + height, max(x, 0) : x + width]
            if window.shape == (height, width) and min(x, y) >= 0 and window.max() <= 0:
                paste(picture, tag, x, y)
                window[:] = _TAGGED
                break


def _key(
    matches: Sequence[Match], misses: Sequence[NearMiss], has_edges: bool, size: int
) -> list[list[np.ndarray]]:
    """Paragraphs of tags: each label with its count, and each miss with its reason."""
    numbers = collections.Counter(match.label_number for match in matches)
    labels = sorted({match.label_number: str(match.label) for match in matches}.items())
    first = [
        tag_of([name, f"({numbers[n]})"], size, colour_of(n)) for n, name in labels[:_MOST_KEYS]
    ]
    if has_edges:
        first += [
            tag_of(["edge found"], size, INK, AGREES),
            tag_of(["edge missing"], size, INK, DISAGREES),
        ]
    reasons = (
        f"Miss {number}, {miss.match.label}: {miss.reason}."
        for number, miss in enumerate(misses, 1)
    )
    return [
        first,
        *([tag_of([word], size, INK, PAPER) for word in each.split()] for each in reasons),
    ]


def _above(picture: np.ndarray, paragraphs: list[list[np.ndarray]], width: int) -> np.ndarray:
    """The picture with paragraphs set below it, where they hide nothing."""
    placed, y, gap = [], len(picture), 2
    for tags in filter(None, paragraphs):
        x, y = gap, y + gap
        for tag in tags:
            if x + tag.shape[1] > width and x > gap:
                x, y = gap, y + len(tag) + gap
            placed.append((tag, x, y))
            x += tag.shape[1] + gap
        y += len(tags[0]) + gap
    whole = np.empty((y, width, 3), np.uint8)
    whole[len(picture) :] = np.tile(np.array(INK, np.uint8), (width, 1))
    whole[: len(picture), picture.shape[1] :] = INK
    for piece in (picture, 0, 0), *placed:
        paste(whole, *piece)
    return whole
