"""The route for trends."""

from datetime import datetime
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Query, Response
from pydantic import Field

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.errors import InputError
from topicstream.intervals import Interval
from topicstream.readers.times import parse_time
from topicstream.store.tally import ALL_TOPICS
from topicstream.store.trends import TrendQuery, trend, watermark


class Asked(shapes.Request):
    topic: shapes.Number | None = None
    source: str | None = None
    interval: str | None = Field(None, description="Such as 1h, 1d, 1w, 1mo or 1y. The stream's bucket by default.")
    since: str | None = Field(None, alias="from", description="From the bucket that holds this time.")
    to: str | None = Field(None, description="Buckets that start before this time.")
    cursor: str | None = None
    limit: int = Field(100_000, ge=1, le=100_000)


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["trends"]), context.stream

    @router.get("/v1/trends", response_model=shapes.Trend)
    def get_trend(asked: Annotated[Asked, Query()]) -> Response:
        """The buckets that have documents, by event time. A document counts for a topic by its weight there."""
        bucket = stream.bucket_name
        interval = Interval.parse(asked.interval or bucket)
        if not interval.is_made_of(Interval.parse(bucket)):
            raise InputError(f"This stream counts by {bucket}, so the interval must be a whole number of those.")
        query = TrendQuery(
            interval=interval,
            topics=[ALL_TOPICS] if asked.topic is None else ids_of(asked.topic),
            source=asked.source,
            since=_time("cursor", asked.cursor) or _time("from", asked.since),
            until=_time("to", asked.to),
        )
        sums = stream.query(lambda snapshot: trend(snapshot, query))
        dated = len(sums) - sums["start"].null_count
        starts = sums["start"][: min(dated, asked.limit + 1)].to_numpy()
        names = np.datetime_as_string(starts, "s", "UTC").tolist()
        partial = (interval.after(starts) > watermark(stream.state)).tolist()
        shares = _shares(sums[: min(dated, asked.limit)])
        return reply(
            {
                "interval": asked.interval or bucket,
                "buckets": [
                    {"start": name, **share, "partial": open}
                    for name, share, open in zip(names, shares, partial, strict=False)
                ],
                "undated": next(iter(_shares(sums[dated:])), {"documents": 0, "count": 0, "share": 0}),
                "next": names[-1] if dated > asked.limit else None,
            }
        )

    def ids_of(topic: int) -> list[int]:
        model = context.current_model().model
        today = model.resolve(topic)
        return [today, *(old for old, new in model.redirects.items() if new == today)]

    return router


def _shares(sums: pa.Table) -> list[dict[str, Any]]:
    documents, counts = sums["documents"].to_numpy(), sums["count"].to_numpy()
    columns = documents.astype(np.int64).tolist(), counts.round(6).tolist(), (counts / documents).round(6).tolist()
    return [{"documents": total, "count": count, "share": share} for total, count, share in zip(*columns, strict=True)]


def _time(name: str, value: str | None) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except InputError as error:
        raise InputError(f"`{name}` {error}") from None
