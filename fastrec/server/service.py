"""The routes for programs."""

import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, create_model

from fastrec.server.messages import IMAGE_BODY, Options, decoded, reply, upload_in
from fastrec.station import rows
from fastrec.station.describing import facts_of
from fastrec.station.verdicts import Expectation, failures

router = APIRouter()
_TYPES = {"file": None, "label": Any, "known": bool, "symmetry": int, "viewpoint": float | None}


def _schema(name: str, columns: list[str], **others: Any) -> Any:
    """For the OpenAPI description; replies are not checked against it, which would be slow."""
    fields: Any = {each: (_TYPES.get(each, float), ...) for each in columns} | others
    return create_model(name, **fields)


_WORLD = dict.fromkeys(rows.WORLD_COLUMNS, (float | None, None))
_MATCH_LIST = list.__class_getitem__(_schema("Match", ["file", *rows.MATCH_COLUMNS], **_WORLD))
_MATCHES = _schema(
    "Matches", [], matches=(_MATCH_LIST, ...), verdict=(Literal["pass", "fail"], None)
)
_IDENTITY = _schema("Identity", ["file", *rows.IDENTITY_COLUMNS])
_REFUSAL: Any = {"4XX": {"model": _schema("Refusal", [], detail=(str, ...))}}


class Search(Options):
    """Options, and what the image should hold."""

    expect: list[str] = Field([], description="LABEL=N, LABEL=N-M or LABEL=N+; adds a verdict")


@router.post("/locate", openapi_extra=IMAGE_BODY, response_model=_MATCHES, responses=_REFUSAL)
async def locate(request: Request, search: Annotated[Search, Query()]) -> Response:
    """Find taught objects in the image file that is the body, best first."""
    workbench, upload = request.app.state.workbench, await upload_in(request)

    def work() -> Response:
        locator = workbench.taught("locator")
        # In a query, the plus of LABEL=N+ arrives as a space.
        expectations = [
            Expectation.parsed(re.sub(" $", "+", each), locator) for each in search.expect
        ]
        image, columns = decoded(upload, locator.model_.sees_colour), rows.columns_for(locator)
        matches = locator.locate(image, **search.model_dump(exclude={"expect"}))
        content: rows.Row = {"matches": [rows.row_of(each, ["file", *columns]) for each in matches]}
        if expectations:
            content["verdict"] = "fail" if failures(expectations, matches) else "pass"
        return reply(content)

    return await workbench.asking(work)


@router.post("/recognize", openapi_extra=IMAGE_BODY, response_model=_IDENTITY, responses=_REFUSAL)
async def recognize(request: Request) -> Response:
    """Say which taught object the image file that is the body shows."""
    if request.query_params:
        raise ValueError("a recognizer takes no options")
    workbench, upload = request.app.state.workbench, await upload_in(request)

    def work() -> Response:
        recognizer = workbench.taught("recognizer")
        identity = recognizer.identify(decoded(upload, recognizer.model_.sees_colour))
        return reply(rows.row_of(identity, ["file", *rows.IDENTITY_COLUMNS]))

    return await workbench.asking(work)


@router.get("/info", responses=_REFUSAL)
async def info(request: Request) -> Response:
    """What the model holds, as `fastrec info --json` prints it."""
    workbench = request.app.state.workbench
    return reply(await workbench.asking(lambda: facts_of(workbench.taught())))
