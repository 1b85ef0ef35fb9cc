"""Conditions on what a document says of itself: its date, its fields and its metadata."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.subset.parts import Part
from topicstream.errors import InputError
from topicstream.readers.fields import meaning, plain_name
from topicstream.readers.times import parse_time

_COLUMNS = ("id", "title", "source", "thread", "url", "entities", "language")
_CONDITION = re.compile(r"([^=!<>~]+)(!=|!~|<=|>=|==?|<|>|~)(.*)", re.DOTALL)
_ORDERS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass
class Field:
    """A field of a document, or a dotted path into its metadata, in any letter case."""

    name: str
    seen: bool = False

    def values(self, documents: pa.Table) -> list[list[str]]:
        """Each document's values as text. A list has several."""
        usual = meaning(self.name)
        column, names = usual[0] if usual else plain_name(self.name), self.name.split(".")
        found = documents[column].to_pylist() if column in _COLUMNS else [None] * len(documents)
        if None in found:
            records = documents["metadata"].to_pylist()
            found = [
                _within(orjson.loads(record), names) if value is None and record else value
                for value, record in zip(found, records, strict=True)
            ]
        values = list(map(_as_texts, found))
        self.seen = self.seen or any(values)
        return values


@dataclass
class Where:
    """One field's conditions. Of those with = or ~ one must hold, and so must all the others."""

    field: Field
    tests: list[tuple[str, str]]

    def __call__(self, part: Part) -> np.ndarray:
        passes = lru_cache(None)(self._passes)
        return np.fromiter(map(passes, map(tuple, self.field.values(part.documents))), np.bool_, len(part))

    def _passes(self, values: tuple[str, ...]) -> bool:
        choices: list[bool] = []
        musts: list[bool] = []
        for sign, wanted in self.tests:
            holds = any(_holds(value, sign.lstrip("!"), wanted) for value in values) if wanted else not values
            (choices if sign in "=~" else musts).append(holds != sign.startswith("!"))
        return all(musts) and (any(choices) or not choices)


def parse_conditions(conditions: Sequence[str]) -> list[Where]:
    by_field: dict[str, Where] = {}
    for condition in conditions:
        if not (parsed := _CONDITION.fullmatch(condition)) or not (name := parsed[1].strip()):
            raise InputError(f"--where {condition} is not a field, one of = != ~ !~ < <= > >=, and a value")
        if (usual := meaning(name)) and usual[0] in ("time", "text", "word_counts", "updated"):
            raise InputError(f"--where cannot test {name}; use --since and --before for dates, and --keywords for text")
        where = by_field.setdefault(plain_name(name), Where(Field(name), []))
        where.tests.append((parsed[2].replace("==", "="), parsed[3].strip().casefold()))
    return list(by_field.values())


def dated(
    since: str | int | date | None, before: str | int | date | None, date_order: str | None
) -> Callable[[Part], np.ndarray]:
    """An undated document is in no period."""
    start, end = (None if value is None else parse_time(str(value), date_order) for value in (since, before))
    if start and end and start >= end:
        raise InputError(f"nothing is both since {since} and before {before}; --before names the first date left out")

    def within(part: Part) -> np.ndarray:
        times = part.documents["time"]
        kept = pc.greater_equal(times, start) if start else times.is_valid()
        return np.asarray((pc.and_(kept, pc.less(times, end)) if end else kept).fill_null(False).to_numpy())

    return within


def _within(value: Any, names: list[str]) -> Any:
    if not isinstance(value, dict):
        return None
    if (whole := ".".join(names)) in value:
        return value[whole]
    key = _key(tuple(value), names[0])
    return None if key is None else value[key] if len(names) == 1 else _within(value[key], names[1:])


@lru_cache(1024)
def _key(keys: tuple[str, ...], name: str) -> str | None:
    return next((key for key in keys if plain_name(key) == plain_name(name)), None)


def _as_texts(value: Any) -> list[str]:
    if value is None or isinstance(value, str):
        return [value] if value else []
    each = value if isinstance(value, list) else [value]
    return [one if isinstance(one, str) else orjson.dumps(one).decode() for one in each]


def _holds(value: str, sign: str, wanted: str) -> bool:
    """As numbers if `wanted` is one, since a table's numbers are text; otherwise as text."""
    value = value.strip().casefold()
    if sign == "~":
        return wanted in value
    if (bound := _number(wanted)) is None:
        return bool(_ORDERS[sign](value, wanted))
    return (number := _number(value)) is not None and bool(_ORDERS[sign](number, bound))


def _number(text: str) -> float | None:
    if text[-1:].isdigit():  # "nan" and "infinity" are words
        for kind in (int, float):  # a long id is not exact as a float
            with suppress(ValueError):
                return kind(text)
    return None
