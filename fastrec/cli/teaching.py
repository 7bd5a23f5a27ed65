"""`fastrec train`."""

from pathlib import Path
from typing import Any

import numpy as np

import fastrec
from fastrec.cli.tables import Entry
from fastrec.cli.terminal import progress
from fastrec.imaging.backdrop import content_of
from fastrec.imaging.reading import read_mask, read_pixels
from fastrec.parallel.batches import LessonError, watched

Box = tuple[int, int, int, int]


def check_examples(examples: list[Entry], sources: list[Path], output: Path) -> None:
    """Refuse what would lose an input, or teach something other than was meant."""
    inputs = {
        *map(str, sources),
        *(name for each in examples for name in (each.file, each.mask) if name),
    }
    if output.exists() and any(Path(each).exists() and output.samefile(each) for each in inputs):
        raise ValueError(f"the model would replace the input {output}; choose another --output")
    poses: dict[tuple[str, str | None], Any] = {}
    for each in examples:
        if not each.label:
            raise ValueError(f"{each.file} has no label to teach")
        if poses.setdefault((each.file, each.mask), each.pose) != each.pose:
            raise ValueError(
                f"{each.file} has several poses, but a pose does not pick an object out of a "
                "frame; give each row its own mask, or teach a crop"
            )


def estimator_for(
    output: Path, kind: str | None, paper: bool, add: bool, force: bool, colour: bool
) -> Any:
    """A new estimator, or with `add` the one in `output`."""
    if add:
        estimator = fastrec.load(output)
        if kind not in (None, type(estimator).__name__.lower()) or paper or not colour:
            raise ValueError(f"--add keeps the kind, method and colour of {output}; leave them out")
        return estimator
    if output.exists() and not force:
        raise ValueError(f"{output} exists; use --add to extend it, or --force to replace it")
    if not output.parent.is_dir():
        raise ValueError(f"there is no folder {output.parent} to write the model in")
    maker = fastrec.Recognizer if kind == "recognizer" else fastrec.Locator
    if not (colour or paper or kind == "recognizer"):  # the others see grey anyway
        return fastrec.Locator(colour=False)
    return maker.paper() if paper else maker()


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
