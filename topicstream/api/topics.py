"""Routes for topics, their edits and their history."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import Field

from topicstream.api import shapes
from topicstream.api.context import Context, ids_of, reply
from topicstream.errors import UnavailableError
from topicstream.model.catalogue import Catalogue, Topic, lineage
from topicstream.model.named_topics import MAX_TOP_WORDS
from topicstream.model.topic_model import TopicModel
from topicstream.store.requests import Edit, ask_for_edit

EDIT_SECONDS = 20

TopicId = Annotated[int, Path(ge=0, lt=2**31)]


class Words(shapes.Request):
    words: int = Field(default=10, ge=0, le=MAX_TOP_WORDS)


class EventPage(shapes.Request):
    cursor: shapes.Number = 0
    limit: int = Field(1000, ge=1, le=10_000)


def routes(context: Context) -> APIRouter:
    router, state = APIRouter(tags=["topics"]), context.stream.state

    @router.get("/v1/topics", response_model=shapes.TopicList)
    def list_topics(query: Annotated[Words, Query()]) -> Response:
        """The live topics, largest first."""
        published = context.current_model()
        topics = [described(topic, published.model) for topic in published.model.topics(query.words)]
        return reply({"model_version": published.version, "topics": topics, "next": None})

    @router.get("/v1/topics/{id}", response_model=shapes.Topic)
    def get_topic(id: TopicId, query: Annotated[Words, Query()]) -> Response:
        """A merged topic's id gives the topic that it joined. A retired topic is given as it last was."""
        model = context.current_model().model
        return reply(described(model.topic(id, query.words), model))

    @router.patch("/v1/topics/{id}", response_model=shapes.Topic)
    def change_topic(id: TopicId, body: shapes.TopicChange) -> Response:
        """Labels the topic or marks it as spam. Both stay with its id for good."""
        ids = ids_of(context.current_model().model, id)
        if "label" in body.model_fields_set:
            Catalogue().set_label(id, body.label)  # refuses a bad one here, where the caller hears of it
            edited(Edit("label", id, label=body.label))
        if body.spam is not None:
            context.stream.spam.mark(ids, spam=body.spam)
        return get_topic(id, Words())

    @router.post("/v1/topics/{id}/merge", response_model=shapes.Topic)
    def merge_topic(id: TopicId, body: shapes.MergeRequest) -> Response:
        """Folds this topic into another. Its id, tags and trend lead there from then on."""
        model = context.current_model().model
        if model.resolve(id) == model.resolve(body.into):
            raise HTTPException(409, f"Topics {id} and {body.into} are one topic already.")
        if state.fields("about").get("frozen") == "1":
            raise HTTPException(409, "The model is frozen. Start the consumer without --frozen to merge topics.")
        model = edited(Edit("merge", id, into=body.into))
        if model.resolve(id) != model.resolve(body.into):
            raise HTTPException(409, "One of the two topics is retired, and only live topics can be merged.")
        return get_topic(id, Words())

    def described(topic: Topic, model: TopicModel) -> dict[str, Any]:
        return vars(topic) | {"spam": topic.id in context.stream.spam.topics(model)}

    def edited(edit: Edit) -> TopicModel:
        number, deadline, head = ask_for_edit(state, edit), time.monotonic() + EDIT_SECONDS, state.head()
        while head.edits_done < number:
            if time.monotonic() > deadline:
                raise UnavailableError("No consumer is running. The edit is kept, and the next one will make it.")
            head = state.wait(head, 1)
        return context.current_model().model

    @router.get("/v1/topics/{id}/lineage", response_model=shapes.Lineage)
    def get_lineage(id: TopicId) -> Response:
        """The topics that it came from, took in and gave rise to, and the events that tie them, oldest first."""
        model = context.current_model().model
        events = lineage(model.events, model.resolve(id))
        ids = sorted({id for event in events for id in (event.topic, event.related) if id is not None})
        ended = {event.topic: event.kind for event in model.events if event.kind != "born"}
        topics = [{"id": id, "label": model.labels[id], "status": ended.get(id, "live")} for id in ids]
        return reply({"events": events, "topics": topics})

    @router.get("/v1/events", response_model=shapes.EventList)
    def list_events(page: Annotated[EventPage, Query()]) -> Response:
        """Births, mergers and retirements of topics, oldest first. `cursor` is the last number that you have."""
        events, end = context.current_model().model.events, page.cursor + page.limit
        return reply({"events": events[page.cursor : end], "next": str(end) if end < len(events) else None})

    return router
