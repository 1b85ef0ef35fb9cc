"""What is told about an episode."""

import hashlib
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

Kind = Literal["topic", "entity", "entity_topic", "words", "new_topic", "drift"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Alert:
    """Times are event times, in UTC. `end` is None while the episode lasts."""

    id: str
    kind: Kind
    start: datetime
    end: datetime | None
    raised_at: datetime
    topic: int | None
    entity: str | None
    words: tuple[str, ...]
    observed: float
    expected: float
    strength: float  # about -log10 of the chance of such a rise in one series
    examples: tuple[str, ...]  # document ids
    sources: tuple[str, ...]  # those of the examples, commonest first


def alert_id(kind: Kind, series: object, start: datetime) -> str:
    """The same whenever the same episode is found, so a replay tells nothing twice."""
    return hashlib.blake2b(f"{kind}\n{series}\n{start.isoformat()}".encode(), digest_size=10).hexdigest()


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=float(seconds))


def rounded(figure: float) -> float:
    return float(f"{figure:.4g}")


def strength(surprise: float) -> float:
    return round(float(surprise) / math.log(10), 2)
