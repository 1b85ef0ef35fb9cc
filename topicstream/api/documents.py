"""Routes for documents, threads and rejected records."""

import codecs
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from topicstream.api import shapes
from topicstream.api.context import Context, labelled, reply
from topicstream.document import MAX_ID_BYTES, Batch
from topicstream.errors import InputError
from topicstream.readers.records import from_objects, parse_records
from topicstream.settings import ReadSettings
from topicstream.store.lookups import find_document, find_later_passages, find_thread, rejected_page
from topicstream.store.parcel import pack, pack_deletions
from topicstream.store.schemas import KEPT_FIELDS

MAX_DOCUMENTS = 200_000
_TAG_FIELDS = ["topics", "mentions", "content_words", "known_words"]

_DOCUMENT = {"type": "object", "examples": [{"id": "1", "text": "The brakes squeal when they are cold."}]}
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"anyOf": [_DOCUMENT, {"type": "array", "items": _DOCUMENT}]}},
        "application/x-ndjson": {"schema": {"type": "string"}},
    },
}


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["documents"]), context.stream

    @router.post("/v1/documents", status_code=202, response_model=shapes.Receipt, openapi_extra={"requestBody": _BODY})
    async def post_documents(request: Request) -> Response:
        """Takes one document, an array or NDJSON. Answers once the log has them safely."""
        return await run_in_threadpool(accept, await request.body(), request.headers.get("content-type", ""))

    def accept(body: bytes, content_type: str) -> Response:
        now = datetime.now(UTC)
        batch = _parse(body, content_type, f"HTTP request of {now:%Y-%m-%dT%H:%M:%S}Z", context.reading)
        if len(batch):
            stream.log.append(pack(batch, arrived=now), patience=2)
        refusals = batch.rejected.select(["line", "reason"]).rename_columns(["index", "reason"]).to_pylist()
        return reply({"accepted": len(batch.documents), "rejected": refusals}, 202)

    @router.get("/v1/documents/{id:text}", response_model=shapes.Document)
    def get_document(id: str) -> Response:
        row = find_document(stream, id, [*KEPT_FIELDS, *_TAG_FIELDS, "passages", "language", "model_version"])
        del row["position"]
        rows = [row, *find_later_passages(stream, id, row["passages"], _TAG_FIELDS)] if row["passages"] else [row]
        content, known = (sum(each[name] for each in rows) for name in ("content_words", "known_words"))
        model = context.current_model().model
        return reply(
            {name: value for name, value in row.items() if name not in _TAG_FIELDS}
            | context.tagged(_weighed(rows))
            | {
                "metadata": orjson.loads(row["metadata"] or "{}"),
                "mentions": sorted({entity for each in rows for entity in each["mentions"]}),
                "coverage": round(known / max(content, 1), 6),
                "passages": row["passages"] and [{"topics": labelled(each["topics"], model)} for each in rows],
            }
        )

    @router.delete("/v1/documents/{id:text}", status_code=202, response_model=shapes.Receipt)
    def delete_document(id: str) -> Response:
        """For good: the id is never taken again, even if its document is still on its way."""
        if not 0 < len(id.encode()) <= MAX_ID_BYTES:
            raise InputError(f"An id has 1 to {MAX_ID_BYTES:,} bytes.")
        stream.log.append(pack_deletions([id]), patience=2)
        return reply({"accepted": 1, "rejected": []}, 202)

    @router.get("/v1/threads/{id:text}", response_model=shapes.Thread)
    def get_thread(id: str, page: Annotated[shapes.Page, Query()]) -> Response:
        """The thread's own tags: those of its posts, each weighed by its number of known words."""
        posts = stream.query(
            lambda snapshot: find_thread(snapshot, id, ["id", "time", "title", "topics", "known_words"])
        )
        end = page.cursor + page.limit
        return reply(
            {
                "id": id,
                "documents": len(posts),
                **context.tagged(_weighed(posts.select(["topics", "known_words"]).to_pylist())),
                "posts": posts.select(["id", "time", "title"])[page.cursor : end].to_pylist(),
                "next": str(end) if end < len(posts) else None,
            }
        )

    @router.get("/v1/rejected", response_model=shapes.RejectedList)
    def list_rejected(page: Annotated[shapes.Page, Query()]) -> Response:
        """Each record that was turned down, with its place and the reason, oldest first."""
        records = stream.query(lambda snapshot: rejected_page(snapshot, page.cursor, page.limit + 1))
        following = str(records.pop()["number"]) if len(records) > page.limit else None
        return reply({"rejected": records, "next": following})

    return router


def _weighed(rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The tags of a thread's posts or of a volume's passages, each in known words."""
    return ({"id": tag["id"], "weight": tag["weight"] * row["known_words"]} for row in rows for tag in row["topics"])


def _parse(body: bytes, content_type: str, origin: str, reading: ReadSettings) -> Batch:
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        decoded = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        refusal = InputError(f"The body is neither JSON nor NDJSON, so nothing was accepted: {error}")
        if body.lstrip().startswith(b"[") and "ndjson" not in content_type:
            raise refusal from None
        lines = _bounded([line for line in body.splitlines() if line.strip()])
        batch = parse_records(lines, origin=origin, lines=range(len(lines)), settings=reading)
        if not len(batch.documents) and "ndjson" not in content_type:
            raise refusal from None
        return batch
    objects = _bounded(decoded if isinstance(decoded, list) else [decoded])
    return from_objects(objects, origin=origin, lines=range(len(objects)), settings=reading)


def _bounded(records: list[Any]) -> list[Any]:
    if len(records) > MAX_DOCUMENTS:
        raise HTTPException(413, f"A request holds at most {MAX_DOCUMENTS:,} documents. Send them in parts.")
    return records
