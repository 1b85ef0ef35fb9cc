"""Routes for the documents of a topic, and for the words behind a document's tags."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from topicstream.api import shapes
from topicstream.api.context import Context, excerpt, ids_of, reply
from topicstream.api.scope import Counted
from topicstream.store.lookups import find_rows, rows_by_position
from topicstream.store.ranking import top_documents
from topicstream.store.snapshot import Snapshot
from topicstream.store.tagged import TAG_COLUMNS
from topicstream.text.counts import WordCounts

MAX_RANKED_TOPICS = 20


class RankingQuestion(Counted):
    topic: list[shapes.Number] = Field(min_length=1, max_length=MAX_RANKED_TOPICS)
    limit: int = Field(20, ge=1, le=1000)


class RankedDocument(shapes.Post):
    source: str | None
    excerpt: str | None = Field(description="Null for a volume, and for a post whose text is not kept.")
    score: float = Field(description="From 0 to 1. Lower for a short document, and for one that lacks a topic.")
    weights: list[float] = Field(description="Its weight in each topic, in the order in which they were given.")


class Ranking(BaseModel):
    documents: list[RankedDocument]


class Explanation(BaseModel):
    topics: list[shapes.Tag]


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["documents"]), context.stream

    @router.get("/v1/ranking", response_model=Ranking)
    def get_ranking(asked: Annotated[RankingQuestion, Query()]) -> Response:
        """The documents that are most about a topic, or about several at once."""
        scope, model = asked.scope(context), context.current_model().model
        topics = [ids_of(model, topic) for topic in asked.topic]

        def find(snapshot: Snapshot) -> list[dict[str, Any]]:
            ranked = top_documents(snapshot, scope, topics, asked.limit)
            columns = ["id", "time", "title", "source", "text", "passage"]
            rows = rows_by_position(snapshot, [each.position for each in ranked], columns)
            for row, each in zip(rows, ranked, strict=True):
                if row.pop("passage"):
                    row["id"] = row["id"].rpartition("#")[0]
                row |= {"excerpt": excerpt(row.pop("text")), "score": each.score, "weights": each.weights}
            return rows

        return reply({"documents": stream.query(find)})

    @router.get("/v1/explanations/{id:text}", response_model=Explanation)
    def get_explanation(id: str) -> Response:
        """The document's stored tags, each with the words behind it as today's model sees them."""
        rows = find_rows(stream, id, [*TAG_COLUMNS, "words", "counts"])
        tags, counts = context.tagged(rows)["topics"], WordCounts.from_arrow(rows["words"], rows["counts"])
        return reply({"topics": context.last_model().model.explain(counts, tags)})

    return router
