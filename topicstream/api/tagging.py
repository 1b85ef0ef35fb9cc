"""The route that tags texts without keeping them."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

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
        body = await request.body()
        return answer(body) if len(body) < _INLINE_BYTES else await run_in_threadpool(answer, body)

    def answer(body: bytes) -> Response:
        try:
            asked = shapes.TagRequest.model_validate_json(body)
        except ValidationError as error:
            raise RequestValidationError(
                [fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]
            ) from None
        published = context.last_model()
        results, spam = (
            published.model.tag(asked.texts, explain=asked.explain),
            context.stream.spam.topics(published.model),
        )
        for result in results:
            result["spam"] = spam_score(result["topics"], spam) if spam else 0.0
        return reply({"model_version": published.version, "results": results})

    return router
