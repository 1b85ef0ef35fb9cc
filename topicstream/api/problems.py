"""Errors as application/problem+json (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from topicstream.errors import InputError, LogFullError, NotFoundError, TopicstreamError, UnavailableError

MEDIA_TYPE = "application/problem+json"

_STATUSES = {InputError: 400, NotFoundError: 404, LogFullError: 429, UnavailableError: 503}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail.encode(errors="replace").decode()  # it may quote half a surrogate pair
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Response(orjson.dumps(body), status, headers, MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(TopicstreamError)
    async def ours(_: Request, error: TopicstreamError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        return problem(status, str(error), {"Retry-After": "1"} if isinstance(error, UnavailableError) else None)

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        return problem(422, "; ".join(faults))

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, __: ClientDisconnect) -> Response:
        return problem(400, "The connection ended before the body did, so nothing was accepted.")

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return problem(500, "The service failed; its log has the cause.")


async def refuse_needless_query(request: Request) -> None:
    """A route that takes a query refuses unknown parameters itself. `DELETE …?dry_run=1` must not delete."""
    if request.query_params and not request.scope["route"].dependant.query_params:
        raise HTTPException(422, f"This route takes no query parameters, such as {next(iter(request.query_params))!r}.")
