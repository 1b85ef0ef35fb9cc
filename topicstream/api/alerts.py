"""Routes for alerts: as a list, and as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import datetime
from itertools import islice
from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Header, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field

from topicstream.alerts.alert import Kind
from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.errors import NotFoundError, UnavailableError
from topicstream.store.alerts import AlertFilter, Record, ids_after, kept_ids, read_alerts

MAX_STREAMS = 200
_EVENTS = "text/event-stream"
_LOOK_SECONDS = 0.2
_PING_SECONDS = 15  # proxies close a connection that says nothing


class Filter(shapes.Request):
    """An alert must meet every condition that is given. A list is met by any of its items."""

    kind: list[Kind] = Field([], max_length=100)
    topic: list[shapes.Number] = Field([], max_length=1000)
    entity: list[str] = Field([], max_length=10_000, description="Ids, names or aliases.")
    source: list[str] = Field([], max_length=10_000)
    min_strength: float = Field(0, ge=0, le=1e9)
    history: bool = Field(False, description="Also alerts about times long past, as a backfill raises.")

    def resolved(self, context: Context) -> AlertFilter:
        model, matcher = context.current_model().model, context.matcher()
        return AlertFilter(
            kind=self.kind,
            topic=list(map(model.resolve, self.topic)),
            entity=list(map(matcher.resolve, self.entity)),
            source=self.source,
            min_strength=self.min_strength,
            history=self.history,
        )


class Listing(Filter):
    history: bool = True
    order: Literal["oldest", "newest"] = "oldest"
    cursor: shapes.Number | None = None
    limit: int = Field(1000, ge=1, le=10_000)


class Alert(BaseModel):
    id: str
    kind: Kind
    start: datetime
    end: datetime | None = Field(description="Null while the episode lasts.")
    raised_at: datetime = Field(description="In event time, like `start` and `end`.")
    recorded_at: datetime = Field(description="By the clock.")
    history: bool
    topic: int | None
    label: str | None
    entity: str | None
    words: list[str]
    observed: float
    expected: float
    strength: float
    examples: list[str]
    sources: list[str]


class AlertList(BaseModel):
    alerts: list[Alert]
    next: str | None


def listed(context: Context, asked: Listing) -> Response:
    wanted, redirects = asked.resolved(context), context.last_model().model.redirects
    head = context.stream.state.head()
    if asked.order == "oldest":
        ids = ids_after(head, asked.cursor or 0)
    else:
        ids = range(kept_ids(head).start, min(head.alerts + 1, asked.cursor or head.alerts + 1))[::-1]
    alerts = (alert for alert in read_alerts(context.stream.state, ids) if wanted.admits(alert, redirects))
    page = list(islice(alerts, asked.limit + 1))
    return reply({"alerts": page[: asked.limit], "next": page[-2]["id"] if len(page) > asked.limit else None})


def routes(context: Context) -> APIRouter:
    router, state = APIRouter(tags=["alerts"]), context.stream.state
    open_streams = 0

    @router.get("/v1/alerts", response_model=AlertList)
    def list_alerts(asked: Annotated[Listing, Query()]) -> Response:
        return listed(context, asked)

    @router.get("/v1/alerts/stream", response_class=StreamingResponse, responses={200: {"content": {_EVENTS: {}}}})
    def stream_alerts(
        asked: Annotated[Filter, Query()], last_event_id: Annotated[shapes.Number | None, Header()] = None
    ) -> Response:
        """Each alert as it is raised. `Last-Event-ID` resumes after that alert; `history` starts from the first."""
        if open_streams >= MAX_STREAMS:
            raise HTTPException(429, f"At most {MAX_STREAMS} streams are open at once.", {"Retry-After": "5"})
        last = state.head().alerts
        seen = min(last_event_id, last) if last_event_id is not None else 0 if asked.history else last
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(events(asked.resolved(context), seen), headers=headers, media_type=_EVENTS)

    async def events(wanted: AlertFilter, seen: int) -> AsyncIterator[bytes]:
        nonlocal open_streams
        open_streams += 1
        try:
            pinged_at = -float("inf")
            while not context.closing.is_set():
                if time.monotonic() - pinged_at > _PING_SECONDS:
                    # With an id, so that a client that has had no alert yet also resumes from here.
                    pinged_at = time.monotonic()
                    yield format_sse_event(comment="ping", id=str(seen))
                if not (ids := ids_after(context.stream.seen, seen)[:500]):
                    await asyncio.sleep(_LOOK_SECONDS)
                    continue
                try:
                    alerts = await run_in_threadpool(admitted, wanted, ids)
                except UnavailableError:
                    return  # the client comes back with its last id
                for alert in alerts:
                    yield format_sse_event(data_str=orjson.dumps(alert).decode(), id=alert["id"])
                seen = ids[-1]
        finally:
            open_streams -= 1

    def admitted(wanted: AlertFilter, ids: range) -> list[Record]:
        return [
            alert for alert in read_alerts(state, ids) if wanted.admits(alert, context.last_model().model.redirects)
        ]

    @router.get("/v1/alerts/{id}", response_model=Alert)
    def get_alert(id: int) -> Response:
        """As it stands now: its figures grow, and it gets an end."""
        if id not in kept_ids(state.head()):
            raise NotFoundError(f"There is no alert {id}.")
        return reply(next(read_alerts(state, range(id, id + 1))))

    return router
