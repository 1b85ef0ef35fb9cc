"""What a user can choose, and the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    """How records become documents: the same for files, HTTP and Kafka."""

    fields: Mapping[str, str] = field(default_factory=dict)  # a document's field -> its dotted path in a record
    id_prefix: str = ""
    encoding: str = "utf-8"
    date_order: str | None = None  # "dmy" or "mdy", for dates such as 03/04/2020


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
