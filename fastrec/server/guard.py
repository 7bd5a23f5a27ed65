"""Who may ask, and how much they may send."""

import ipaddress
import re
import secrets
from typing import NamedTuple

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fastrec.server.messages import reply

MAX_BYTES = 100_000_000
_TOO_LARGE = f"the upload is beyond the limit of {MAX_BYTES // 10**6} MB"
_SHORTEST_TOKEN = 8
_PAGE_FILES = re.compile(r"/(\w+\.(html|css|js|svg))?")  # they hold nothing of the user's
_SAFETY = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class Address(NamedTuple):
    """Where to listen, and the secret that requests must carry, if any."""

    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = None

    def check(self) -> None:
        """Refuse to be open to other machines."""
        if self.token is None and not _is_loopback(self.host):
            raise ValueError(
                f"other machines could reach {self.host or 'every address'}; give a secret with "
                "--token or FASTREC_TOKEN"
            )
        if self.token is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", self.token):
            raise ValueError(f"a token needs {_SHORTEST_TOKEN} or more ASCII characters, no spaces")


class Guard:
    """Middleware that turns away other sites' pages, strangers and huge bodies."""

    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app, self._token = app, address.token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        n_bytes = 0

        async def counted() -> Message:
            nonlocal n_bytes
            n_bytes += len((message := await receive()).get("body", b""))
            if n_bytes > MAX_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY)
            await send(message)

        if refusal := self._refusal(scope, Headers(scope=scope)):
            return await reply({"detail": refusal[1]}, refusal[0])(scope, receive, marked)
        return await self._app(scope, counted, marked)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        is_page = scope["method"] == "GET" and _PAGE_FILES.fullmatch(scope["path"])
        # Another site can point its own name at this machine, but it cannot know the token.
        if self._token is None and not _is_loopback(re.sub(r"^\[|\]?(:\d+)?$", "", host)):
            return 403, "the Host header does not name this machine"
        if headers.get("origin", f"http://{host}").partition("://")[2] != host or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_page
        ):
            return 403, "requests from other sites' pages are refused"
        given = headers.get("authorization", "").encode()
        if (
            self._token
            and not is_page
            and not secrets.compare_digest(given, f"Bearer {self._token}".encode())
        ):
            return 401, "send the token in the header 'Authorization: Bearer TOKEN'"
        return (413, _TOO_LARGE) if int(headers.get("content-length", 0)) > MAX_BYTES else None


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
