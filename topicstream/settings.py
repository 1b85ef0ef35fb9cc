"""What a user can choose, and the defaults."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from topicstream.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    """How records become documents: the same for files, HTTP and Kafka."""

    fields: Mapping[str, str] = field(default_factory=dict)  # a document's field -> its dotted path in a record
    id_prefix: str = ""
    encoding: str = "utf-8"
    date_order: str | None = None  # "dmy" or "mdy", for dates such as 03/04/2020
    volumes: str | None = None  # the folder that holds a workset's volumes; None: the workset's own
    page_types: tuple[str, ...] = ()  # the only pages of a volume to read; (): all

    PAGE_TYPES = ("prose", "poetry", "contents", "index", "table", "other")

    def __post_init__(self) -> None:
        if self.volumes is not None:  # a manifest needs a Path as text
            object.__setattr__(self, "volumes", os.fspath(self.volumes))
        given: Iterable[str] = self.page_types  # from Python, also a list or "prose,poetry"
        names = given.lower().replace(",", " ").split() if isinstance(given, str) else given
        object.__setattr__(self, "page_types", tuple(names))
        if unknown := [name for name in self.page_types if name not in self.PAGE_TYPES]:
            raise InputError(f"--page-types {unknown[0]} is not a list of these: {', '.join(self.PAGE_TYPES)}")


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What a new model is made with."""

    topics: int = 50
    language: str = "en"
    stem: bool = False
    max_words: int = 100_000
    half_life: int = 1_000_000  # in documents
    seed_words: tuple[tuple[str, ...], ...] = ()  # one group for each seeded topic
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class KafkaSecurity:
    tls: bool = False
    ca_file: Path | None = None  # None: the system's authorities
    certificate_file: Path | None = None  # the client's, with its key
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    mechanism: str = "SCRAM-SHA-512"


@dataclass(frozen=True, kw_only=True)
class StoreSettings:
    """Where a stream lives. Every role of one stream needs the same values."""

    data: Path = Path("topicstream-data")
    stream: str = "topicstream"  # the Kafka topic and group, the Redis key prefix and the archive's folder
    kafka: str | None = None  # None: the log is a Redis stream
    kafka_security: KafkaSecurity = field(default_factory=KafkaSecurity)
    redis: str | None = None  # None: an embedded server under `data`

    @property
    def archive(self) -> Path:
        return self.data / "archive" / self.stream

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", self.stream):
            raise InputError(
                f"--stream {self.stream!r} must be up to 100 letters, digits, dots, hyphens and underscores."
            )


@dataclass(frozen=True, kw_only=True)
class IndexSettings:
    """An Elasticsearch or OpenSearch index that holds the posts already. The three templates name a post in it."""

    url: str = field(repr=False)  # it may hold a password
    index: str
    id: str = "{id}"
    routing: str | None = None
    target: str = "topicstream"  # the one field that is written
    api_key: str | None = field(default=None, repr=False)
    ca_file: Path | None = None


@dataclass(frozen=True, kw_only=True)
class SinkSettings:
    kafka_topic: str | None = None
    index: IndexSettings | None = None


@dataclass(frozen=True, kw_only=True)
class ConsumeSettings:
    """What a consumer reads and keeps."""

    bucket: str | None = None  # None: the stream's own, or DEFAULT_BUCKET for a new stream
    keep_text: bool = True
    kafka_topics: tuple[str, ...] = ()  # read besides the stream's own
    start: str = "earliest"  # in a Kafka topic not read before; or "latest", or a date
    model_file: Path | None = None
    frozen: bool = False
    entities_file: Path | None = None
    webhook_networks: tuple[str, ...] = ()  # private ones that webhooks may reach
    filter_file: Path | None = None
    filter_threshold: float | None = None
    retention: str | None = None  # an interval; None: for ever
    sinks: SinkSettings = field(default_factory=SinkSettings)
    chosen: frozenset[str] = frozenset()  # the options that were given, which a stored model must agree with


DEFAULT_BUCKET = "1h"
LISTING = "listing.json"  # in a stream's archive: its files, for readers that have no Redis


@dataclass(frozen=True, kw_only=True)
class HttpSettings:
    host: str = "127.0.0.1"
    port: int = 8000
    tokens: Mapping[str, "Access"] = field(default_factory=dict, repr=False)  # none: loopback only, and open to all
    read_only: bool = False


class Access(IntEnum):
    """Each allows what those before it do."""

    READ = 1
    WRITE = 2
    ADMIN = 3
