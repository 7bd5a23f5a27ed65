"""The page's routes that change nothing: pictures, and answers with what is needed to draw them."""

import copy
import io
import math
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from PIL import Image

from fastrec import overlays
from fastrec.imaging.reading import read_pixels
from fastrec.server.editing import Settings
from fastrec.server.messages import decoded, reply, upload_in
from fastrec.station import rows
from fastrec.station.labels import composed

router = APIRouter(prefix="/page", include_in_schema=False)
Side = Annotated[int, Query(ge=16, le=250_000)]
_N_NEAREST, _N_MISSES = 4, 3
_N_LINES, _N_POINTS = 8, 40  # about as many lines of the plane cross a picture, each of such points


@router.get("/photographs")
async def photographs(request: Request) -> Response:
    """The names of those that the server was given."""
    return reply([Path(each).name for each in request.app.state.photographs])


@router.get("/photographs/{number}")
async def photograph(request: Request, number: int) -> Response:
    """One of them, by its place in that list, so that no request ever names a path."""
    files = request.app.state.photographs
    if not (0 <= number < len(files) and Path(files[number]).is_file()):
        raise HTTPException(404, "there is no such photograph")
    return FileResponse(files[number], media_type="application/octet-stream")


@router.get("/model")
async def download(request: Request) -> Response:
    """The model file."""
    workbench = request.app.state.workbench
    await workbench.asking(workbench.taught)
    return FileResponse(workbench.path, media_type="application/octet-stream")


@router.post("/preview")
async def preview(request: Request, side: Side) -> Response:
    """Any image file as a JPEG of at most `side` pixels. A header has its true size."""
    upload = await upload_in(request)

    def work() -> Response:
        pixels, file = read_pixels(decoded(upload))[0], io.BytesIO()
        picture = overlays.displayable(pixels, 1 / math.ceil(max(pixels.shape[:2]) / side))
        Image.fromarray(picture).save(file, "JPEG", quality=95, subsampling=0)
        size = {"x-size": f"{pixels.shape[1]},{pixels.shape[0]}"}
        return Response(file.getvalue(), headers=size, media_type="image/jpeg")

    return await request.app.state.workbench.asking(work)


@router.get("/examples/{number}")
async def example(
    request: Request, number: int, side: Annotated[int, Query(ge=16, le=1024)]
) -> Response:
    """A taught image with what was learnt from it."""
    workbench = request.app.state.workbench

    def work() -> Response:
        if not 0 <= number < len((estimator := workbench.taught()).model_.lessons):
            raise HTTPException(404, "there is no such example")
        picture = overlays.lesson_picture(estimator, number, side)
        return Response(overlays.png_of(picture), media_type="image/png")

    return await workbench.asking(work)


@router.post("/matches")
async def matches(request: Request, settings: str, misses: bool = False) -> Response:
    """The matches, or else the near misses, under `Settings` in JSON that are not saved."""
    workbench, upload = request.app.state.workbench, await upload_in(request)

    def work() -> Response:
        locator = Settings.model_validate_json(settings).applied_to(
            copy.copy(workbench.taught("locator"))
        )
        image, start = decoded(upload), time.perf_counter()
        found = (
            locator.near_misses(image, _N_MISSES)
            if misses
            else [(e, None) for e in locator.locate(image)]
        )
        milliseconds, columns = 1e3 * (time.perf_counter() - start), rows.columns_for(locator)
        edges = locator.edges(image, [match for match, _ in found])
        drawn = [
            rows.row_of(match, columns)
            | {"label": composed(match.label), "reason": reason, "corners": match.corners.tolist()}
            | {"edges": own.segments.round(1).tolist(), "agree": own.agree.tolist()}
            for (match, reason), own in zip(found, edges, strict=True)
        ]
        return reply({"matches": drawn, "milliseconds": milliseconds})

    return await workbench.asking(work)


@router.post("/identity")
async def identity(request: Request) -> Response:
    """What a recognizer says, and its nearest examples."""
    workbench, upload = request.app.state.workbench, await upload_in(request)

    def work() -> Response:
        recognizer, image, start = (
            workbench.taught("recognizer"),
            decoded(upload),
            time.perf_counter(),
        )
        found, nearest = recognizer._examined(image, _N_NEAREST)
        rest = {"milliseconds": 1e3 * (time.perf_counter() - start), "nearest": nearest}
        return reply(
            rows.row_of(found, rows.IDENTITY_COLUMNS) | {"label": composed(found.label)} | rest
        )

    return await workbench.asking(work)


@router.get("/plane")
async def plane(request: Request, width: Side, height: Side) -> Response:
    """Lines at round millimetres across a picture of this size, and the axes."""
    workbench = request.app.state.workbench
    calibration = (await workbench.asking(lambda: workbench.taught("locator"))).calibration
    if calibration is None:
        raise HTTPException(404, "the model has no calibration")
    calibration.check_shape((height, width))
    return reply(_ruled(calibration, width, height))


def _ruled(calibration: Any, width: int, height: int) -> dict[str, Any]:
    span = calibration.millimetres_per_pixel * max(width, height)
    decade = 10 ** math.floor(math.log10(span / _N_LINES))
    pitch = max(each * decade for each in (1, 2, 5) if each * decade <= span / _N_LINES)
    middle = np.round(np.nan_to_num(calibration.to_world((width / 2, height / 2))) / pitch)
    reach = math.ceil(0.8 * span / pitch)
    across, along = np.meshgrid(np.arange(-reach, reach + 1), np.linspace(-reach, reach, _N_POINTS))
    cells = np.concatenate([np.dstack([across.T, along.T]), np.dstack([along.T, across.T])])
    lines = calibration.to_pixels((cells + middle) * pitch)
    axes = calibration.to_pixels([(0, 0), (pitch, 0), (0, pitch)])
    seen = [each[np.isfinite(each).all(axis=1)].round(1).tolist() for each in lines]
    return {
        "pitch": pitch,
        "lines": seen,
        "axes": axes.tolist() if np.isfinite(axes).all() else None,
    }
