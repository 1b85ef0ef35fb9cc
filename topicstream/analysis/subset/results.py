"""What `subset` reports."""

from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True, kw_only=True)
class Training:
    """The three rates are of the examples, each judged by a classifier that had not seen it."""

    label: str
    method: str
    examples: int
    positives: int
    folds: int
    accuracy: float
    precision: float
    recall: float
    misjudged: list[str]
    words_for: list[str]
    words_against: list[str]


@dataclass(frozen=True)
class Blame:
    """What a keyword adds to the sum, on average."""

    keyword: str
    in_false_positives: float
    in_other_members: float


@dataclass(frozen=True, kw_only=True)
class Selection:
    members: pa.Array = field(repr=False)  # each id once, in the order of reading
    documents: int  # that were read
    rejected: int
    training: Training | None
    blame: list[Blame]
    notes: list[str]

    @property
    def ids(self) -> list[str]:
        return list(self.members.to_pylist())

    def __len__(self) -> int:
        return len(self.members)
