"""`fastrec train`."""

from pathlib import Path
from typing import Any, NamedTuple

import fastrec
from fastrec.cli.tables import Entry
from fastrec.cli.terminal import progress, say
from fastrec.errors import LessonError
from fastrec.parallel.studying import watched
from fastrec.station import describing, teaching
from fastrec.station.rows import kind_of
from fastrec.station.teaching import Box


def check_examples(examples: list[Entry], origin: tuple[float, float] | None) -> None:
    """Refuse what would teach something other than was meant."""
    if origin and (len(examples) > 1 or examples[0].pose):
        raise ValueError(
            "--origin is a point in one image that has no pose; teach that first, and the others "
            "with --add, which aligns them to it"
        )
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
        if self not in (Recipe(), Recipe(kind_of(estimator))):
            raise ValueError(f"--add keeps the kind, method and colour of {path}; leave them out")
        return estimator


def teach(
    estimator: Any, examples: list[Entry], crop: Box | None, origin: tuple[float, float] | None
) -> None:
    """Add the examples to the estimator."""
    picks = [
        teaching.Pick(
            e.file,
            e.label,
            crop,
            e.mask,
            (*origin, 0) if origin else e.pose,
            e.viewpoint,
            is_grip=bool(origin),
        )
        for e in examples
    ]
    try:
        with progress("Teaching", len(examples)) as advance, watched(advance):
            teaching.teach(estimator, picks)
    except LessonError as error:
        raise ValueError(
            f"cannot learn from {examples[error.number].file}: {error.reason}"
        ) from None


def say_what_was_learnt(estimator: Any, labels: set[str]) -> None:
    """A line for each of these labels."""
    for line in describing.lines_about(
        [e for e in describing.facts_of(estimator)["labels"] if e["label"] in labels]
    ):
        say(line)
