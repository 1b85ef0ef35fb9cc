"""Routes that find similar documents."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from topicstream.analysis.similar.live.index import LiveIndex
from topicstream.analysis.similar.question import MAX_MATCHES, MAX_WORDS, Filters, Question, Weighting, parse_conditions
from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.api.scope import Period, parse_moment
from topicstream.document import MAX_ID_BYTES, MAX_RECORD_BYTES
from topicstream.errors import InputError


class Search(Period):
    by: Literal["words", "topics"] = "words"
    limit: int = Field(10, ge=1, le=MAX_MATCHES)
    other: str | None = Field(None, max_length=MAX_ID_BYTES, description="Compare with this one document only.")
    words: int | None = Field(None, ge=0, le=MAX_WORDS, description="Shown for each match: 10, or all with `other`.")
    weights: Literal["standard", "tfidf", "log"] = "standard"
    min_df: int = Field(1, ge=1, lt=2**31, description="Leave out words that are in fewer documents.")
    max_df: float = Field(1.0, gt=0, description="Leave out words that are in a greater share, or number, of them.")
    where: list[str] = Field([], max_length=100, description="NAME=VALUE, as in author=Diderot. Repeatable.")
    min_words: shapes.Number | None = None
    max_words: shapes.Number | None = None

    def question(self) -> Question:
        return Question(
            by=self.by,
            limit=self.limit,
            words=self.words if self.words is not None else Question.words if self.other is None else MAX_WORDS,
            weighting=Weighting(scheme=self.weights, min_df=self.min_df, max_df=self.max_df),
            filters=Filters(
                where=parse_conditions([*self.where, *([f"source={self.source}"] if self.source else [])]),
                since=parse_moment("from", self.since),
                until=parse_moment("to", self.to),
                min_words=self.min_words,
                max_words=self.max_words,
            ),
        )


class DocumentSearch(Search):
    document: str | None = Field(None, max_length=MAX_ID_BYTES, description="The id of a stored document.")
    title: str | None = Field(None, max_length=1000, description="Or its title, or a part that only its title has.")


class TextSearch(Search):
    text: str = Field(max_length=MAX_RECORD_BYTES)


class SharedTopic(BaseModel):
    id: int
    label: str
    weight: float = Field(description="Its part of the score.")


class SimilarDocument(BaseModel):
    id: str
    score: float = Field(description="From 0 to 1.")
    words: list[str] = Field(description="Those that the two share, weightiest first.")
    weights: list[float] | None = Field(None, description="By words: each word's part of the score.")
    topics: list[SharedTopic] | None = Field(None, description="By topics: those that the two share.")
    title: str | None
    time: datetime | None


class SimilarList(BaseModel):
    similar: list[SimilarDocument]
    pending: int = Field(description="Posts and passages that were not searched, since the index is catching up.")
    complete: bool = Field(description="False while the index is behind the stream; ask again for a whole answer.")


def routes(context: Context) -> APIRouter:
    router, index = APIRouter(tags=["similar"]), LiveIndex(context.stream, context.closing)

    @router.get("/v1/similar", response_model=SimilarList)
    def like_document(search: Annotated[DocumentSearch, Query()]) -> Response:
        """The documents that are most like a stored one, best first."""
        if (search.document is None) == (search.title is None):
            raise InputError("Give either `document` or `title`. To search with a text, POST it to this path.")
        question, id = search.question(), search.document if search.title is None else index.id_of(search.title)
        return reply(index.like_document(id or "", question, context.current_model().model, search.other))

    @router.post("/v1/similar", response_model=SimilarList)
    def like_text(body: TextSearch, options: Annotated[Search, Query()]) -> Response:
        """The documents that are most like a text, which is not kept. An option may be in the body or the query."""
        search = options.model_copy(update={name: getattr(body, name) for name in body.model_fields_set - {"text"}})
        return reply(index.like_text(body.text, search.question(), context.current_model().model, search.other))

    return router
