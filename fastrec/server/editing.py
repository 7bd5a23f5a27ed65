"""The page's routes that change the model. Each replies with its new state."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Request, Response
from PIL import Image, ImageDraw
from pydantic import Base64Bytes, Field

import fastrec
from fastrec import overlays
from fastrec.searches.settings import NAMES
from fastrec.server.messages import Options, Strict, decoded, reply
from fastrec.server.workbench import Conflict, Workbench
from fastrec.station import describing
from fastrec.station.labels import composed, labels_of, taught_label
from fastrec.station.rows import kind_of
from fastrec.station.teaching import Pick, teach

router = APIRouter(prefix="/page", include_in_schema=False)
_MANY_POINTS = 12  # more than anyone clicks, so clicked ones may just move the axes
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]


class Stroke(Strict):
    """A sweep of the brush."""

    points: list[Point] = Field(min_length=1, max_length=20_000)
    radius: float = Field(gt=0, le=2000)
    erases: bool = False


class Example(Strict):
    """An object in a photograph. `kind` counts only for a model's first."""

    image: Base64Bytes
    label: str = Field(max_length=200)
    kind: Literal["locator", "recognizer"] = "locator"
    box: tuple[int, int, int, int] | None = None
    strokes: list[Stroke] = Field([], max_length=2000)
    grip: Point | None = None


class Settings(Strict):
    """All search options: the model's, and those of single labels."""

    common: Options
    labels: dict[str, Options] = Field({})

    def applied_to(self, locator: Any) -> Any:
        """The locator, with these options and no others."""
        locator.label_options = {}
        locator.set_options(**dict.fromkeys(NAMES) | self.common.model_dump())
        for name, own in self.labels.items():
            locator.set_options(taught_label(locator, name), **own.model_dump())
        return locator


class Grid(Strict):
    """A photograph of dots."""

    image: Base64Bytes
    pitch: float
    mirrored: bool


class Points(Strict):
    """Pairs of points in an image of some shape. They may only `align` the calibration."""

    pixels: list[Point]
    millimetres: list[Point]
    shape: tuple[int, int]
    mirrored: bool | None
    align: bool = False


def state_of(workbench: Workbench) -> dict[str, Any]:
    """What the page shows of the model."""
    estimator = workbench.current()
    facts = describing.facts_of(estimator) if labels_of(estimator) else {"labels": []}
    for number, each in enumerate(facts["labels"]):
        each["words"], each["warnings"] = (
            describing.label_in_words(each),
            describing.warnings_for(each),
        )
        each["label"], each["colour"] = composed(each["label"]), overlays.colour_of(number)
    history = {"revision": workbench.revision, "can_undo": workbench.can_undo}
    calibration = getattr(estimator, "calibration", None)
    facts["is_from_grid"] = bool(calibration and calibration.n_points >= _MANY_POINTS)
    return facts | history | {"file": workbench.path.name}


async def _changed(
    request: Request, edit: Callable[[Any], Any], kind: str | None = None
) -> Response:
    workbench = request.app.state.workbench

    def work() -> Response:
        if kind:
            workbench.taught(kind)
        workbench.change(edit)
        return reply(state_of(workbench))

    return await workbench.editing(work)


@router.get("/state")
async def state(request: Request) -> Response:
    """The model as it is."""
    workbench = request.app.state.workbench
    return reply(await workbench.editing(lambda: state_of(workbench)))


@router.post("/examples")
async def add(request: Request, example: Example) -> Response:
    """Teach one more image."""
    if not (name := composed(example.label.strip())):
        raise ValueError("the object needs a name")

    def edit(estimator: Any) -> Any:
        if not labels_of(estimator) and kind_of(estimator) != example.kind:
            estimator = getattr(fastrec, example.kind.title())()
        image, pose = decoded(example.image), example.grip and (*example.grip, 0)
        mask = _painted(example.strokes, np.shape(image.pixels)) if example.strokes else None  # type: ignore[arg-type]
        teach(estimator, [Pick(image, name, example.box, mask, pose, is_grip=bool(pose))])
        return estimator

    return await _changed(request, edit)


def _painted(strokes: list[Stroke], shape: tuple[int, ...]) -> np.ndarray:
    """If no stroke paints, they erase from a full mask."""
    mask = Image.new("L", (shape[1], shape[0]), all(each.erases for each in strokes))
    pen = ImageDraw.Draw(mask)
    for stroke in strokes:
        pen.line(stroke.points, int(not stroke.erases), round(2 * stroke.radius))
        for point in stroke.points:
            pen.circle(point, stroke.radius, int(not stroke.erases))
    return np.asarray(mask)


@router.delete("/examples/{number}")
async def remove(request: Request, number: int, revision: str) -> Response:
    """Forget one image, by its number in the state of this revision."""

    def edit(estimator: Any) -> Any:
        if revision != request.app.state.workbench.revision:
            raise Conflict("the model has changed since this page showed it; look again")
        if kind_of(estimator) == "locator":
            return estimator.remove(images=[number])
        is_last = number == 0 and len(estimator.labels_) == 1
        return fastrec.Locator() if is_last else estimator.remove(views=[number])

    return await _changed(request, edit)


@router.put("/options")
async def save_options(request: Request, settings: Settings) -> Response:
    """Keep the search options in the model."""
    return await _changed(request, settings.applied_to, "locator")


@router.put("/calibration")
async def calibrate(request: Request, source: Grid | Points) -> Response:
    """From a grid, or from points."""

    def edit(locator: Any) -> Any:
        if isinstance(source, Grid):
            found = fastrec.Calibration.from_grid(
                decoded(source.image), source.pitch, source.mirrored
            )
        elif source.align and locator.calibration:
            locator.calibration.check_shape(source.shape)
            found = locator.calibration.aligned(source.pixels, source.millimetres, source.mirrored)
        else:
            pairs = source.pixels, source.millimetres
            found = fastrec.Calibration.from_points(*pairs, source.mirrored, source.shape)
        locator.calibration = found
        return locator

    return await _changed(request, edit, "locator")


@router.delete("/calibration")
async def forget_calibration(request: Request) -> Response:
    """Answer in pixels alone."""

    def edit(locator: Any) -> Any:
        locator.calibration = None
        return locator

    return await _changed(request, edit, "locator")


@router.post("/undo")
async def undo(request: Request) -> Response:
    """Take back the last change."""
    await request.app.state.workbench.editing(request.app.state.workbench.undo)
    return await state(request)
