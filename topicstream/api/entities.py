"""Routes for the table of entities, and for which entities go with which topics."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.api.scope import Counted
from topicstream.errors import NotFoundError
from topicstream.readers.entities import read_entities
from topicstream.store.trends import totals
from topicstream.text.entities import EntityMatcher

_BODY = {"required": True, "content": {"text/csv": {"schema": {"type": "string"}, "example": "id,name\nford,Ford\n"}}}


class Question(Counted, shapes.Page):
    topic: shapes.Number | None = None


class Entity(BaseModel):
    id: str
    name: str
    parent: str | None
    aliases: list[str]
    count: float = Field(description="The documents that mention it; within a topic, each by its weight there.")


class EntityList(BaseModel):
    entities: list[Entity]
    next: str | None


class TopicShare(BaseModel):
    id: int
    label: str
    count: float
    share: float = Field(description="Of the documents that mention the entity.")


class EntityWithTopics(Entity):
    topics: list[TopicShare]


class Replaced(BaseModel):
    entities: int


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["entities"]), context.stream

    @router.put("/v1/entities", response_model=Replaced, openapi_extra={"requestBody": _BODY})
    async def replace_entities(request: Request) -> Response:
        """Replaces the table for documents from now on. `topicstream retag` applies it to the stored ones."""
        entities = await run_in_threadpool(read_entities, await request.body(), "The table")
        await run_in_threadpool(stream.entities.replace, entities)
        return reply({"entities": len(entities)})

    @router.get("/v1/entities", response_model=EntityList)
    def list_entities(asked: Annotated[Question, Query()]) -> Response:
        """The entities that are mentioned, in all or within a topic, most mentioned first."""
        topics, scope = context.topic_ids(asked.topic), asked.scope(context)
        counts, _ = stream.query(lambda snapshot: totals(snapshot, scope, "entity", topics))
        (page, following), matcher = asked.of(sorted(counts, key=lambda id: (-counts[id], id))), context.matcher()
        return reply({"entities": [_described(id, counts[id], matcher) for id in page], "next": following})

    @router.get("/v1/entities/{id:text}", response_model=EntityWithTopics)
    def get_entity(id: str, asked: Annotated[Counted, Query()]) -> Response:
        """By id, name or alias, with the topics in which it is mentioned."""
        matcher, scope = context.matcher(), asked.scope(context)
        entity = matcher.resolve(id)
        stored, total = stream.query(lambda snapshot: totals(snapshot, scope, "topic", entity=entity))
        if not total and entity not in matcher.entities:
            raise NotFoundError(f"The table has no entity {id!r}, and no document brought one.")
        model = context.current_model().model
        counts: dict[int, float] = {}
        for topic, count in stored.items():
            counts[model.resolve(topic)] = counts.get(model.resolve(topic), 0.0) + count
        topics = [
            {"id": topic, "label": model.labels[topic], "count": round(count, 5), "share": round(count / total, 6)}
            for topic, count in sorted(counts.items(), key=lambda pair: -pair[1])
        ]
        return reply(_described(entity, total, matcher) | {"topics": topics})

    return router


def _described(id: str, count: float, matcher: EntityMatcher) -> dict[str, Any]:
    """An entity that only documents brought is its own name."""
    entity = matcher.entities.get(id)
    name, parent, aliases = (entity.name, entity.parent, entity.aliases) if entity else (id, None, ())
    return {"id": id, "name": name, "parent": parent, "aliases": aliases, "count": round(count, 5)}
