"""Teaching from parts of photographs."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastrec.errors import BadImage, blamed_on
from fastrec.imaging.backdrop import content_of
from fastrec.imaging.reading import Decoded, read_mask, read_pixels
from fastrec.locator import Locator
from fastrec.station.labels import composed, labels_of

Box = tuple[int, int, int, int]  # x, y, width, height


class Pick(NamedTuple):
    """An object in a photograph. The box, the mask and the pose are in the whole one's pixels."""

    image: Any
    label: Hashable
    box: Box | None = None
    mask: Any = None
    pose: Sequence[float] | None = None
    viewpoint: float | None = None
    is_grip: bool = False  # the pose names a point on the object, and must lie in the box


def teach(estimator: Any, picks: list[Pick]) -> None:
    """Add them to the estimator. A refused one raises a `LessonError`."""
    locating, parts = isinstance(estimator, Locator), []
    for number, pick in enumerate(picks):
        with blamed_on(number):
            parts.append(_cut(pick, locating))
    images, masks, poses = zip(*parts, strict=True)
    options = {"masks": masks, "poses": poses} if locating else {}
    known = labels_of(estimator)  # the text "3" adds to the label 3
    labels = [known.get(composed(each.label), each.label) for each in picks]
    viewpoints = [each.viewpoint for each in picks]
    estimator.partial_fit(images, labels, viewpoints=viewpoints, **options)


def _cut(pick: Pick, locating: bool) -> tuple[Any, Any, Any]:
    """The image, mask and pose that the estimator takes."""
    if pick.is_grip and not locating:
        raise BadImage("a recognizer finds no positions, so it takes no grip point")
    if pick.box is None and pick.mask is None and not pick.is_grip:
        is_file = isinstance(pick.image, str)  # a worker that reads it has another folder
        return Path(pick.image).absolute() if is_file else pick.image, None, pick.pose
    pixels, opaque = read_pixels(pick.image)
    height, width = pixels.shape[:2]
    mask = opaque if pick.mask is None else read_mask(pick.mask, (height, width))
    x, y, across, down = box = pick.box or (0, 0, width, height)
    if not (0 <= x < x + across <= width and 0 <= y < y + down <= height):
        raise BadImage(
            f"the crop (x, y, width, height) leaves the image, which is {width}x{height}"
        )
    if pick.is_grip and pick.pose:
        _check_grip(pick.pose, box)
    window = np.s_[y : y + down, x : x + across]
    pixels = np.atleast_3d(pixels)[window][..., :3].copy()
    mask = None if mask is None else mask[window].copy()
    pose = pick.pose and (pick.pose[0] - x, pick.pose[1] - y, pick.pose[2])
    is_picked = locating and (pick.box or pick.is_grip)
    if is_picked and pose and mask is None and content_of(pixels).all():
        mask = np.ones(pixels.shape[:2], bool)  # the crop says which pixels are the object
    if mask is None or locating:
        return Decoded(pixels), mask, pose
    return Decoded(np.dstack([pixels, mask])), None, None


def _check_grip(pose: Sequence[float], box: Box) -> None:
    x, y, across, down = box
    if not (x - 0.5 <= pose[0] <= x + across - 0.5 and y - 0.5 <= pose[1] <= y + down - 0.5):
        raise BadImage(
            f"the grip point ({pose[0]:g}, {pose[1]:g}) lies outside the taught part, which spans "
            f"x {x} to {x + across - 1} and y {y} to {y + down - 1}; count its pixels from the top "
            "left of the whole image, not of the crop"
        )
