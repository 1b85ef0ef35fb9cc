"""The route that tags texts without keeping them."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.store.spam import spam_score

_INLINE_BYTES = 16 * 2**10  # tagged in less time than a hand-over to a thread takes
_BODY = {"required": True, "content": {"application/json": {"schema": shapes.TagRequest.model_json_schema()}}}


def routes(context: Context) -> APIRouter:
    router = APIRouter(tags=["tagging"])

    @router.post("/v1/tag", response_model=shapes.TagReply, openapi_extra={"requestBody": _BODY})
    async def tag(request: Request) -> Response:
        """Read-only: the same text and model version always give the same answer."""
        return await run_in_threadpool(answer, await request.body())

    def answer(body: bytes) -> Response:
        try:
            asked = shapes.TagRequest.model_validate_json(body)
        except ValidationError as error:
            faults = [fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]
            raise RequestValidationError(faults) from None
        return next(_answers(context, [asked.texts], explain=asked.explain))

    return router


class Shortcut:
    """Answers small, plain requests ahead of FastAPI, whose layers would take longer than the tagging.

    Those that arrive together are tagged as one batch, which costs little more than one text.
    """

    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app, self._context = app, context
        self._waiting: dict[asyncio.Future[Response], list[str]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] != "/v1/tag" or scope["method"] != "POST" or scope["query_string"]:
            return await self._app(scope, receive, send)
        unread = [first := await receive()]
        if texts := _plain_texts(first):
            loop = asyncio.get_running_loop()
            if not self._waiting:
                loop.call_soon(self._answer_all)
            response: asyncio.Future[Response] = loop.create_future()
            self._waiting[response] = texts
            with suppress(Exception):  # FastAPI meets the fault again, and reports it
                return await (await response)(scope, receive, send)

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, again, send)

    def _answer_all(self) -> None:
        waiting, self._waiting = self._waiting, {}
        try:
            for response, answer in zip(waiting, _answers(self._context, waiting.values()), strict=True):
                if not response.done():
                    response.set_result(answer)
        except Exception as error:
            for response in waiting:
                if not response.done():
                    response.set_exception(error)


def _plain_texts(message: Message) -> list[str] | None:
    if not message.get("more_body") and len(body := message.get("body", b"")) < _INLINE_BYTES:
        with suppress(ValidationError):
            asked = shapes.TagRequest.model_validate_json(body)
            return None if asked.explain else asked.texts
    return None


def _answers(context: Context, requests: Collection[list[str]], *, explain: bool = False) -> Iterator[Response]:
    published = context.last_model()
    results = published.model.tag(list(chain.from_iterable(requests)), explain=explain)
    spam = context.stream.spam.topics(published.model)
    for result in results:
        result["spam"] = spam_score(result["topics"], spam) if spam else 0.0
    remaining = iter(results)
    for texts in requests:
        yield reply({"model_version": published.version, "results": list(islice(remaining, len(texts)))})
