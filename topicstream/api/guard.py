"""Who may call, and how much they may send."""

import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from topicstream.api.problems import problem

MAX_BODY_BYTES = 64 * 2**20
_TOO_LARGE = f"The request is larger than {MAX_BODY_BYTES >> 20} MiB. Send it in parts."
_OPEN_PATHS = {"/", "/healthz", "/readyz", "/docs", "/openapi.json"}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """FastAPI has a limit on bodies too, but answers it in plain text that does not state the limit."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await (self._refusal(scope["path"], Headers(scope=scope)) or self._app)(scope, bounded, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            right = scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), self._token.encode())
            if not right and path not in _OPEN_PATHS and not path.startswith("/static/"):
                return problem(401, "Send the token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
        elif not _is_local(headers):
            return problem(403, "Without --token, only requests to localhost from no other site's page are answered.")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return problem(413, _TOO_LARGE)
        return None


def _is_local(headers: Headers) -> bool:
    """A browser lets any page post to localhost, and lets it read too if its own name is pointed there."""
    host = headers.get("host", "localhost")
    try:
        return (
            is_loopback(urlsplit(f"//{host}").hostname or "")
            and urlsplit(headers.get("origin", f"//{host}")).netloc == host
        )
    except ValueError:
        return False
