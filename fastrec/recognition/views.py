"""What the recognizer keeps of a lesson, and how it reads a query in the same way."""

from typing import NamedTuple

import numpy as np

from fastrec.errors import BadImage
from fastrec.imaging.backdrop import content_of
from fastrec.imaging.colour import colours_of
from fastrec.imaging.reading import Picture, value_range
from fastrec.lessons import Lesson, Material
from fastrec.recognition.framing import GRID, Framed
from fastrec.recognition.middles import MIDDLE, middle_of
from fastrec.recognition.palettes import N_BINS, palette_of
from fastrec.recognition.prints import Print

MIN_SIDE = 8
VIEW = np.dtype(
    [
        ("object", "u1", GRID),
        ("frame", "u1", GRID),
        ("palette", "u1", N_BINS),
        ("has_colour", "u1"),  # these three as in `Framed`
        ("stands_free", "u1"),
        ("brightness", "f4"),
        ("print", "f4"),  # its clear features, each counted by how surely it is the object's
        ("middle", MIDDLE),
    ]
)


class Studied(NamedTuple):
    """A lesson, less most of a wide backdrop, with its `VIEW`, landmarks and their tints."""

    lesson: Lesson
    view: np.ndarray
    landmarks: np.ndarray
    tints: np.ndarray


def studied(material: Material, colour: bool) -> Studied:
    """Read a lesson, and derive everything from the part of it that is kept."""
    framed = _framed_lesson(lesson := material.read(), colour)
    if lesson.is_whole and framed.stands_free and not framed.is_crop:
        kept = framed.whole_mask(lesson.shape)
        if not framed.is_masked:  # the outline may be wrong, so only what is truly plain goes
            kept |= content_of(np.asarray(lesson.pixels))
        framed = _framed_lesson(lesson := lesson.around(kept), colour)
    grids = framed.object_cells(np.ones(1, complex))[0], framed.frame_cells()
    own = Print.of(framed)
    amount = sum(
        own.sighted(step, print_only=True).inner.sum() for step in own.steps(print_only=True)
    )
    facts = (
        framed.has_colour,
        framed.stands_free,
        framed.brightness,
        amount,
        middle_of(own, framed.stands_free),
    )
    view = np.array([(*grids, palette_of(framed.for_colours()), *facts)], VIEW)
    return Studied(lesson, view, *own.landmarks())


def framed_image(picture: Picture, colours: np.ndarray | None) -> Framed:
    """An image in its `colours`, if it truly has any, and else in grey."""
    grey, opaque = picture
    if min(grey.shape) < MIN_SIDE:
        raise BadImage(f"the image has shape {grey.shape}; it needs {MIN_SIDE} pixels a side")
    if colours is not None and colours.ndim == 3 and colours_of(colours):
        return Framed.of(colours if colours.dtype == np.uint8 else colours.astype("f4"), opaque)
    if grey.dtype != np.uint8:  # a hot pixel would leave the rest without contrast
        grey = grey.clip(*value_range(grey))
    return Framed.of(grey[..., None], opaque)


def _framed_lesson(lesson: Lesson, colour: bool) -> Framed:
    pixels = np.asarray(lesson.pixels)
    picture = lesson._replace(pixels=pixels).picture()
    if picture.grey.min() == picture.grey.max() and not (colour and np.ptp(pixels, (0, 1)).any()):
        raise BadImage("it has no contrast")
    return framed_image(picture, pixels if colour else None)
