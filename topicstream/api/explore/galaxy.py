"""Routes for the map of topics, and for their words."""

from threading import Lock
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.api.explore.warming import Warmer
from topicstream.api.scope import Counted
from topicstream.api.topics import TopicId
from topicstream.model.atlas import Atlas
from topicstream.model.layout import lay_out
from topicstream.model.named_topics import MAX_TOP_WORDS
from topicstream.model.topic_model import TopicModel
from topicstream.store.movers import movers
from topicstream.store.places import claim_places, read_places

_LEAST_PART = 0.005  # of a word's uses


class Star(BaseModel):
    id: int
    label: str
    share: float = Field(description="Of the words learned lately.")
    x: float = Field(ge=0, le=1)
    y: float = Field(ge=0, le=1)
    trend: float | None = Field(description="The change of its share over the period, by a fitted line.")
    clear: bool = Field(description="Whether the trend is more than chance.")
    spam: bool
    words: list[str]


class Galaxy(BaseModel):
    model_version: int
    topics: list[Star]


class Distance(BaseModel):
    id: int
    distance: float = Field(description="Hellinger's: 0 for the same words, 1 for none in common.")


class Distances(BaseModel):
    distances: list[Distance]


class WordQuestion(shapes.Request):
    relevance: float = Field(0.6, ge=0, le=1, description="1 ranks frequent words first, and 0 distinctive ones.")
    limit: int = Field(30, ge=1, le=MAX_TOP_WORDS)


class Words(BaseModel):
    words: list[shapes.Word]


class SearchQuestion(shapes.Request):
    word: shapes.Phrase
    limit: int = Field(20, ge=1, le=1000)


class Match(BaseModel):
    id: int
    label: str
    weight: float = Field(description="The topic's part of the word's uses.")


class Matches(BaseModel):
    topics: list[Match]


class _LastAtlas:
    def __init__(self) -> None:
        self._atlas: Atlas | None = None
        self._lock = Lock()

    def of(self, model: TopicModel) -> Atlas:
        with self._lock:
            if not self._atlas or self._atlas.model is not model:
                self._atlas = Atlas(model)
            return self._atlas


def routes(context: Context) -> APIRouter:
    router, stream, atlases, warmer = APIRouter(tags=["topics"]), context.stream, _LastAtlas(), Warmer(context)

    @router.get("/v1/galaxy", response_model=Galaxy)
    def get_galaxy(asked: Annotated[Counted, Query()]) -> Response:
        """The live topics, largest first, each with its place on the map. The parameters apply to `trend` alone."""
        scope, published = asked.until_now().scope(context), context.current_model()
        warmer.wake()
        model, places = published.model, read_places(stream.state)
        if any(topic.id not in places for topic in model.topics()):
            atlas = atlases.of(model)
            places = claim_places(stream.state, lay_out(atlas.ids, atlas.distances, places))
        moved = {mover.id: mover for mover in stream.query(lambda snapshot: movers(snapshot, scope, model.redirects))}
        spam, stars = stream.spam.topics(model), []
        for topic in model.topics():
            (x, y), mover = places[topic.id], moved.get(topic.id)
            stars.append(
                {"id": topic.id, "label": topic.label, "share": topic.share, "x": x, "y": y}
                | {"trend": mover and mover.change, "clear": bool(mover and mover.clear)}
                | {"spam": topic.id in spam, "words": [word.word for word in topic.words]}
            )
        return reply({"model_version": published.version, "topics": stars})

    @router.get("/v1/topics/{id}/distances", response_model=Distances)
    def get_distances(id: TopicId) -> Response:
        """To every live topic, nearest first, and so itself first."""
        atlas = atlases.of(context.current_model().model)
        if (id := atlas.model.resolve(id)) not in atlas.ids:
            raise HTTPException(409, f"Topic {id} is retired, and only live topics have distances.")
        pairs = sorted(zip(atlas.distances[atlas.ids.index(id)].round(4).tolist(), atlas.ids, strict=True))
        return reply({"distances": [{"id": other, "distance": distance} for distance, other in pairs]})

    @router.get("/v1/topics/{id}/words", response_model=Words)
    def get_words(id: TopicId, asked: Annotated[WordQuestion, Query()]) -> Response:
        """In order of relevance. A word's weight is its probability in the topic, whatever the order."""
        return reply({"words": atlases.of(context.current_model().model).words(id, asked.relevance, asked.limit)})

    @router.get("/v1/search/topics", response_model=Matches)
    def search_topics(asked: Annotated[SearchQuestion, Query()]) -> Response:
        """The live topics that use a word or a phrase, most first, and then others whose label holds it."""
        atlas = atlases.of(context.current_model().model)
        labels, wanted = atlas.model.labels, asked.word.strip().casefold()
        found = [
            {"id": id, "label": labels[id], "weight": round(part, 6)}
            for id, part in atlas.topics_of(asked.word)
            if part >= _LEAST_PART or wanted in labels[id].casefold()
        ]
        return reply({"topics": found[: asked.limit]})

    return router
