"""The commands that show a model, or what it makes of an image."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrec
from fastrec.cli import options as o
from fastrec.cli.pictures import check_is_replaceable, check_spares, save_picture
from fastrec.cli.terminal import printable, say, working


def info(
    model: Annotated[Path | None, Argument(help="A model; without one, the installation.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say what a model holds: its labels, options and calibration."""
    from fastrec.station import describing

    with working():
        facts = describing.facts_of(fastrec.load(model)) if model else describing.installation()
    for line in [json.dumps(facts)] if as_json else describing.in_lines(facts):
        print(printable(line))


def show(
    model: o.Model,
    output: o.Picture,
    image: Annotated[
        Path | None, Option(help="Draw this image's matches and near misses, or its nearest views.")
    ] = None,
    likelihood: Annotated[
        bool, Option("--likelihood", help="Draw the fit over pose round its best match instead.")
    ] = False,
    min_score: o.MinScore = None,
    angle_range: o.AngleRange = None,
    scale_range: o.ScaleRange = None,
    max_tilt: o.MaxTilt = None,
    polarity: o.Polarities = None,
    region: o.Region = None,
    force: o.Force = False,
) -> None:
    """Draw what a model has learnt, or why it finds and misses what it does."""
    check_spares(output, [model, image or model])
    if not force:
        check_is_replaceable(output)
    options = o.search_options(
        min_score, angle_range, scale_range, max_tilt, polarity, region=region
    )
    with working():
        estimator = fastrec.load(model)
        if image and isinstance(estimator, fastrec.Locator):
            figure = _explained(estimator, image, options, likelihood)
        elif options or likelihood:
            raise ValueError("search options and --likelihood need a locator and an --image")
        elif image and not isinstance(estimator, fastrec.Locator):
            figure = fastrec.drawing.draw_nearest(estimator, image)
        else:
            figure = fastrec.drawing.draw_model(estimator)
    save_picture(figure, output)
    say(f"Wrote {output}.")


def _explained(locator: Any, image: Path, options: dict[str, Any], likelihood: bool) -> Any:
    matches, misses = locator.locate(image, **options), locator.near_misses(image, **options)
    print(f"Matches: {len(matches)}. Near misses: {len(misses)}.")
    for number, (match, reason) in enumerate(misses, 1):
        print(printable(f"{number}. {match.label} at ({match.x:.0f}, {match.y:.0f}): {reason}."))
    if not likelihood:
        return fastrec.drawing.draw_matches(image, matches, locator=locator, misses=misses)
    if not (matches or misses):
        raise ValueError(f"nothing like a taught object was found in {image}")
    return fastrec.drawing.draw_likelihood(
        locator, image, matches[0] if matches else misses[0].match
    )


def demo(output: o.Picture = Path("fastrec-demo.png"), force: o.Force = False) -> None:
    """Teach, find and recognise some sample objects."""
    from fastrec.cli.demo import run

    if not force:
        check_is_replaceable(output)
    with working():
        save_picture(run(), output)
    say(f"Wrote {output}.")
