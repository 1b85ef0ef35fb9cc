"""The shapes of requests and replies, as OpenAPI describes them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from topicstream.model.catalogue import MAX_LABEL_LENGTH

MAX_TEXTS = 10_000

Number = Annotated[int, Field(ge=0, lt=2**53)]


class Request(BaseModel):
    """A misspelt name is refused: ignoring it would answer another question than was asked."""

    model_config = ConfigDict(extra="forbid")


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


class TagResult(BaseModel):
    topics: list[Tag]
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


class Document(BaseModel):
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
    topics: list[Tag]
    coverage: float
    model_version: int


class Post(BaseModel):
    id: str
    time: datetime | None
    title: str | None


class Thread(BaseModel):
    id: str
    documents: int
    topics: list[Tag]
    posts: list[Post]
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


class TopicList(BaseModel):
    model_version: int
    topics: list[Topic]
    next: None


class LabelRequest(Request):
    label: str | None = Field(max_length=MAX_LABEL_LENGTH, description="Null brings the automatic label back.")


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


class Share(BaseModel):
    documents: int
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
    retagging: bool
    idle: bool = Field(description="All accepted input is tagged, learned and archived.")
    problem: str | None


class Health(BaseModel):
    status: Literal["ok"]
