"""The commands that make or change a model."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from fastrec.cli import options as o
from fastrec.cli.pictures import check_spares
from fastrec.cli.terminal import say, working
from fastrec.files import locked


def train(
    sources: o.Sources,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    kind: Annotated[o.Kind | None, Option(help="The estimator; a locator unless told.")] = None,
    paper: Annotated[bool, Option("--paper", help="Use the published method.")] = False,
    add: Annotated[bool, Option("--add", help="Add to the model in the output file.")] = False,
    force: o.Force = False,
    no_colour: Annotated[bool, Option("--no-colour", help="Know an object in any colour.")] = False,
    label: o.Label = None,
    crop: Annotated[o.Box, Option(metavar="X Y WIDTH HEIGHT", help="Teach this part only.")] = None,
    mask: Annotated[Path | None, Option(help="An image that is white on the object.")] = None,
    origin: Annotated[
        tuple[float, float] | None,
        Option(metavar="X Y", help="The grip point, in the whole image's pixels, as --crop is."),
    ] = None,
    view_step: o.ViewStep = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Teach a model from labelled images."""
    from fastrec.cli import teaching
    from fastrec.cli.sources import examples

    lessons = examples(sources, label, view_step)
    lessons = [each._replace(mask=each.mask or (str(mask) if mask else None)) for each in lessons]
    check_spares(output, [*sources, *(name for e in lessons for name in (e.file, e.mask) if name)])
    teaching.check_examples(lessons, origin)
    recipe = teaching.Recipe(kind, paper, colour=not no_colour)
    with working(scheduler), locked(output):
        if output.exists() and not (add or force):
            raise ValueError(f"{output} exists; use --add to extend it, or --force to replace it")
        estimator = recipe.loaded(output) if add else recipe.blank()
        teaching.teach(estimator, lessons, crop, origin)
        estimator.save(output)
    labels, taught = {each.label for each in lessons}, "Added images" if add else "Images"
    say(f"Wrote {output}. {taught}: {len(lessons)}; labels: {len(labels)}.")
    teaching.say_what_was_learnt(estimator, labels)


def options(
    model: o.Model,
    label: Annotated[str | None, Option(help="Set them for this label alone.")] = None,
    clear: Annotated[
        bool, Option("--clear", help="First unset the model's, or the label's.")
    ] = False,
    max_matches: o.MaxMatches = None,
    min_score: o.MinScore = None,
    angle_range: o.AngleRange = None,
    scale_range: o.ScaleRange = None,
    max_tilt: o.MaxTilt = None,
    polarity: o.Polarities = None,
    region: o.Region = None,
) -> None:
    """Save search options in a locator, so that they travel with it."""
    from fastrec.cli.answering import load_kind
    from fastrec.searches.settings import NAMES
    from fastrec.station.describing import options_in_words
    from fastrec.station.labels import taught_label

    limits = min_score, angle_range, scale_range, max_tilt, polarity
    changes = o.search_options(*limits, max_matches=max_matches, region=region)
    with working(), locked(model):
        locator = load_kind(model, o.Kind.locator)
        own = None if label is None else taught_label(locator, label)
        if changes or clear:
            locator.set_options(own, **dict.fromkeys(NAMES if clear else ()) | changes).save(model)
    saved = locator.options if own is None else locator.label_options.get(own, {})
    say(f"Options for {'all labels' if own is None else own}: {options_in_words(saved) or 'none'}.")


def calibrate(
    model: o.Model,
    grid: Annotated[Path | None, Option(help="A photograph of a grid of dots.")] = None,
    pitch: Annotated[float | None, Option(help="Millimetres from one dot to the next.")] = None,
    points: Annotated[
        Path | None, Option(help="A table with the columns x, y, world_x and world_y.")
    ] = None,
    mirrored: Annotated[
        bool | None,
        Option("--mirrored/--not-mirrored", help="Whether y runs up where x runs to the right."),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Remove the calibration.")] = False,
) -> None:
    """Have a locator answer in millimetres. With a grid, points place the robot's frame on it."""
    from fastrec.calibrating import Calibration
    from fastrec.cli.answering import load_kind
    from fastrec.cli.tables import read_points
    from fastrec.station.describing import in_words

    if (grid is None) != (pitch is None) or clear == bool(grid or points):
        raise BadParameter("give --grid with --pitch, or --points, or both; or else --clear")
    pairs, calibration = points and read_points(points), None
    if pairs and len(pairs[0]) == 2 and mirrored is None:
        raise ValueError(
            "two points do not show which way y runs; add a third, or say --mirrored (y up where "
            "x runs to the right, as for most robots) or --not-mirrored"
        )
    with working(), locked(model):
        locator = load_kind(model, o.Kind.locator)
        if grid and pitch is not None:
            calibration = Calibration.from_grid(grid, pitch, bool(mirrored))
            calibration = calibration.aligned(*pairs, mirrored) if pairs else calibration
        elif pairs:
            calibration = Calibration.from_points(*pairs, mirrored)
        locator.calibration = calibration
        locator.save(model)
    say(f"Calibration: {in_words(calibration) if calibration else 'none'}.")
    if calibration:
        say("The origin is at pixel ({:.1f}, {:.1f}).".format(*calibration.to_pixels((0, 0))))


def warmup() -> None:
    """Compile everything now, so that no later call has to."""
    from fastrec.cli.warmup import compile_everything

    with working():
        compile_everything()
    say("Ready.")
