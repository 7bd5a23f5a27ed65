"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fastrec.cli.output import Format


class Kind(StrEnum):
    """The two estimators."""

    locator = "locator"
    recognizer = "recognizer"


class Polarity(StrEnum):
    """What a match may do with light and dark."""

    any = "any"
    same = "same"


Box = tuple[int, int, int, int] | None
Model = Annotated[Path, Argument(help="A file that 'fastrec train' wrote.")]
Images = Annotated[
    list[Path] | None,
    Argument(help="Images, folders, videos or TIFF stacks; or - for paths on standard input."),
]
Camera = Annotated[str | None, Option(metavar="DEVICE", help="A camera's number, name or URL.")]
Sources = Annotated[
    list[Path],
    Argument(help="Images, folders with a subfolder for each label, or CSV tables."),
]
Label = Annotated[str | None, Option(help="The label of every image.")]
ViewStep = Annotated[float | None, Option(help="Degrees for each unit of V in objN__V names.")]
Form = Annotated[Format, Option("--format", "-f", help="How to print the results.")]
Overlays = Annotated[Path | None, Option(help="A folder for a picture of each result.")]
Picture = Annotated[Path, Option("--output", "-o", help="The picture to write.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Force = Annotated[bool, Option("--force", help="Replace the output file, whatever it is.")]

MaxMatches = Annotated[int | None, Option("--max-matches", "-n", help="In each image.")]
MinScore = Annotated[float | None, Option(help="From 0 to 1; the default suits the method.")]
AngleRange = Annotated[
    tuple[float, float] | None, Option(metavar="FIRST LAST", help="Degrees, counter-clockwise.")
]
ScaleRange = Annotated[
    tuple[float, float] | None, Option(metavar="LOW HIGH", help="Sizes relative to the taught one.")
]
MaxTilt = Annotated[float | None, Option(help="Degrees that a flat object may be turned away.")]
Polarities = Annotated[
    Polarity | None, Option(help="any: negatives too. same: a ground as light or dark as taught.")
]
Region = Annotated[
    Box, Option(metavar="X Y WIDTH HEIGHT", help="Where a match's position may lie.")
]


def search_options(
    min_score: MinScore,
    angle_range: AngleRange,
    scale_range: ScaleRange,
    max_tilt: MaxTilt,
    polarity: Polarities,
    **others: Any,
) -> dict[str, Any]:
    """Those that were given, as `Locator.locate` takes them."""
    options: dict[str, Any] = {
        "min_score": min_score,
        "angle_range": angle_range,
        "scale_range": scale_range,
    }
    options |= {"max_tilt": max_tilt, "polarity": polarity and polarity.value, **others}
    return {name: value for name, value in options.items() if value is not None}
