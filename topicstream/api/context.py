"""What every route works with."""

import re
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import orjson
import pyarrow as pa
from fastapi import Response
from starlette.convertors import PathConvertor, register_url_convertor

from topicstream.model.topic_model import TopicModel
from topicstream.settings import ReadSettings
from topicstream.store.models import Published
from topicstream.store.spam import spam_score
from topicstream.store.stream import Stream
from topicstream.store.tagged import as_one, labelled
from topicstream.text.entities import EntityMatcher

EXCERPT_LENGTH = 280


class _AnyText(PathConvertor):
    """`{id:text}` in a route: an id may hold slashes, and line breaks too."""

    regex = "(?s:.*)"


register_url_convertor("text", _AnyText())


@dataclass(frozen=True)
class Context:
    stream: Stream
    reading: ReadSettings
    loading: Event = field(default_factory=Event)  # set while this process still has files to put on the log
    closing: Event = field(default_factory=Event)  # ends the open streams, which would hold up the shutdown
    blank: Published = field(default_factory=lambda: Published(0, TopicModel()))

    def last_model(self) -> Published:
        """Costs nothing and needs no Redis, but may be a moment old."""
        return self.stream.models.last or self.blank

    def current_model(self) -> Published:
        self.stream.refresh()
        return self.last_model()

    def tagged(self, rows: pa.Table) -> dict[str, Any]:
        """The `topics`, `spam` and `coverage` of a post, a volume or a thread, from the TAG_COLUMNS of its rows."""
        whole = as_one(rows)
        model = self.current_model().model
        topics = labelled(whole.topics[0].as_py(), model)
        spam = spam_score(topics, self.stream.spam.topics(model))
        return {"topics": topics, "spam": spam, "coverage": round(float(whole.coverage[0]), 6)}

    def topic_ids(self, topic: int | None) -> list[int] | None:
        """None, which stands for all topics, stays None."""
        return None if topic is None else ids_of(self.current_model().model, topic)

    def matcher(self) -> EntityMatcher:
        return self.stream.entities.current(self.stream.state.head()).matcher


def reply(body: object, status: int = 200) -> Response:
    """Skips FastAPI's validation of replies, which would cost more than making them."""
    return Response(orjson.dumps(body, option=orjson.OPT_UTC_Z), status, media_type="application/json")


def excerpt(text: str | None) -> str | None:
    """A post's opening, on one line. A volume has no text, and so none."""
    opening = " ".join((text or "")[: 4 * EXCERPT_LENGTH].split())
    if len(opening) > EXCERPT_LENGTH:
        return re.sub(r" \S{0,40}$", "", opening[:EXCERPT_LENGTH]) + "…"
    return opening or None


def ids_of(model: TopicModel, topic: int) -> list[int]:
    """Every id that stands for the same topic today."""
    today = model.resolve(topic)
    return [today, *(old for old, new in model.redirects.items() if new == today)]
