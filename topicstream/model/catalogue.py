"""What every topic id has meant: its lineage, a person's label, and the last words of a topic that is gone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from topicstream.errors import InputError
from topicstream.model.top_words import Description, Word, name

MAX_LABEL_LENGTH = 200


@dataclass(frozen=True)
class Topic:
    id: int
    label: str
    share: float  # of the words learned lately
    words: tuple[Word, ...]
    status: Literal["live", "merged", "retired"] = "live"
    parent: int | None = None
    merged_into: int | None = None
    successor: int | None = None


@dataclass(frozen=True)
class Event:
    """`related` is the parent of a topic born, the target of one merged, or the successor of one retired."""

    number: int  # from 1
    documents: int  # learned by then
    kind: Literal["born", "merged", "retired"]
    topic: int
    related: int | None
    words: tuple[Word, ...]


def lineage(events: Sequence[Event], id: int) -> list[Event]:
    """The topic's own events, the births of its children, and how each topic that led to it began and ended."""
    line, found = {id}, []
    for event in reversed(events):  # what led to a topic is always earlier
        born = event.kind == "born"
        if event.topic in line or event.related == id or (event.related in line and not born):
            found.append(event)
            if not born:
                line.add(event.topic)
            elif event.topic in line and event.related is not None:
                line.add(event.related)
    return found[::-1]


class Catalogue:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.given_labels: dict[int, str] = {}
        self.ended: dict[int, Event] = {}
        self._parents: dict[int, int | None] = {}
        self._redirects: dict[int, int] | None = None

    def record(self, event: Event) -> None:
        self.events.append(event)
        if event.kind == "born":
            self._parents[event.topic] = event.related
            return
        self.ended[event.topic] = event
        self._redirects = None

    @property
    def redirects(self) -> dict[int, int]:
        """Each merged id, and the end of its chain."""
        if self._redirects is None:
            redirects: dict[int, int] = {}
            for end in reversed(self.ended.values()):  # a target can only have been merged later
                if end.kind == "merged" and end.related is not None:
                    redirects[end.topic] = redirects.get(end.related, end.related)
            self._redirects = redirects
        return self._redirects

    def set_label(self, id: int, label: str | None) -> None:
        if label is None:
            self.given_labels.pop(id, None)
            return
        label = " ".join(label.split())
        if not 0 < len(label) <= MAX_LABEL_LENGTH or any(c < " " or "\ud800" <= c <= "\udfff" for c in label):
            raise InputError(f"A label needs 1 to {MAX_LABEL_LENGTH} printable characters. To remove one, give none.")
        self.given_labels[id] = label

    def live_topic(self, id: int, share: float, description: Description) -> Topic:
        label = self.given_labels.get(id) or description.label or f"topic {id}"
        return Topic(id, label, share, description.words, parent=self._parents.get(id))

    def ended_topic(self, id: int, words: int) -> Topic:
        end, parent = self.ended[id], self._parents.get(id)
        label = self.given_labels.get(id) or name([word.word for word in end.words]) or f"topic {id}"
        if end.kind == "merged":
            return Topic(id, label, 0.0, end.words[:words], "merged", parent, merged_into=end.related)
        return Topic(id, label, 0.0, end.words[:words], "retired", parent, successor=end.related)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        state = {"events": self.events, "labels": sorted(self.given_labels.items())}
        return {"catalogue": np.frombuffer(orjson.dumps(state), np.uint8)}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        state = orjson.loads(arrays["catalogue"].tobytes())
        self.given_labels = dict(state["labels"])
        for event in state["events"]:
            self.record(Event(**{**event, "words": tuple(Word(**word) for word in event["words"])}))
        return self
