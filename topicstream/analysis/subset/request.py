"""What a subset is chosen by, and what is written of it."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path
from typing import Any, Self

from topicstream.analysis.where import as_choices, statements
from topicstream.errors import InputError

_NEEDS = {
    "threshold": ("keywords", "examples", "classifier"),
    "false_positive": ("keywords",),
    "false_positives": ("keywords",),
    "label": ("examples",),
    "label_field": ("examples",),
    "save_classifier": ("examples",),
    "model": ("topic",),
    "min_weight": ("topic",),
    "entities": ("entity",),
}
_SCORERS = _NEEDS["threshold"]
_CONDITIONS = ("topic", "entity", "since", "before", "where")
_INPUTS = (*_SCORERS, "false_positives", "model", "entities")
_OUTPUTS = ("out", "table", "save_classifier")
_REPEATED = ("false_positive", "topic", "entity", "where")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl")


@dataclass(frozen=True, kw_only=True)
class Request:
    """Each field is the command's option of that name."""

    keywords: Path | tuple[str, ...] | None = None
    examples: Path | None = None
    classifier: Path | None = None
    threshold: float | None = None
    false_positive: Sequence[str] = ()
    false_positives: Path | None = None
    label: str | None = None
    label_field: str | None = None
    method: str = "svm"
    language: str = "en"
    seed: int = 0
    topic: Sequence[int | str] = ()
    model: Path | None = None
    min_weight: float | None = None
    entity: Sequence[str] = ()
    entities: Path | None = None
    since: str | int | date | None = None
    before: str | int | date | None = None
    where: Sequence[str] = ()
    out: Path | None = None
    table: Path | None = None
    save_classifier: Path | None = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes its own from `options`. A path may be a string, and one value may stand for a list of one."""
        given = {field.name: options.pop(field.name, None) for field in fields(cls)}
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() & {*_INPUTS, *_OUTPUTS}:
            given[name] = _keywords(given[name]) if name == "keywords" else Path(given[name])
        if isinstance(given.get("where"), Mapping):
            given["where"] = _equalities(given["where"])
        for name in given.keys() & _REPEATED:
            given[name] = (given[name],) if isinstance(given[name], str | int) else tuple(given[name])
        return cls(**given)

    @property
    def inputs(self) -> list[Path]:
        return [given for given in self._given(_INPUTS).values() if isinstance(given, Path)]

    @property
    def outputs(self) -> dict[str, Path]:
        return self._given(_OUTPUTS)

    @property
    def recorded(self) -> dict[str, Any]:
        """For a manifest."""
        given = self._given([field.name for field in fields(self) if field.name not in _OUTPUTS])
        return {name: str(value) if isinstance(value, Path) else value for name, value in given.items()}

    def __post_init__(self) -> None:
        for name in self._given(list(_NEEDS)):
            if not self._given(_NEEDS[name]):
                raise InputError(f"{_options([name])} goes with {_options(_NEEDS[name])}; add that, or leave it out")
        if len(self._given(_SCORERS)) > 1:
            raise InputError(f"give one of {_options(_SCORERS)}; to use two, take a subset of the first one's workset")
        if not self._given((*_SCORERS, *_CONDITIONS)):
            raise InputError(f"say what to choose by, with {_options((*_SCORERS, *_CONDITIONS))}")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"--threshold {self.threshold} is not a number such as 0.1")
        if self.min_weight is not None and not 0 <= self.min_weight <= 1:
            raise InputError(f"--min-weight {self.min_weight} is not a share from 0 to 1")
        if self.method not in ("svm", "bayes"):
            raise InputError(f"--method {self.method} is neither svm nor bayes")
        if self.out and self.out.suffix.lower() in _TABLE_SUFFIXES:
            named = self.out.with_suffix(".workset")
            raise InputError(f"--out is a list of ids, so call it {named}; a table of the scores goes to --table")
        if len({path.resolve() for path in self.outputs.values()}) < len(self.outputs):
            raise InputError(f"two of {_options(_OUTPUTS)} are the same file; give each its own")

    def _given(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) not in (None, ())}


def _keywords(given: object) -> Path | tuple[str, ...]:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    listed = tuple(given) if isinstance(given, Iterable) and not isinstance(given, Mapping) else ()
    if not listed or not all(isinstance(keyword, str) for keyword in listed):
        raise InputError("keywords must be a file's path, or a list of one or more strings; weights go in a file")
    return listed


def _equalities(where: Mapping[str, object]) -> Iterator[str]:
    for name, values in as_choices(where).items():
        if set(name) & set("=!<>~") or not (stated := sorted(statements(name, values))):
            raise InputError(f"where must map {name!r}, a field, to values; other tests are strings, as in 'score>=10'")
        yield from (each.replace("=", "==", 1) for each in stated)  # a value may itself begin with =


def _options(names: Sequence[str]) -> str:
    *others, last = (f"--{name.replace('_', '-')}" for name in names)
    return f"{', '.join(others)} or {last}" if others else last
