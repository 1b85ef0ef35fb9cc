"""What the follower asks of a sink."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Tagged:
    row: Row  # its `position`, its `id` and the sink's `columns`
    tags: Mapping[str, Any]  # topics, entities, spam and model_version


@dataclass
class Outcome:
    """Of the documents that were not written."""

    missing: list[Row] = field(default_factory=list)  # worth trying again later
    failed: list[tuple[str, str]] = field(default_factory=list)  # an id and the reason


class Sink(Protocol):
    """While it is down, a call raises TopicstreamError. Each call is safe to repeat."""

    @property
    def name(self) -> str:
        """Its cursor is kept under this name, so another destination starts from the beginning."""

    @property
    def columns(self) -> Sequence[str]: ...

    def write(self, documents: Sequence[Tagged]) -> Outcome: ...

    def withdraw(self, deletions: Sequence[Row]) -> Outcome:
        """Takes records of the ledger `deleted`."""

    def close(self) -> None: ...
