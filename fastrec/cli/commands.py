"""The commands and their options."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import fastrec
from fastrec.cli.answering import Batch, load_kind
from fastrec.cli.output import IDENTITY_COLUMNS, MATCH_COLUMNS, Format, printer, row_of
from fastrec.cli.pictures import check_is_replaceable, check_spares, overlay_paths, save_picture
from fastrec.cli.terminal import say, working
from fastrec.files import locked

app = typer.Typer(
    help="Find and recognise objects from a few photographs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help would double the time to answer
    pretty_exceptions_enable=False,
)


class Kind(StrEnum):
    """The two estimators."""

    locator = "locator"
    recognizer = "recognizer"


class Polarity(StrEnum):
    """What a match may do with light and dark."""

    any = "any"
    same = "same"


Model = Annotated[Path, Argument(help="A file that 'fastrec train' wrote.")]
Images = Annotated[list[Path], Argument(help="Image files, or folders of them.")]
Sources = Annotated[
    list[Path],
    Argument(help="Images, folders with a subfolder for each label, or CSV tables."),
]
Label = Annotated[str | None, Option(help="The label of every image.")]
ViewStep = Annotated[float | None, Option(help="Degrees for each unit of V in objN__V names.")]
Form = Annotated[Format, Option("--format", "-f", help="How to print the results.")]
Overlays = Annotated[Path | None, Option(help="A folder for a picture of each result.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
MinScore = Annotated[float | None, Option(help="From 0 to 1; the default suits the method.")]
AngleRange = Annotated[
    tuple[float, float] | None, Option(metavar="FIRST LAST", help="Degrees, counter-clockwise.")
]
ScaleRange = Annotated[
    tuple[float, float] | None, Option(metavar="LOW HIGH", help="Sizes relative to the taught one.")
]
Polarities = Annotated[
    Polarity | None, Option(help="any: negatives too. same: a ground as light or dark as taught.")
]
Force = Annotated[bool, Option("--force", help="Replace the output file, whatever it is.")]
MaxTilt = Annotated[float | None, Option(help="Degrees that a flat object may be turned away.")]
Box = tuple[int, int, int, int] | None


def _search_options(
    min_score: MinScore, angles: AngleRange, scales: ScaleRange, tilt: MaxTilt, polarity: Polarities
) -> dict[str, Any]:
    limits = {"min_score": min_score, "angle_range": angles, "scale_range": scales}
    return limits | {"max_tilt": tilt, "polarity": polarity and polarity.value}


@app.command()
def train(
    sources: Sources,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    kind: Annotated[Kind | None, Option(help="The estimator; a locator unless told.")] = None,
    paper: Annotated[bool, Option("--paper", help="Use the published method.")] = False,
    add: Annotated[bool, Option("--add", help="Add to the model in the output file.")] = False,
    force: Force = False,
    no_colour: Annotated[bool, Option("--no-colour", help="Know an object in any colour.")] = False,
    label: Label = None,
    crop: Annotated[Box, Option(metavar="X Y WIDTH HEIGHT", help="Teach this part only.")] = None,
    mask: Annotated[Path | None, Option(help="An image that is white on the object.")] = None,
    view_step: ViewStep = None,
    scheduler: Scheduler = None,
) -> None:
    """Teach a model from labelled images."""
    from fastrec.cli import teaching
    from fastrec.cli.sources import examples

    lessons = examples(sources, label, view_step)
    lessons = [each._replace(mask=each.mask or (str(mask) if mask else None)) for each in lessons]
    check_spares(output, [*sources, *(name for e in lessons for name in (e.file, e.mask) if name)])
    teaching.check_examples(lessons)
    recipe = teaching.Recipe(kind, paper, colour=not no_colour)
    with working(scheduler), locked(output):
        if output.exists() and not (add or force):
            raise ValueError(f"{output} exists; use --add to extend it, or --force to replace it")
        estimator = recipe.loaded(output) if add else recipe.blank()
        teaching.teach(estimator, lessons, crop)
        estimator.save(output)
    n_labels, taught = len({each.label for each in lessons}), "Added images" if add else "Images"
    say(f"Wrote {output}. {taught}: {len(lessons)}; labels: {n_labels}.")


@app.command()
def locate(
    model: Model,
    images: Images,
    max_matches: Annotated[int | None, Option("--max-matches", "-n", help="In each image.")] = None,
    min_score: MinScore = None,
    angle_range: AngleRange = None,
    scale_range: ScaleRange = None,
    max_tilt: MaxTilt = None,
    polarity: Polarities = None,
    region: Annotated[
        Box, Option(metavar="X Y WIDTH HEIGHT", help="Where centres may lie.")
    ] = None,
    form: Form = Format.table,
    overlays: Overlays = None,
    scheduler: Scheduler = None,
) -> None:
    """Find taught objects in images."""
    from fastrec.cli.sources import image_files

    options = _search_options(min_score, angle_range, scale_range, max_tilt, polarity)
    with working(scheduler):
        locator, files = load_kind(model, Kind.locator), image_files(images)
        batch = Batch(locator.locate_many, files, max_matches=max_matches, region=region, **options)
        pictures = overlays and overlay_paths(overlays, files, model)
        print_row = printer(form, MATCH_COLUMNS, files, [view.label for view in locator.views_])
        for file, matches in batch:
            for match in matches or [None]:
                print_row(row_of(file, match, MATCH_COLUMNS))
            if pictures:
                save_picture(fastrec.drawing.draw_matches(file, matches), pictures[file])
    raise typer.Exit(batch.n_bad > 0)


@app.command()
def recognize(
    model: Model,
    images: Images,
    form: Form = Format.table,
    overlays: Overlays = None,
    scheduler: Scheduler = None,
) -> None:
    """Say which taught object each image shows."""
    from fastrec.cli.sources import image_files

    with working(scheduler):
        recognizer, files = load_kind(model, Kind.recognizer), image_files(images)
        batch = Batch(recognizer.identify_many, files)
        pictures = overlays and overlay_paths(overlays, files, model)
        print_row = printer(form, IDENTITY_COLUMNS, files, recognizer.labels_)
        for file, identity in batch:
            print_row(row_of(file, identity, IDENTITY_COLUMNS))
            if pictures:
                save_picture(fastrec.drawing.draw_nearest(recognizer, file), pictures[file])
    raise typer.Exit(batch.n_bad > 0)


@app.command()
def evaluate(
    model: Model,
    sources: Sources,
    label: Label = None,
    view_step: ViewStep = None,
    min_score: MinScore = None,
    angle_range: AngleRange = None,
    scale_range: ScaleRange = None,
    max_tilt: MaxTilt = None,
    polarity: Polarities = None,
    worst: Annotated[int, Option(min=0, help="How many of the worst cases to list.")] = 10,
    scheduler: Scheduler = None,
) -> None:
    """Measure a model on labelled images."""
    from fastrec.cli import evaluation
    from fastrec.cli.sources import examples

    truth: dict[str, list[Any]] = {}
    for example in examples(sources, label, view_step):
        truth.setdefault(example.file, []).append(example)
    options = _search_options(min_score, angle_range, scale_range, max_tilt, polarity)
    with working(scheduler):
        n_bad = evaluation.evaluate(fastrec.load(model), truth, options, worst)
    raise typer.Exit(n_bad > 0)


@app.command()
def show(
    model: Model,
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")],
    image: Annotated[
        Path | None, Option(help="Draw this image's likelihood over pose, or its nearest views.")
    ] = None,
    force: Force = False,
) -> None:
    """Draw what a model has learnt."""
    check_spares(output, [model, image or model])
    if not force:
        check_is_replaceable(output)
    with working():
        estimator = fastrec.load(model)
        if image is None:
            figure = fastrec.drawing.draw_model(estimator)
        elif not isinstance(estimator, fastrec.Locator):
            figure = fastrec.drawing.draw_nearest(estimator, image)
        elif matches := estimator.locate(image, max_matches=1):
            figure = fastrec.drawing.draw_likelihood(estimator, image, matches[0])
        else:
            raise ValueError(f"no taught object was found in {image}")
    save_picture(figure, output)
    say(f"Wrote {output}.")


@app.command()
def warmup() -> None:
    """Compile everything now, so that no later call has to."""
    from fastrec.cli.warmup import compile_everything

    with working():
        compile_everything()
    say("Ready.")


@app.command()
def demo(
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")] = Path(
        "fastrec-demo.png"
    ),
    force: Force = False,
) -> None:
    """Teach, find and recognise some sample objects."""
    from fastrec.cli.demo import run

    if not force:
        check_is_replaceable(output)
    with working():
        save_picture(run(), output)
    say(f"Wrote {output}.")
