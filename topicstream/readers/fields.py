"""Where in a record each field of a document is: under a usual name, or where `--field` says."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any

from topicstream.errors import InputError

# In order of preference. Letter case, spaces, hyphens and underscores do not matter.
USUAL_NAMES = {
    "id": ("id", "post_id", "doc_id", "document_id", "message_id"),
    "time": ("time", "created_at", "created_utc", "created", "creation_date", "timestamp", "datetime", "date"),
    "updated": ("updated", "updated_at", "edited_at", "modified", "last_modified"),
    "title": ("title", "subject", "headline"),
    "text": ("text", "body", "selftext", "content", "message", "full_text", "comment", "review"),
    "source": ("source", "subreddit", "forum"),
    "thread": ("thread", "thread_id"),
    "url": ("url", "permalink"),
    "entities": ("entities",),
    "word_counts": ("word_counts",),
}


def plain_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


_MEANINGS = {plain_name(name): (field, rank) for field, names in USUAL_NAMES.items() for rank, name in enumerate(names)}


@lru_cache(4096)
def meaning(name: str) -> tuple[str, int] | None:
    """The field that a key usually holds, and the key's rank among that field's names."""
    return _MEANINGS.get(plain_name(name))


def check_mapping(mapping: Mapping[str, str]) -> None:
    for field in mapping:
        if field not in USUAL_NAMES:
            raise InputError(f"--field {field}=… names no field of a document; choose from {', '.join(USUAL_NAMES)}")


def take_fields(records: list[dict[str, Any]], mapping: Mapping[str, str]) -> dict[str, list[Any]]:
    """Moves the fields out of `records` into columns, with None where a record has none. What stays is metadata."""
    check_mapping(mapping)
    columns = {field: [_at(record, path) for record in records] for field, path in mapping.items()}
    keys: dict[str, list[tuple[int, bool, str]]] = defaultdict(list)
    for key in set().union(*records):
        found = meaning(key) if isinstance(key, str) and len(key) < 32 else None
        if found and found[0] not in mapping and (key == found[0] or key not in mapping.values()):
            keys[found[0]].append((found[1], key != found[0], key))
    for field, ranked in keys.items():
        first, *others = (key for _, _, key in sorted(ranked))
        column = columns[field] = list(map(dict.pop, records, repeat(first), repeat(None)))
        for key in others:
            for row in [row for row, value in enumerate(column) if value is None or value == ""]:
                column[row] = records[row].pop(key, None)
    for record in records if mapping else ():
        for path in mapping.values():
            _remove(record, path)
        for field in mapping.keys() & record.keys():  # or it would pass for the field when read again
            record[f"original_{field}"] = record.pop(field)
    return columns


def _at(record: dict[str, Any], path: str) -> Any:
    if path in record:
        return record[path]
    value: Any = record
    for step in path.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _remove(record: dict[str, Any], path: str) -> None:
    head, _, rest = path.partition(".")
    if path in record:
        del record[path]
    elif rest and isinstance(record.get(head), dict):
        inner = record[head] = dict(record[head])  # a copy, since the caller still owns what is nested
        _remove(inner, rest)
        if not inner:
            del record[head]
