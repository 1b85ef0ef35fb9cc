"""What can be asked: which measure, how many matches, and among which documents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from topicstream.errors import InputError
from topicstream.model.parameters import whole

MAX_MATCHES = 1000
MAX_WORDS = 1000


@dataclass(frozen=True, kw_only=True)
class Weighting:
    scheme: str = "standard"
    min_df: int = 1
    max_df: float = 1.0  # up to 1 a share of the documents, and above it their number

    def __post_init__(self) -> None:
        if self.scheme not in ("standard", "tfidf", "log"):
            raise InputError(f"There are no weights {self.scheme!r}. Choose standard, tfidf or log.")
        whole("min_df", self.min_df, 1)
        if not self.max_df > 0 or 1 < self.max_df < self.min_df:
            raise InputError(
                f"max_df {self.max_df} leaves no word. Give a share up to 1, or at least min_df documents."
            )


@dataclass(frozen=True, kw_only=True)
class Filters:
    where: Mapping[str, Sequence[object]] = field(default_factory=dict)  # each field must have one of its values
    since: datetime | None = None
    until: datetime | None = None
    min_words: int | None = None
    max_words: int | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise InputError(f"The period from {self.since} to {self.until} is empty. Put the earlier time first.")
        least = 0 if self.min_words is None else whole("min_words", self.min_words, 0, 2**53)
        if self.max_words is not None:
            whole("max_words", self.max_words, least, 2**53)


@dataclass(frozen=True, kw_only=True)
class Question:
    by: str = "words"
    limit: int = 10
    words: int = 10  # shown for each match
    weighting: Weighting = field(default_factory=Weighting)
    filters: Filters = field(default_factory=Filters)

    def __post_init__(self) -> None:
        if self.by not in ("words", "topics"):
            raise InputError(f"Documents cannot be compared by {self.by!r}. Choose words or topics.")
        whole("The limit", self.limit, 1, MAX_MATCHES)
        whole("The number of words", self.words, 0, MAX_WORDS)


def parse_conditions(conditions: Iterable[str]) -> dict[str, list[str]]:
    """
    >>> parse_conditions(["author=Diderot", "author=Jaucourt"])
    {'author': ['Diderot', 'Jaucourt']}
    """
    where: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = (part.strip() for part in condition.encode(errors="replace").decode().partition("="))
        if not (name and value) or name[-1] in "!<>":  # `subset` has != and >=, which would match nothing here
            raise InputError(f"The condition {condition!r:.100} is not NAME=VALUE, as in author=Diderot.")
        where.setdefault(name, []).append(value)
    return where
