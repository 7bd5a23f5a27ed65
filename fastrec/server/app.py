"""Putting the server together, and running it."""

import mimetypes
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

import fastrec
from fastrec.errors import LessonError, TooLarge
from fastrec.server import editing, service, trying
from fastrec.server.guard import Address, Guard
from fastrec.server.messages import reply
from fastrec.server.workbench import Conflict, Workbench

_STATUSES = {
    ClientDisconnect: 400,  # nobody hears it, but it is no fault to log
    Conflict: 409,
    TooLarge: 413,
    ValueError: 422,
    TypeError: 422,
    OSError: 500,
}


def app_for(model: Path, address: Address, photographs: Sequence[str] = ()) -> FastAPI:
    """The application for one model file, whose page offers these image files."""
    app = FastAPI(title="fastrec", version=fastrec.__version__, docs_url=None, redoc_url=None)
    app.state.workbench, app.state.photographs = Workbench(model), photographs
    for router in service.router, editing.router, trying.router:
        app.include_router(router)
    for kind in RequestValidationError, *_STATUSES:
        app.add_exception_handler(kind, _refusal)
    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    app.add_middleware(Guard, address=address)
    return app


def run(
    model: Path, address: Address, photographs: Sequence[str], say: Callable[[str], None]
) -> None:
    """Serve until interrupted."""
    address.check()
    try:
        family, kind, protocol, _, place = socket.getaddrinfo(
            address.host, address.port, type=socket.SOCK_STREAM
        )[0]
        # With its protocol named, asyncio sends small replies without delay.
        listener = socket.socket(
            family, kind, protocol, socket.create_server(place, family=family).detach()
        )
    except OSError as error:
        raise OSError(f"cannot listen on {address.host}, port {address.port}: {error}") from None
    with listener:
        config = uvicorn.Config(app_for(model, address, photographs), log_level="warning")
        host = f"[{address.host}]" if ":" in address.host else address.host
        say(f"Serving {model} at http://{host}:{listener.getsockname()[1]}/ ; Ctrl-C stops it.")
        uvicorn.Server(config).run([listener])


async def _refusal(_: Request, error: Any) -> Response:
    """`{"detail": why}`, which never echoes an upload."""
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors()[:5])
        return reply({"detail": "; ".join(faults)}, 422)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    why = f"cannot learn from this: {error.reason}" if isinstance(error, LessonError) else error
    return reply({"detail": str(why)}, status)
