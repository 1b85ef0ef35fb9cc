"""Routes for documents, threads and rejected records."""

import codecs
from datetime import UTC, datetime
from typing import Annotated, Any

import orjson
import pyarrow as pa
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from topicstream.api import shapes
from topicstream.api.context import Context, excerpt, reply
from topicstream.document import MAX_ID_BYTES, Batch
from topicstream.errors import InputError
from topicstream.readers.records import from_objects, parse_records
from topicstream.settings import ReadSettings
from topicstream.store.lookups import find_rows, find_thread, rejected_page, rows_by_position
from topicstream.store.parcel import pack, pack_deletions
from topicstream.store.schemas import KEPT_FIELDS
from topicstream.store.snapshot import Snapshot
from topicstream.store.tagged import TAG_COLUMNS, labelled

MAX_DOCUMENTS = 200_000
_SHOWN = [*KEPT_FIELDS, "language", "model_version"]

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
        rows = find_rows(stream, id, [*_SHOWN, *TAG_COLUMNS, "mentions", "share"])
        (first,), tagged = rows.select([*_SHOWN, "passages"])[:1].to_pylist(), context.tagged(rows)
        model = context.last_model().model
        passages = [
            {"share": row["share"], "topics": labelled(row["topics"], model)}
            for row in rows.select(["share", "topics"]).to_pylist()
        ]
        return reply(
            first
            | tagged
            | {
                "metadata": orjson.loads(first["metadata"] or "{}"),
                "mentions": sorted(rows["mentions"].combine_chunks().flatten().unique().to_pylist()),
                "passages": first["passages"] and passages,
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

        def find(snapshot: Snapshot) -> tuple[pa.Table, list[dict[str, Any]], str | None]:
            rows = find_thread(snapshot, id, ["position", *TAG_COLUMNS])
            shown, following = page.of(rows["position"].to_pylist())
            return rows, rows_by_position(snapshot, shown, ["id", "time", "title", "text", "topics"]), following

        rows, posts, following = stream.query(find)
        tagged, model = context.tagged(rows), context.last_model().model
        for post in posts:
            post |= {"excerpt": excerpt(post.pop("text")), "topics": labelled(post["topics"], model)}
        return reply({"id": id, "documents": len(rows), **tagged, "posts": posts, "next": following})

    @router.get("/v1/rejected", response_model=shapes.RejectedList)
    def list_rejected(page: Annotated[shapes.Page, Query()]) -> Response:
        """Each record that was turned down, with its place and the reason, oldest first."""
        records = stream.query(lambda snapshot: rejected_page(snapshot, page.cursor, page.limit + 1))
        following = str(records.pop()["number"]) if len(records) > page.limit else None
        return reply({"rejected": records, "next": following})

    return router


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
