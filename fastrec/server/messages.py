"""What requests hold, and how replies are sent."""

import io
import json
from typing import Annotated, Any, Literal

from fastapi import HTTPException, Request, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from fastrec.errors import BadImage
from fastrec.imaging.decoding import decode_stream
from fastrec.imaging.reading import Decoded

MAX_PIXELS = 64_000_000
_FILE = {"schema": {"type": "string", "format": "binary"}}
IMAGE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}


def _split(values: Any) -> Any:
    """A query may repeat a name, or list its numbers with commas."""
    if isinstance(values, list) and all(isinstance(each, str) for each in values):
        return ",".join(values).split(",")
    return values


Numbers = Annotated[list[float] | None, BeforeValidator(_split)]


class Strict(BaseModel):
    """A misspelt name is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Options(Strict):
    """Those of `Locator.locate`. One that is left out has its value in the model."""

    max_matches: int | None = None
    min_score: float | None = None
    angle_range: Numbers = Field(None, description="first,last in degrees")
    scale_range: Numbers = Field(None, description="smallest,largest")
    region: Numbers = Field(None, description="x,y,width,height")
    polarity: Literal["any", "same"] | None = None
    max_tilt: float | None = None


async def upload_in(request: Request) -> bytes:
    """The file that is a request's body."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the image file itself as the body, not a form")
    return b"".join([piece async for piece in request.stream()])  # `body` would keep a copy


def decoded(upload: bytes, colour: bool = True) -> Decoded:
    """An uploaded image file."""
    if not upload:
        raise BadImage("the body is empty; send an image file")
    try:
        return Decoded(decode_stream(io.BufferedReader(io.BytesIO(upload)), colour, MAX_PIXELS))
    except BadImage as error:
        raise type(error)(f"cannot read the image: {error}") from None


def reply(content: Any, status: int = 200) -> Response:
    """JSON, without FastAPI's slow conversion."""
    return Response(json.dumps(content), status, media_type="application/json")
