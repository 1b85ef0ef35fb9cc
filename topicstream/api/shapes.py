"""The shapes of requests and replies, as OpenAPI describes them."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from topicstream.model.catalogue import MAX_LABEL_LENGTH

MAX_TEXTS = 10_000

Number = Annotated[int, Field(ge=0, lt=2**53)]
Phrase = Annotated[str, Field(min_length=1, max_length=200)]
Item = TypeVar("Item")


class Request(BaseModel):
    """A misspelt name is refused: ignoring it would answer another question than was asked."""

    model_config = ConfigDict(extra="forbid")


class Page(Request):
    cursor: Number = 0
    limit: int = Field(100, ge=1, le=1000)

    def of(self, items: list[Item]) -> tuple[list[Item], str | None]:
        """This page, and the next one's cursor."""
        end = self.cursor + self.limit
        return items[self.cursor : end], str(end) if end < len(items) else None


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str


class Word(BaseModel):
    word: str
    weight: float


class Tag(BaseModel):
    id: int
    label: str
    weight: float
    words: list[Word] | None = Field(None, description="With `explain`: the text's words behind this topic.")


class TagRequest(Request):
    texts: list[str] = Field(max_length=MAX_TEXTS)
    explain: bool = False


class Tagged(BaseModel):
    topics: list[Tag]
    spam: float = Field(description="The weight of the topics that are marked as spam.")


class TagResult(Tagged):
    coverage: float = Field(description="The share of the text's content words that the model knows.")
    reason: str | None = Field(None, description="Why there are no topics.")


class TagReply(BaseModel):
    model_version: int
    results: list[TagResult]


class Refusal(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Refusal]


class Passage(BaseModel):
    share: float = Field(description="Of the volume's words.")
    topics: list[Tag]


class Document(Tagged):
    id: str
    time: datetime | None
    updated: datetime | None
    title: str | None
    text: str | None
    source: str | None
    thread: str | None
    url: str | None
    entities: list[str] | None
    metadata: dict[str, Any]
    mentions: list[str] = Field(description="The ids of the entities that it mentions.")
    coverage: float
    model_version: int
    language: str | None
    passages: list[Passage] | None = Field(description="A volume's, in order.")


class Post(BaseModel):
    id: str
    time: datetime | None
    title: str | None


class ThreadPost(Post):
    excerpt: str | None
    topics: list[Tag]


class Thread(Tagged):
    id: str
    documents: int
    coverage: float
    posts: list[ThreadPost]
    next: str | None


class RejectedRecord(BaseModel):
    number: int
    origin: str | None = Field(description="A file, a request, or a Kafka topic and partition.")
    line: int | None = Field(description="The line, index or offset there.")
    id: str | None
    reason: str
    record: str | None


class RejectedList(BaseModel):
    rejected: list[RejectedRecord]
    next: str | None


class Topic(BaseModel):
    id: int
    label: str
    share: float
    words: list[Word]
    status: Literal["live", "merged", "retired"]
    parent: int | None
    merged_into: int | None
    successor: int | None
    spam: bool


class TopicList(BaseModel):
    model_version: int
    topics: list[Topic]
    next: None


class TopicChange(Request):
    """What is left out stays as it is."""

    label: str | None = Field(None, max_length=MAX_LABEL_LENGTH, description="Null brings the automatic label back.")
    spam: bool | None = None


class MergeRequest(Request):
    into: Number


class TopicEvent(BaseModel):
    number: int
    documents: int = Field(description="How many had been learned by then.")
    kind: Literal["born", "merged", "retired"]
    topic: int
    related: int | None = Field(description="A parent, the target of a merger, or a successor.")
    words: list[Word]


class EventList(BaseModel):
    events: list[TopicEvent]
    next: str | None


class Relative(BaseModel):
    id: int
    label: str
    status: Literal["live", "merged", "retired"]


class Lineage(BaseModel):
    events: list[TopicEvent]
    topics: list[Relative] = Field(description="Each topic that the events name.")


class Status(BaseModel):
    documents: int
    duplicates: int
    replaced: int
    deleted: int
    filtered: int
    rejected: int
    lag: int | None = Field(description="Records on the log that are not tagged yet. Null while Kafka is out of reach.")
    model_version: int
    warming_up: bool
    alerts_warm_up: float = Field(description="From 0 to 1. No alert is raised before 1.")
    retagging: bool
    idle: bool = Field(description="All accepted input is tagged, learned, archived and checked for alerts.")
    problem: str | None


class Health(BaseModel):
    status: Literal["ok"]
