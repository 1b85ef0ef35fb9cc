"""Who may call, and how much they may send."""

import secrets
from functools import lru_cache
from urllib.parse import urlsplit

from fastapi import HTTPException, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from topicstream.api.listening import is_loopback
from topicstream.api.problems import problem
from topicstream.settings import Access, HttpSettings

MAX_BODY_BYTES = 64 * 2**20
_TOO_LARGE = f"The request is larger than {MAX_BODY_BYTES >> 20} MiB. Send it in parts."
_OPEN_PATHS = {"/", "/healthz", "/readyz", "/docs", "/openapi.json"}
_OPEN_FOLDERS = ("/static/", "/docs/")
_QUESTIONS = {"/v1/tag", "/v1/similar", "/v1/subscriptions/preview"}  # posted, but they change nothing
_LOCALITY = (b"host", b"origin", b"sec-fetch-site", b"sec-fetch-dest")
_REMEDIES = {Access.WRITE: "--write-token or --token", Access.ADMIN: "--token"}


def needed_access(method: str, path: str) -> Access:
    """A route that changes something is the administrator's unless it is named here."""
    if path in _QUESTIONS:
        return Access.READ
    if path.startswith("/v1/subscriptions"):  # a webhook's address is often its password
        return Access.ADMIN
    if method in ("GET", "HEAD"):
        return Access.READ
    return Access.WRITE if path.startswith(("/v1/documents", "/v1/files")) else Access.ADMIN


class Guard:
    """FastAPI has a limit on bodies too, but answers it in plain text that does not state the limit."""

    def __init__(self, app: ASGIApp, settings: HttpSettings) -> None:
        self._app = app
        self._settings = settings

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

        return await (self._refusal(scope) or self._app)(scope, bounded, send)

    def _refusal(self, scope: Scope) -> Response | None:
        path, headers, settings = scope["path"], dict(scope["headers"]), self._settings
        if not (settings.tokens or _is_local(*map(headers.get, _LOCALITY))):
            return problem(403, "Without --token, only requests to localhost from no other site's page are answered.")
        if path not in _OPEN_PATHS and not path.startswith(_OPEN_FOLDERS):
            if not (access := self._access_of(headers.get(b"authorization", b""))):
                return problem(401, "Send a token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
            scope["access"] = Access.READ if settings.read_only else access
            if scope["access"] < (needed := needed_access(scope["method"], path)):
                needs = f"This needs the token that was given as {_REMEDIES[needed]}."
                return problem(403, "This service runs with --read-only." if settings.read_only else needs)
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return problem(413, _TOO_LARGE)
        return None

    def _access_of(self, authorization: bytes) -> Access | None:
        if not self._settings.tokens:
            return Access.ADMIN
        scheme, _, given = authorization.partition(b" ")
        for token, access in self._settings.tokens.items():
            if scheme.lower() == b"bearer" and secrets.compare_digest(given, token.encode()):
                return access
        return None


@lru_cache(64)
def _is_local(host: bytes | None, origin: bytes | None, site: bytes | None, destination: bytes | None) -> bool:
    """A browser lets any page post to localhost, and lets it read too if its own name is pointed there."""
    # An image or a script tag sends no Origin. A link from another site may still be followed.
    if site in (b"cross-site", b"same-site") and destination != b"document":
        return False
    own = b"//" + (b"localhost" if host is None else host)
    try:
        asked, asking = (urlsplit(address.decode("latin-1")) for address in (own, own if origin is None else origin))
        return is_loopback(asked.hostname or "") and asking.netloc == asked.netloc
    except ValueError:
        return False
