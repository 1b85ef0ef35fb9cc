"""Documents' fields, as labels and as features."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import scipy.sparse as sp

from topicstream.errors import InputError

MAX_VALUES = 1000  # of one field, the most frequent
_OWN_FIELDS = ("id", "title", "time", "source", "thread", "url", "language", "words", "segment")
_YEAR_MICROSECONDS = 365.2425 * 86400e6


def field_values(texts: pa.Table, name: str, option: str) -> list[Any]:
    """Each text's value, or None. A name matches in any letter case, and may be a dotted path."""
    own = [field for field in _OWN_FIELDS if field in texts.column_names and texts[field].null_count < len(texts)]
    if name.lower() in own:
        return list(texts[name.lower()].to_pylist())
    records = [orjson.loads(cell or "{}") for cell in texts["metadata"].to_pylist()]
    values = [_look_up(record, name.lower()) for record in records]
    if all(value is None for value in values):
        known = sorted({*own, *(key for record in records for key, value in record.items() if value is not None)})
        raise InputError(f"{option} {name}: no document has that field; they have {', '.join(known[:50])}")
    return values


def as_label(value: Any) -> str | None:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return None if value is None else value.date().isoformat() if hasattr(value, "date") else str(value)


def metadata_features(
    texts: pa.Table, names: Sequence[str]
) -> tuple[dict[str, np.ndarray], list[str], list[sp.csr_matrix]]:
    """Fields that hold numbers, with NaN where missing; and for the others, a named column of 0 or 1 for each value."""
    measures, columns, blocks = {}, [], []
    for name in dict.fromkeys(names):
        if name.lower() == "time" and texts["time"].null_count < len(texts):
            measures[name] = 1970 + texts["time"].cast(pa.int64()).to_numpy() / _YEAR_MICROSECONDS
            continue
        values = field_values(texts, name, "--metadata")
        try:
            numbers = np.array([math.nan if value is None else float(value) for value in values])
            measures[name] = np.where(np.abs(numbers) < 1e100, numbers, math.nan)
        except (TypeError, ValueError):
            held = [set(map(str, v if isinstance(v, list) else [v])) if v is not None else set() for v in values]
            tally = Counter(value for each in held for value in each)
            common = sorted(tally, key=lambda value: (-tally[value], value))[:MAX_VALUES]
            places = {value: place for place, value in enumerate(common)}
            rows = [sorted(places[value] for value in each if value in places) for each in held]
            cells = np.array([place for row in rows for place in row], np.int32)
            offsets = np.cumsum([0, *map(len, rows)])
            blocks.append(sp.csr_matrix((np.ones(len(cells)), cells, offsets), (len(rows), len(common))))
            columns += [f"{name}={value}" for value in common]
    return measures, columns, blocks


def _look_up(record: Any, path: str) -> Any:
    for key, value in record.items() if isinstance(record, dict) else ():
        if key.lower() == path:
            return None if value == "" else value
        if path.startswith(key.lower() + "."):
            return _look_up(value, path[len(key) + 1 :])
    return None
