"""Routes for the corpus over time, its words and its sources."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.api.scope import Counted
from topicstream.api.topics import TopicId
from topicstream.api.trends import MAX_BUCKETS, start_names
from topicstream.errors import InputError
from topicstream.intervals import Interval
from topicstream.store.movers import usual_span
from topicstream.store.trends import in_order, sizes, totals, watermark
from topicstream.store.word_trends import word_trends

MAX_WORDS = 20
_CHART_BUCKETS = 200
_INTERVALS = ("1s", "10s", "1m", "5m", "15m", "1h", "6h", "1d", "1w", "1mo", "3mo", "1y", "5y", "10y", "50y")
_MONTH_SECONDS = 2_629_746


class Size(BaseModel):
    documents: int
    tokens: int = Field(description="Content words: function words are not counted.")


class SizeBucket(Size):
    start: datetime
    partial: bool


class Corpus(BaseModel):
    first: datetime | None = Field(description="The start of the stream's earliest bucket that has documents.")
    last: datetime | None = Field(description="The start of the latest one.")
    interval: str
    buckets: list[SizeBucket]
    undated: Size


class WordQuestion(Counted):
    topic: shapes.Number | None = None
    word: list[shapes.Phrase] = Field(min_length=1, max_length=MAX_WORDS)


class Uses(BaseModel):
    start: datetime
    count: float = Field(description="Uses of the word; within a topic, each by its document's weight there.")


class Series(BaseModel):
    word: str
    buckets: list[Uses]


class WordTrends(BaseModel):
    interval: str
    series: list[Series]


class SourceQuestion(Counted, shapes.Page):
    pass


class Source(BaseModel):
    source: str | None = Field(description="Null for the documents that name none.")
    count: float = Field(description="Its documents, each by its weight in the topic.")
    share: float = Field(description="Of the topic.")


class Sources(BaseModel):
    sources: list[Source]
    next: str | None


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["trends"]), context.stream

    @router.get("/v1/corpus", response_model=Corpus)
    def get_corpus(asked: Annotated[Counted, Query()]) -> Response:
        """Documents and tokens over time. With no `interval`, it picks one that suits a chart."""
        scope, bucket = asked.scope(context), stream.bucket_name
        finest = stream.query(lambda snapshot: sizes(snapshot, replace(scope, interval=snapshot.bucket)))
        ends = start_names(finest["start"].drop_null().to_numpy()[[0, -1]]) if len(finest.drop_null()) else [None] * 2
        name = asked.interval or _suitable_interval(finest.drop_null(), bucket)
        scope, amounts = replace(scope, interval=Interval.parse(name)), ["documents", "tokens"]
        sums = in_order(
            [scope.by_start(finest["start"].to_numpy(), {it: finest[it].to_numpy() for it in amounts})], amounts
        )
        starts = _bounded(sums["start"].drop_null().to_numpy(), 1)
        documents, tokens = (np.rint(sums[each].to_numpy()).astype(np.int64).tolist() for each in amounts)
        partial = (scope.interval.after(starts) > watermark(stream.state)).tolist()
        buckets = [
            {"start": start, "documents": documents[at], "tokens": tokens[at], "partial": partial[at]}
            for at, start in enumerate(start_names(starts))
        ]
        undated = {"documents": sum(documents[len(starts) :]), "tokens": sum(tokens[len(starts) :])}
        return reply({"first": ends[0], "last": ends[1], "interval": name, "buckets": buckets, "undated": undated})

    @router.get("/v1/word-trends", response_model=WordTrends)
    def get_word_trends(asked: Annotated[WordQuestion, Query()]) -> Response:
        """Uses of words or phrases in each bucket that has documents. A model that stems counts all forms of each."""
        scope, topics, model = asked.scope(context), context.topic_ids(asked.topic), context.current_model().model
        sums = stream.query(lambda snapshot: word_trends(snapshot, scope, model, asked.word, topics)).drop_null()
        starts, series = start_names(_bounded(sums["start"].to_numpy(), len(asked.word))), []
        for number, word in enumerate(asked.word):
            counts = zip(starts, sums[str(number)].to_numpy().round(3).tolist(), strict=True)
            series.append({"word": word, "buckets": [{"start": start, "count": count} for start, count in counts]})
        return reply({"interval": asked.interval or stream.bucket_name, "series": series})

    @router.get("/v1/topics/{id}/sources", response_model=Sources)
    def get_sources(id: TopicId, asked: Annotated[SourceQuestion, Query()]) -> Response:
        """Where the topic's documents come from, largest first."""
        scope, topics = asked.scope(context), context.topic_ids(id)
        counts, whole = stream.query(lambda snapshot: totals(snapshot, scope, "source", topics))
        page, following = asked.of(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0] or "")))
        sources = [{"source": name, "count": round(count, 5), "share": round(count / whole, 6)} for name, count in page]
        return reply({"sources": sources, "next": following})

    return router


def _suitable_interval(dated: pa.Table, bucket_name: str) -> str:
    """The shortest that is made of the stream's buckets and gives a chart no more than it can show."""
    if not len(dated):
        return bucket_name
    first, last = usual_span(dated["start"].cast(pa.int64()).to_numpy() / 1e6, dated["documents"].to_numpy())
    bucket = Interval.parse(bucket_name)
    count, unit = int(bucket_name.rstrip("smhdwoy")), bucket_name.lstrip("0123456789")
    multiples = [f"{count * times}{unit}" for times in (1, 10, 100) if count * times < 1000]  # for one such as 7h
    usual = [name for name in _INTERVALS if Interval.parse(name).is_made_of(bucket)]
    names = [bucket_name, *(usual or multiples)]
    return next((name for name in names if (last - first) / _seconds(name) <= _CHART_BUCKETS), names[-1])


def _seconds(name: str) -> int:
    interval = Interval.parse(name)
    return interval.seconds or interval.months * _MONTH_SECONDS


def _bounded(starts: np.ndarray, series: int) -> np.ndarray:
    if len(starts) * series > 5 * MAX_BUCKETS:
        raise InputError(f"The reply would hold over {5 * MAX_BUCKETS:,} buckets. Give a longer `interval`.")
    return starts
