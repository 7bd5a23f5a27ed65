"""The commands that ask a model about images."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import fastrec
from fastrec.cli import options as o
from fastrec.cli.output import Format
from fastrec.cli.terminal import working


def locate(
    model: o.Model,
    images: o.Images = None,
    camera: o.Camera = None,
    max_matches: o.MaxMatches = None,
    min_score: o.MinScore = None,
    angle_range: o.AngleRange = None,
    scale_range: o.ScaleRange = None,
    max_tilt: o.MaxTilt = None,
    polarity: o.Polarities = None,
    region: o.Region = None,
    expect: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL=N", help="Fail a frame without N of them; also N-M or N+. Repeatable."
        ),
    ] = None,
    form: o.Form = Format.table,
    overlays: o.Overlays = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find taught objects in images."""
    from fastrec.cli.answering import Run, load_kind
    from fastrec.cli.feeds import feed_of

    limits = min_score, angle_range, scale_range, max_tilt, polarity
    options = o.search_options(*limits, max_matches=max_matches, region=region)
    with working(scheduler):
        locator = load_kind(model, o.Kind.locator)
        run = Run(locator, feed_of(images, camera), options, expect or [])
        raise Exit(run.report(form, overlays, model))


def recognize(
    model: o.Model,
    images: o.Images = None,
    camera: o.Camera = None,
    form: o.Form = Format.table,
    overlays: o.Overlays = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Say which taught object each image shows."""
    from fastrec.cli.answering import Run, load_kind
    from fastrec.cli.feeds import feed_of

    with working(scheduler):
        run = Run(load_kind(model, o.Kind.recognizer), feed_of(images, camera), {}, [])
        raise Exit(run.report(form, overlays, model))


def evaluate(
    model: o.Model,
    sources: o.Sources,
    label: o.Label = None,
    view_step: o.ViewStep = None,
    min_score: o.MinScore = None,
    angle_range: o.AngleRange = None,
    scale_range: o.ScaleRange = None,
    max_tilt: o.MaxTilt = None,
    polarity: o.Polarities = None,
    worst: Annotated[int, Option(min=0, help="How many of the worst cases to list.")] = 10,
    scheduler: o.Scheduler = None,
) -> None:
    """Measure a model on labelled images."""
    from fastrec.cli import evaluation
    from fastrec.cli.sources import examples

    truth: dict[str, list[Any]] = {}
    for example in examples(sources, label, view_step):
        truth.setdefault(example.file, []).append(example)
    options = o.search_options(min_score, angle_range, scale_range, max_tilt, polarity)
    with working(scheduler):
        n_bad = evaluation.evaluate(fastrec.load(model), truth, options, worst)
    raise Exit(n_bad > 0)


def serve(
    model: Annotated[Path, Argument(help="A model file; the page makes it if it does not exist.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, Option(help="Any address but the machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="FASTREC_TOKEN", help="A secret that every request must carry.")
    ] = None,
    images: Annotated[
        list[Path] | None,
        Option(
            exists=True, file_okay=False, help="A folder of photographs for the page. Repeatable."
        ),
    ] = None,
) -> None:
    """Answer over HTTP, and teach with the mouse in a browser."""
    from fastrec.cli.sources import image_files
    from fastrec.cli.terminal import say

    try:
        from fastrec import server
    except ModuleNotFoundError as error:
        raise ValueError(f"serving needs {error.name}: install fastrec's 'serve' extra") from None
    photographs: list[str] = []
    for folder in images or ():
        try:
            photographs += image_files([folder])
        except ValueError as error:  # a line must start even if its frames have been cleared
            say(f"warning: {error}")
    with working():
        server.run(model, server.Address(host, port, token), photographs, say)
