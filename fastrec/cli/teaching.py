"""`fastrec train`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fastrec
from fastrec.cli.tables import Entry
from fastrec.cli.terminal import progress
from fastrec.errors import LessonError
from fastrec.imaging.backdrop import content_of
from fastrec.imaging.reading import read_mask, read_pixels
from fastrec.parallel.batches import watched

Box = tuple[int, int, int, int]


def check_examples(examples: list[Entry]) -> None:
    """Refuse what would teach something other than was meant."""
    poses: dict[tuple[str, str | None], Any] = {}
    for each in examples:
        if not each.label:
            raise ValueError(f"{each.file} has no label to teach")
        if poses.setdefault((each.file, each.mask), each.pose) != each.pose:
            raise ValueError(
                f"{each.file} has several poses, but a pose does not pick an object out of a "
                "frame; give each row its own mask, or teach a crop"
            )


class Recipe(NamedTuple):
    """The options that say what kind of model to teach."""

    kind: str | None = None
    paper: bool = False
    colour: bool = True

    def blank(self) -> Any:
        """A new estimator."""
        estimator: Any = fastrec.Recognizer if self.kind == "recognizer" else fastrec.Locator
        return estimator.paper() if self.paper else estimator(colour=self.colour)

    def loaded(self, path: Path) -> Any:
        """The estimator in a file, which the options must not contradict."""
        estimator = fastrec.load(path)
        if self not in (Recipe(), Recipe(type(estimator).__name__.lower())):
            raise ValueError(f"--add keeps the kind, method and colour of {path}; leave them out")
        return estimator


def teach(estimator: Any, examples: list[Entry], crop: Box | None) -> None:
    """Add the examples to the estimator."""
    locating = isinstance(estimator, fastrec.Locator)
    images, masks, poses = zip(*(_lesson(each, crop, locating) for each in examples), strict=True)
    options = {"masks": masks, "poses": poses} if locating else {}
    labels, viewpoints = [each.label for each in examples], [each.viewpoint for each in examples]
    try:
        with progress("Teaching", len(examples)) as advance, watched(advance):
            estimator.partial_fit(images, labels, viewpoints=viewpoints, **options)
    except LessonError as error:
        raise ValueError(
            f"cannot learn from {examples[error.number].file}: {error.reason}"
        ) from None


def _lesson(example: Entry, crop: Box | None, locating: bool) -> tuple[Any, Any, Any]:
    if crop is None and example.mask is None:
        return Path(example.file).absolute(), None, example.pose  # a worker has another folder
    pixels, opaque = read_pixels(example.file)
    height, width = pixels.shape[:2]
    try:
        mask = opaque if example.mask is None else read_mask(example.mask, (height, width))
    except ValueError as error:
        raise ValueError(f"{example.file}: {error}") from None
    x, y, across, down = crop or (0, 0, width, height)
    if not (0 <= x < x + across <= width and 0 <= y < y + down <= height):
        raise ValueError(
            f"--crop X Y WIDTH HEIGHT leaves {example.file}, which is {width}x{height}"
        )
    window = np.s_[y : y + down, x : x + across]
    pixels = np.atleast_3d(pixels)[window][..., :3].copy()
    mask = None if mask is None else mask[window].copy()
    pose = example.pose and (example.pose[0] - x, example.pose[1] - y, example.pose[2])
    if crop and pose and mask is None and locating and content_of(pixels).all():
        mask = np.ones(pixels.shape[:2], bool)  # the crop says which pixels are the object
    if mask is None or locating:
        return pixels, mask, pose
    return np.dstack([pixels, mask]), None, None
