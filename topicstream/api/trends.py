"""Routes for trends, for the topics that rise and fall, and for anomalous documents."""

from datetime import datetime
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.api.scope import Counted, Period
from topicstream.intervals import Times
from topicstream.store.anomalies import worst_explained
from topicstream.store.lookups import rows_by_position
from topicstream.store.movers import movers
from topicstream.store.snapshot import Snapshot
from topicstream.store.trends import trend, watermark

MAX_BUCKETS = 100_000


class TrendQuestion(Counted):
    topic: shapes.Number | None = None
    entity: str | None = Field(None, description="An id, a name or an alias.")
    cursor: str | None = None
    limit: int = Field(MAX_BUCKETS, ge=1, le=MAX_BUCKETS)


class Share(BaseModel):
    documents: int = Field(description="All of the bucket's.")
    count: float
    share: float


class Bucket(Share):
    start: datetime
    partial: bool


class Trend(BaseModel):
    interval: str
    buckets: list[Bucket]
    undated: Share
    next: str | None


class Mover(BaseModel):
    id: int
    label: str
    share: float = Field(description="Over the whole period.")
    change: float = Field(description="Of the share from the period's start to its end, by a fitted line.")


class Movers(BaseModel):
    rising: list[Mover]
    falling: list[Mover]


class AnomalyQuestion(Period):
    limit: int = Field(20, ge=1, le=1000)


class Anomaly(shapes.Post):
    score: float = Field(description="Standard deviations worse than documents of about its length.")


class Anomalies(BaseModel):
    anomalies: list[Anomaly]
    next: None


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["trends"]), context.stream

    @router.get("/v1/trends", response_model=Trend)
    def get_trend(asked: Annotated[TrendQuestion, Query()]) -> Response:
        """The buckets that have documents, by event time. A document counts for a topic by its weight there."""
        scope = asked.model_copy(update={"since": asked.cursor or asked.since}).scope(context)
        topics = context.topic_ids(asked.topic)
        entity = None if asked.entity is None else context.matcher().resolve(asked.entity)
        sums = stream.query(lambda snapshot: trend(snapshot, scope, topics, entity))
        dated = len(sums) - sums["start"].null_count
        starts = sums["start"][: min(dated, asked.limit + 1)].to_numpy()
        names = start_names(starts)
        partial = (scope.interval.after(starts) > watermark(stream.state)).tolist()
        buckets = zip(names, _shares(sums[: min(dated, asked.limit)]), partial, strict=False)
        return reply(
            {
                "interval": asked.interval or stream.bucket_name,
                "buckets": [{"start": name, **share, "partial": is_open} for name, share, is_open in buckets],
                "undated": next(iter(_shares(sums[dated:])), {"documents": 0, "count": 0, "share": 0}),
                "next": names[-1] if dated > asked.limit else None,
            }
        )

    @router.get("/v1/trends/movers", response_model=Movers)
    def get_movers(asked: Annotated[Counted, Query()]) -> Response:
        """The topics whose share rose or fell over the period by more than chance, largest change first."""
        scope = asked.until_now().scope(context)
        moved = stream.query(lambda snapshot: movers(snapshot, scope, context.current_model().model.redirects))
        labels = context.current_model().model.labels
        found: dict[str, list[dict[str, Any]]] = {"rising": [], "falling": []}
        for mover in (each for each in moved if each.clear):
            named = {"id": mover.id, "label": labels[mover.id], "share": mover.share, "change": mover.change}
            found["rising" if mover.change > 0 else "falling"].append(named)
        return reply(found)

    @router.get("/v1/anomalies", response_model=Anomalies)
    def get_anomalies(asked: Annotated[AnomalyQuestion, Query()]) -> Response:
        """The documents that the model explained worst when it tagged them, allowing for their length."""
        scope = asked.scope(context)

        def find(snapshot: Snapshot) -> list[dict[str, Any]]:
            scores = worst_explained(snapshot, scope, asked.limit)
            rows = rows_by_position(snapshot, list(scores), ["id", "time", "title"])
            return [row | {"score": round(score, 3)} for row, score in zip(rows, scores.values(), strict=True)]

        return reply({"anomalies": stream.query(find), "next": None})

    return router


def start_names(starts: Times) -> list[str]:
    return list(np.datetime_as_string(starts, "s", "UTC").tolist())


def _shares(sums: pa.Table) -> list[dict[str, Any]]:
    documents, total, count = (sums[name].to_numpy() for name in ("documents", "total", "count"))
    columns = np.rint(documents).astype(np.int64), count.round(5), (count / np.maximum(total, 1e-12)).round(6)
    return [
        {"documents": documents, "count": count, "share": share}
        for documents, count, share in zip(*(column.tolist() for column in columns), strict=True)
    ]
