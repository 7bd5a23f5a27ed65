"""Checks on the arguments that the estimators share."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sized
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastrec.errors import BadImage
from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import read_mask
from fastrec.imaging.sources import several
from fastrec.lessons import Example
from fastrec.protocols import SearchOptions

MAX_SCALE, MAX_TILT = 8, 70
MAX_VIEWS = 100_000


def check_view_count(count: int) -> None:
    """Refuse a model beyond the limit before any work is done."""
    if count > MAX_VIEWS:
        raise ValueError(f"a model holds at most {MAX_VIEWS} images, not {count}")


def checked_examples(
    n_known: int,
    images: Any,
    labels: Any,
    masks: Any = None,
    poses: Any = None,
    viewpoints: Any = None,
    bgr: bool = False,
) -> Iterable[Example]:
    """The arguments of `fit`, image by image, for a model that has `n_known` lessons already.

    A stream of images stays one, unless drawing it may be what makes the other arguments.
    """
    images, masks = several(images), masks if masks is None else several(masks, "masks")
    others = [each for each in (labels, masks, poses, viewpoints) if each is not None]
    can_wait = labels is not None and all(isinstance(e, Sized) and len(e) for e in others)
    images = images if can_wait else list(images)
    count = len(images if isinstance(images, Sized) else labels)
    check_view_count(n_known + count)
    columns = (
        checked_labels(labels, count),
        one_each(masks, count, "masks"),
        checked_poses(poses, count),
        checked_viewpoints(viewpoints, count),
    )
    examples = (Example(*each, bgr) for each in zip(_exactly(count, images), *columns, strict=True))
    return list(examples) if isinstance(images, Sized) else examples


def _exactly(count: int, images: Iterable[Any]) -> Iterator[Any]:
    n_drawn = 0
    for n_drawn, image in enumerate(images, 1):
        if n_drawn > count:
            raise ValueError(f"there are more than {count} images but {count} labels")
        yield image
    if n_drawn < count:
        raise ValueError(f"there are {n_drawn} images but {count} labels")


def is_bgr(channels: Any) -> bool:
    """Whether arrays have OpenCV's order of colours."""
    if channels not in ("rgb", "bgr"):
        raise ValueError(f"channels must be 'rgb' or 'bgr', not {channels!r}")
    return bool(channels == "bgr")


def check_taught(labels: Iterable[Hashable], taught: Iterable[Hashable]) -> None:
    """Refuse a label that is not among the taught ones."""
    known = list(taught)
    if strangers := [each for each in labels if each not in known]:
        raise ValueError(f"the label {strangers[0]!r} was never taught")


def one_each(values: Any, count: int, name: str) -> list[Any]:
    """A list with one entry an image; `None` stands for a list of `None`."""
    if values is None:
        return [None] * count
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise TypeError(f"{name} must be a list with one entry an image, not {values!r}")
    entries = list(values)
    if len(entries) != count:
        raise ValueError(f"there are {count} images but {len(entries)} {name}")
    return entries


def checked_labels(labels: Any, count: int) -> list[Any]:
    """One hashable label an image, as plain Python values."""
    if not count:
        raise ValueError("there are no images to learn from")
    entries = [
        e.item() if isinstance(e, np.generic) else e for e in one_each(labels, count, "labels")
    ]
    for label in entries:
        if label is None or not isinstance(label, Hashable) or label != label:
            raise ValueError(f"a label must be a string, a number or the like, not {label!r}")
    return entries


def checked_poses(poses: Any, count: int) -> list[Pose | None]:
    """A pose at the taught size, or `None`, for each image."""
    return [None if each is None else _pose(each) for each in one_each(poses, count, "poses")]


def _pose(values: Any) -> Pose:
    unscaled = isinstance(values, Pose) and values.scale == 1
    return Pose(*numbers(values[:3] if unscaled else values, 3, "a pose", "(x, y, angle)"))


def checked_viewpoints(viewpoints: Any, count: int) -> list[float | None]:
    """Degrees in [0, 360), or `None`, for each image."""
    return [
        None if each is None else numbers([each], 1, "a viewpoint", "a number of degrees")[0] % 360
        for each in one_each(viewpoints, count, "viewpoints")
    ]


def numbers(values: Any, count: int, name: str, form: str) -> list[float]:
    """`count` finite numbers."""
    entries = list(values) if hasattr(values, "__iter__") else []
    if len(entries) != count or not all(isinstance(e, Real) and math.isfinite(e) for e in entries):
        raise ValueError(f"{name} must be {form}, not {entries[0] if count == 1 else values!r}")
    return [float(each) for each in entries]


def checked_search(
    shape: tuple[int, ...],
    max_matches: int | None = None,
    min_score: float | None = None,
    angle_range: Any = None,
    scale_range: Any = None,
    region: Any = None,
    polarity: Any = None,
    max_tilt: Any = 0,
) -> SearchOptions:
    """The options of `Locator.locate` for a scene of `shape`."""
    if max_matches is not None and (not isinstance(max_matches, Integral) or max_matches < 1):
        raise ValueError(f"max_matches must be a positive integer or None, not {max_matches!r}")
    if min_score is not None and not (isinstance(min_score, Real) and 0 <= min_score <= 1):
        raise ValueError(f"min_score must be from 0 to 1, not {min_score!r}")
    if polarity not in (None, "any", "same"):
        raise ValueError(f"polarity must be 'any', 'same' or None, not {polarity!r}")
    if max_tilt is not None and not (
        isinstance(max_tilt, Real) and 0 <= float(max_tilt) <= MAX_TILT
    ):
        raise ValueError(f"max_tilt must be from 0 to {MAX_TILT} degrees, not {max_tilt!r}")
    search = SearchOptions(max_matches, min_score, polarity=polarity, max_tilt=float(max_tilt or 0))
    if angle_range is not None:
        first, last = numbers(angle_range, 2, "angle_range", "(first, last) in degrees")
        span = min(last - first, 360) if last >= first else (last - first) % 360
        search = search._replace(angles=(first % 360, first % 360 + span))
    if scale_range is not None:
        low, high = numbers(scale_range, 2, "scale_range", "(smallest, largest)")
        if not 1 / MAX_SCALE <= low <= high <= MAX_SCALE:
            raise ValueError(f"scale_range must rise within 1/{MAX_SCALE} to {MAX_SCALE}")
        search = search._replace(scales=(low, high))
    return search if region is None else _with_region(search, region, shape)


def _with_region(search: SearchOptions, region: Any, shape: tuple[int, ...]) -> SearchOptions:
    mask = None
    if np.ndim(region) == 1:
        left, top, width, height = numbers(region, 4, "region", "(x, y, width, height) or a mask")
    else:
        mask = read_mask(region, shape)
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        if not len(rows):
            raise ValueError("the region's mask is empty")
        left, top = float(columns[0]), float(rows[0])
        width, height = float(columns[-1]) + 1 - left, float(rows[-1]) + 1 - top
    if min(width, height, left + width, top + height, shape[1] - left, shape[0] - top) <= 0:
        raise BadImage(f"region (x, y, width, height) misses the {shape[1]}x{shape[0]} scene")
    box = left - 0.5, top - 0.5, left + width - 0.5, top + height - 0.5
    return search._replace(box=box, mask=mask)
