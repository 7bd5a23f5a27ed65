"""Which pixels of a lesson are the object."""

import numpy as np
from scipy import ndimage

from fastrec.errors import BadImage
from fastrec.geometry.poses import Pose
from fastrec.lessons import Lesson
from fastrec.locating import tuning
from fastrec.locating.teaching.figure import figure_of, has_dark_rim
from fastrec.locating.teaching.template import Template

MIN_SIDE = 8


def outlined(lesson: Lesson) -> Lesson:
    """A lesson with a mask, and cropped to it. Without a mask of its own, it loses its backdrop."""
    if min(lesson.shape) < MIN_SIDE:
        raise BadImage(f"it has shape {lesson.shape}, and needs {MIN_SIDE} pixels a side")
    if (mask := lesson.picture().opaque) is None:
        mask = figure_of(np.asarray(lesson.pixels))
        lesson = lesson._replace(mask=mask, outlined=True)
    if np.count_nonzero(mask) < tuning.MIN_AREA:
        few = f"its mask marks under {tuning.MIN_AREA} pixels"
        raise BadImage("it has no contrast" if lesson.outlined else few)
    return lesson.around(mask)


def check_shows_one_object(lesson: Lesson) -> None:
    """Refuse to start a view from a frame whose ground would be learnt as the object."""
    grey, mask = lesson.picture()
    if not lesson.outlined or mask is None:
        return
    if lesson.pose and mask.all() and min(lesson.shape) >= tuning.FRAME_SIDE:
        raise BadImage(
            "it has no plain backdrop, and a pose does not say which pixels are the object; give "
            "a mask, all true if the whole image is the object"
        )
    if lesson.is_whole and has_dark_rim(grey):
        raise BadImage(
            "it looks like a whole frame with a dark rim, whose lit ground would be learnt; crop "
            "it to the object, or give a mask"
        )


def footprint(template: Template, lesson: Lesson, pose: Pose) -> np.ndarray:
    """The pixels of a lesson that a template's object covers, at `pose` in the whole image."""
    covered, local = np.zeros(lesson.pixels.shape[:2], bool), pose.shifted(-lesson.corner)
    height, width = template.mask.shape
    corners = np.array([0, width, width + 1j * height, 1j * height]) - (0.5 + 0.5j)
    corners = local.to_image(template.pose.to_object(corners))
    rows, columns = (
        np.arange(max(int(along.min()), 0), min(int(along.max()) + 2, side))
        for along, side in zip((corners.imag, corners.real), covered.shape, strict=True)
    )
    points = template.pose.to_image(local.to_object(columns + 1j * rows[:, None]))
    covered[np.ix_(rows, columns)] = ndimage.map_coordinates(
        template.mask, [points.imag, points.real], order=0, mode="grid-constant"
    )
    return covered


def narrowed(lesson: Lesson, covered: np.ndarray) -> Lesson:
    """A lesson whose outline holds other things too, cut down to the object that is `covered`."""
    mask, area = np.asarray(lesson.mask), np.count_nonzero(covered)
    if not lesson.outlined or np.count_nonzero(mask) < tuning.CROWDED * area:
        return lesson
    slack = 2 * int(tuning.FOOTPRINT_SLACK * np.sqrt(area)) + 1
    own = covered if mask.all() else mask & ndimage.maximum_filter(covered, slack)
    if np.count_nonzero(own) < max(tuning.MIN_OVERLAP * area, tuning.MIN_AREA):
        return lesson
    return lesson._replace(mask=own, outlined=not mask.all()).around(own)
